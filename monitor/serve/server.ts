import { createHash, timingSafeEqual } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate as breathe } from 'node:timers/promises';
import Fastify, { type FastifyInstance, type FastifyRequest } from 'fastify';
import { digest } from '../../core/observe/report.ts';
import { overviewPath, tokenHeader, type Overview } from '../../facts/monitor/overview.ts';
import { createRegistry } from '../../service/metrics.ts';
import type { Flags } from '../flags.ts';
import type { Fleet } from '../fleet.ts';
import { burrowEnvelope, serveBurrow } from './burrow.ts';
import { exposition } from './exposition.ts';
import { families } from './metrics.ts';

export interface Served {
  readonly fleet: Fleet;
  readonly flags: Flags;
  readonly token: (() => string) | undefined;
  readonly unresolvedTriggers: () => number | undefined;
}

const probes = new Set(['/healthz', '/readyz', '/burrow/admin', '/burrow/admin/ready']);
const hash = (text: string): Buffer => createHash('sha256').update(text).digest();

function presents({ headers }: FastifyRequest, token: string): boolean {
  const given = headers[tokenHeader] ?? /^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1];
  return typeof given === 'string' && timingSafeEqual(hash(given), hash(token));
}

function overview({ fleet, flags }: Served): Overview {
  const clusters = fleet.clusters.map(({ settings: { bootstrapServers, namespaces }, monitor }) => ({
    name: monitor.name,
    bootstrapServers,
    namespaces,
    catchAll: flags.bootstrapServer !== undefined,
    up: monitor.up,
    notes: monitor.troubles.entries().map(([, trouble]) => trouble),
    groups: monitor.groups().map(digest),
  }));
  return { version: 1, clusters };
}

export function createServer(served: Served): FastifyInstance {
  const { fleet, token } = served;
  const registry = createRegistry();
  // Kafka allows a group's name 32,767 bytes; Node's limit on headers comes first.
  const server = Fastify({ forceCloseConnections: true, routerOptions: { maxParamLength: 32_767, ignoreTrailingSlash: true } });
  server.addHook('onRequest', async (request, reply) => {
    if (!token || probes.has(request.routeOptions.url ?? '') || presents(request, token())) return;
    await reply
      .code(401)
      .header('www-authenticate', 'Bearer')
      .send(burrowEnvelope(request, 'a valid bearer token is required', true));
  });
  server.setNotFoundHandler((request, reply) => reply.code(404).send(burrowEnvelope(request, 'invalid request type', true)));

  // Ready once every cluster has been tried. While Kafka is down, that is what there is to serve.
  const ready = (): boolean => fleet.clusters.length > 0 && fleet.clusters.every(({ monitor }) => monitor.intervals > 0);
  server.get('/healthz', () => 'ok');
  server.get('/readyz', (_request, reply) => (ready() ? reply.send('ok') : reply.code(503).send('not ready')));
  server.get('/burrow/admin', () => 'GOOD');
  server.get('/burrow/admin/ready', (_request, reply) => (ready() ? reply.send('READY') : reply.code(503).send('STARTING')));

  async function* metrics(): AsyncIterable<string> {
    yield await registry.metrics();
    for (const chunk of exposition(families(served))) {
      yield chunk;
      await breathe();
    }
  }
  server.get('/metrics', (_request, reply) => reply.type(registry.contentType).send(Readable.from(metrics(), { objectMode: false })));
  server.get(overviewPath, () => overview(served));
  server.get<{ Params: { cluster: string; group: string } }>(`${overviewPath}/:cluster/:group`, ({ params }, reply) => {
    const report = fleet.cluster(params.cluster)?.monitor.group(params.group);
    return report ? { version: 1, ...report } : reply.callNotFound();
  });
  server.get('/v1/alerts', () => ({ version: 1, alerts: fleet.openAlerts() }));
  serveBurrow(server, served);
  return server;
}
