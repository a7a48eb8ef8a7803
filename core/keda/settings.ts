import type { TriggerType } from '../objects.ts';

/** Inclusive. Kept as ranges so that a wide one costs no more than a narrow one. */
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

export function countsPartition({ partitionLimitation }: TriggerSettings, partition: number): boolean {
  return partitionLimitation?.some(([from, to]) => partition >= from && partition <= to) ?? true;
}
