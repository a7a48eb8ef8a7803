// The read API of Burrow 1.x. Its messages and field names are kept, odd ones too, since clients match on them.
import { hostname } from 'node:os';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { stuckStatuses, type Commit, type GroupReport, type PartitionReport } from '../../core/observe/report.ts';
import type { ClusterMonitor } from '../cluster-monitor.ts';
import type { Served } from './server.ts';

type Request = FastifyRequest<{ Params: { cluster: string; topic: string; consumer: string } }>;

export function burrowEnvelope({ url }: FastifyRequest, message: string, error = false): object {
  return { error, message, request: { url: url.split('?', 1).join(), host: hostname() } };
}

function offsetsOf(monitor: ClusterMonitor, { group, time }: GroupReport, topic: string, row: PartitionReport): object[] {
  const latest: Commit = { offset: row.offset, committedAt: time, seenAt: time, lag: row.lag ?? Infinity };
  return (monitor.commits(group, topic, row.partition) ?? [latest]).map(({ offset, committedAt, seenAt, lag }) => ({
    offset,
    timestamp: committedAt,
    observedAt: seenAt,
    lag: Number.isFinite(lag) ? lag : null,
  }));
}

const ownerOf = ({ owner }: PartitionReport): object => ({ owner: owner?.host ?? '', client_id: owner?.clientId ?? '' });

function consumerDetail(monitor: ClusterMonitor, report: GroupReport, window: number): object {
  const topics = report.topics.map(({ topic, partitions }): [string, object[]] => {
    const rows = new Map(partitions.map((row) => [row.partition, row]));
    // A list by partition, with each window padded in front.
    const list = Array.from({ length: monitor.topicStore.topics.get(topic)?.layout.length ?? 0 }, (_, partition) => {
      const row = rows.get(partition);
      if (!row) return { offsets: [], owner: '', client_id: '', 'current-lag': 0 };
      const offsets = offsetsOf(monitor, report, topic, row);
      return {
        offsets: [...new Array<null>(window - offsets.length).fill(null), ...offsets],
        ...ownerOf(row),
        'current-lag': row.lag ?? 0,
      };
    });
    return [topic, list];
  });
  return Object.fromEntries(topics);
}

function consumerStatus(monitor: ClusterMonitor, report: GroupReport, showAll: boolean): object {
  const partitions = report.topics.flatMap(({ topic, partitions: rows }) =>
    rows.map((row) => {
      const offsets = offsetsOf(monitor, report, topic, row);
      const { partition, status, lag = 0, complete } = row;
      return {
        topic,
        partition,
        ...ownerOf(row),
        status,
        start: offsets[0] ?? null,
        end: offsets.at(-1) ?? null,
        current_lag: lag,
        complete,
      };
    }),
  );
  return {
    cluster: monitor.name,
    group: report.group,
    status: stuckStatuses.some((status) => status === report.status) ? 'ERR' : report.status,
    complete: partitions.filter(({ complete }) => complete === 1).length / (partitions.length || 1),
    partitions: showAll ? partitions : partitions.filter(({ status }) => status !== 'OK'),
    partition_count: partitions.length,
    maxlag: partitions.reduce<(typeof partitions)[number] | null>(
      (most, row) => (most && most.current_lag >= row.current_lag ? most : row),
      null,
    ),
    totallag: partitions.reduce((sum, row) => sum + row.current_lag, 0),
  };
}

export function serveBurrow(server: FastifyInstance, { fleet, flags }: Served): void {
  const route = (
    path: string,
    message: string,
    missing: string,
    read: (monitor: ClusterMonitor, params: Request['params']) => object | undefined,
  ): void => {
    server.get(`/v3/kafka/:cluster${path}`, (request: Request, reply) => {
      const monitor = fleet.cluster(request.params.cluster)?.monitor;
      const body = monitor && read(monitor, request.params);
      return body ? { ...burrowEnvelope(request, message), ...body } : reply.code(404).send(burrowEnvelope(request, missing, true));
    });
  };
  const status = (showAll: boolean) => (request: Request, reply: FastifyReply) => {
    const { cluster, consumer: group } = request.params;
    const monitor = fleet.cluster(cluster)?.monitor;
    const report = monitor?.group(group);
    const notFound = { cluster, group, status: 'NOTFOUND', complete: 1, partitions: [], partition_count: 0, maxlag: null, totallag: 0 };
    const body = monitor && report ? consumerStatus(monitor, report, showAll) : notFound;
    return reply.code(report ? 200 : 404).send({ ...burrowEnvelope(request, 'consumer status returned'), status: body });
  };

  server.get('/v3/kafka', (request) => ({
    ...burrowEnvelope(request, 'cluster list returned'),
    clusters: fleet.clusters.map(({ monitor }) => monitor.name),
  }));
  route('', 'cluster module detail returned', 'cluster module not found', ({ name }) => {
    const profile = { name: '', 'client-id': 'keda-kafka', 'kafka-version': '', tls: null, sasl: null };
    const [servers, seconds] = [fleet.cluster(name)?.settings.bootstrapServers, Math.ceil(flags.interval / 1000)];
    return { module: { 'class-name': 'kafka', servers, 'client-profile': profile, 'topic-refresh': seconds, 'offset-refresh': seconds } };
  });
  route('/topic', 'topic list returned', 'cluster not found', ({ topicStore }) => ({ topics: [...topicStore.topics.keys()].sort() }));
  route('/topic/:topic', 'topic offsets returned', 'cluster or topic not found', ({ topicStore }, { topic }) => {
    const offsets = topicStore.topics.get(topic)?.history.latest?.ends;
    return offsets && { offsets };
  });
  route('/topic/:topic/consumers', 'consumers of topic returned', 'cluster not found', (monitor, params) => ({
    consumers: monitor.groups().flatMap(({ group, topics }) => (topics.some(({ topic }) => topic === params.topic) ? group : [])),
  }));
  route('/consumer', 'consumer list returned', 'cluster not found', (monitor) => ({ consumers: monitor.groupNames() }));
  route('/consumer/:consumer', 'consumer detail returned', 'cluster or consumer not found', (monitor, { consumer }) => {
    const report = monitor.group(consumer);
    return report && { topics: consumerDetail(monitor, report, flags.window) };
  });
  server.get('/v3/kafka/:cluster/consumer/:consumer/status', status(false));
  server.get('/v3/kafka/:cluster/consumer/:consumer/lag', status(true));
}
