import { unknown, type Fact, type Unknown } from '../../core/fact.ts';
import type { KafkaRequest } from '../../core/kafka.ts';
import { measure, type Measured } from '../../core/observe/measured.ts';
import type { GroupDigest } from '../../core/observe/report.ts';
import { clusterFor } from '../../core/policy/lookup.ts';
import { messageOf } from '../../core/user-error.ts';
import type { OverviewReader } from './client.ts';
import type { ClusterOverview, Overview } from './overview.ts';

export type MeasuredSource = (request: KafkaRequest) => Fact<Measured>;

const otherKafka = unknown('The monitor does not watch this Kafka.');
const otherGroup = unknown('The monitor has not seen the consumer group.');
const notSeen = unknown('The monitor has no current view of the consumer group.');

/** A policy's `namespaces` hold here too: a tenant learns nothing of a cluster that is closed to it. */
export function clusterOf(overview: Overview, { bootstrapServers, namespace }: KafkaRequest): ClusterOverview | undefined {
  return (
    (clusterFor(overview, bootstrapServers, namespace) as ClusterOverview | undefined) ?? overview.clusters.find(({ catchAll }) => catchAll)
  );
}

export function overviewSource(overview: Overview): MeasuredSource {
  const groups = new Map(
    overview.clusters.map((cluster) => [cluster, new Map<string | undefined, GroupDigest>(cluster.groups.map((one) => [one.group, one]))]),
  );
  return (request) => {
    const cluster = clusterOf(overview, request);
    const group = cluster && groups.get(cluster)?.get(request.group);
    if (!group) return cluster ? otherGroup : otherKafka;
    return group.observedSeconds > 0 ? measure(group, request.topics) : notSeen;
  };
}

/** Measured facts from memory, so that no review waits for the monitor or calls it. Call `refresh` more often than they expire. */
export class MonitorCache {
  private source: MeasuredSource | undefined;
  private readAt = -Infinity;
  private failure: Unknown = unknown('The monitor has not answered yet.');

  constructor(
    private readonly read: OverviewReader,
    private readonly maxAgeMs: number,
  ) {}

  get current(): boolean {
    return performance.now() - this.readAt < this.maxAgeMs;
  }

  readonly measured: MeasuredSource = (request) => (this.source && this.current ? this.source(request) : this.failure);

  async refresh(): Promise<void> {
    const startedAt = performance.now();
    try {
      [this.source, this.readAt] = [overviewSource(await this.read()), startedAt];
    } catch (error) {
      this.failure = unknown(messageOf(error));
      throw error;
    }
  }
}
