import type { TriggerType } from '../objects.ts';

/** Inclusive, sorted and disjoint. Kept as ranges so that a wide one costs no more than a narrow one. */
export type PartitionRange = readonly [from: number, to: number];

/** The settings that decide a trigger's metric, with KEDA's defaults applied. */
export interface TriggerSettings {
  readonly type: TriggerType;
  readonly bootstrapServers: readonly string[];
  readonly consumerGroup: string;
  readonly topics: readonly string[];
  /** Unset when KEDA counts every partition. */
  readonly partitionLimitation: readonly PartitionRange[] | undefined;
  readonly lagThreshold: number;
  readonly activationLagThreshold: number;
  readonly offsetResetPolicy: 'latest' | 'earliest';
  readonly allowIdleConsumers: boolean;
  readonly excludePersistentLag: boolean;
  readonly scaleToZeroOnInvalidOffset: boolean;
  readonly limitToPartitionsWithLag: boolean;
  readonly ensureEvenDistributionOfPartitions: boolean;
}

/** KEDA holds the metric of a capped trigger to the partition count. */
export function isCapped(settings: TriggerSettings): boolean {
  return !settings.allowIdleConsumers || settings.ensureEvenDistributionOfPartitions;
}

/** The ranges of a topic's partitions that KEDA counts. */
export function countedRanges({ partitionLimitation }: TriggerSettings, partitions: number): PartitionRange[] {
  if (!partitionLimitation) return [[0, partitions - 1]];
  return partitionLimitation.filter(([from]) => from < partitions).map(([from, to]) => [from, Math.min(to, partitions - 1)]);
}

export function countedPartitions(settings: TriggerSettings, partitions: number): number {
  return countedRanges(settings, partitions).reduce((sum, [from, to]) => sum + to - from + 1, 0);
}
