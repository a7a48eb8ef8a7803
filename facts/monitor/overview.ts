import type { GroupDigest } from '../../core/observe/report.ts';

export const overviewPath = '/v1/groups';
/** For callers behind the Kubernetes API server's proxy, which keeps `Authorization` to itself. */
export const tokenHeader = 'x-keda-kafka-token';

export interface ClusterOverview {
  readonly name: string;
  readonly bootstrapServers: readonly string[];
  readonly namespaces?: readonly string[];
  /** It was named by --bootstrap-server, and stands for whatever Kafka a trigger names. */
  readonly catchAll: boolean;
  /** Kafka answered in the last interval. */
  readonly up: boolean;
  /** What keeps it from being seen in full, a sentence each. */
  readonly notes: readonly string[];
  readonly groups: readonly GroupDigest[];
}

/** All that a monitor knows, short of single partitions. */
export interface Overview {
  readonly version: 1;
  readonly clusters: readonly ClusterOverview[];
}
