import Fastify, { type FastifyInstance } from 'fastify';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';

/** A registry that already holds the process's own metrics. */
export function createRegistry(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: 100 });
  return register;
}

export type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

/** A gauge that is read at each scrape, so that a series goes when its subject does. */
export function readGauge(registry: Registry, name: string, help: string, labelNames: string[], read: () => Iterable<Sample>): void {
  new Gauge({
    name,
    help,
    labelNames,
    registers: [registry],
    collect() {
      this.reset();
      // Without labels, a reset leaves a zero behind.
      if (labelNames.length === 0) this.remove({});
      for (const [labels, value] of read()) this.set(labels, value);
    },
  });
}

/** Plain HTTP for Prometheus and the kubelet: /metrics, /healthz and /readyz. */
export function createMetricsServer(registry: Registry, isReady: () => boolean): FastifyInstance {
  const server = Fastify({ forceCloseConnections: true });
  server.get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
  server.get('/healthz', () => 'ok');
  server.get('/readyz', (_request, reply) => (isReady() ? reply.send('ok') : reply.code(503).send('not ready')));
  return server;
}
