import { noCommit } from '../kafka.ts';
import { isCapped, type TriggerSettings } from './settings.ts';

/** Offsets of the partitions that a trigger counts, over all its topics, in a fixed order. */
export interface CountedOffsets {
  readonly end: ArrayLike<number>;
  readonly committed: ArrayLike<number>;
}

export interface Reading {
  /** The sum that is held against activationLagThreshold. */
  readonly lag: number;
  /** The sum before the cap: `lag` less persistent lag. */
  readonly counted: number;
  /** What the HPA is told. */
  readonly metric: number;
  readonly active: boolean;
}

/** What one partition adds to the activation sum. */
export function partitionLag(settings: TriggerSettings, end: number, committed: number): number {
  if (committed !== noCommit) return end - committed;
  if (settings.scaleToZeroOnInvalidOffset) return 0;
  return settings.offsetResetPolicy === 'latest' ? 1 : end;
}

export function divisors(count: number): number[] {
  const low: number[] = [];
  const high: number[] = [];
  for (let divisor = 1; divisor * divisor <= count; divisor++) {
    if (count % divisor !== 0) continue;
    low.push(divisor);
    if (divisor * divisor !== count) high.unshift(count / divisor);
  }
  return low.concat(high);
}

/** The fewest replicas, not below `wanted`, that share the partitions evenly. */
function evenCount(wanted: number, partitions: number): number {
  let count = Math.max(wanted, 1);
  while (count < partitions && partitions % count !== 0) count++;
  return Math.min(count, partitions);
}

export function cappedMetric(settings: TriggerSettings, counted: number, partitions: number, partitionsWithLag: number): number {
  if (!isCapped(settings)) return counted;
  const threshold = settings.lagThreshold;
  const metric = settings.ensureEvenDistributionOfPartitions ? evenCount(Math.ceil(counted / threshold), partitions) * threshold : counted;
  const bound = settings.limitToPartitionsWithLag ? partitionsWithLag : partitions;
  // KEDA rounds down here and the HPA rounds up, so one replica more than the bound is possible.
  return Math.trunc(metric / threshold) > bound ? bound * threshold : metric;
}

/**
 * One read of the scaler, by KEDA's poll or by the HPA.
 * `lastCommits` is the scaler's memory for excludePersistentLag, shared by both readers; the read updates it.
 */
export function readMetric(settings: TriggerSettings, { end, committed }: CountedOffsets, lastCommits: number[] = []): Reading {
  let lag = 0;
  let counted = 0;
  let partitionsWithLag = 0;
  for (let index = 0; index < end.length; index++) {
    const commit = committed[index] ?? noCommit;
    const behind = partitionLag(settings, end[index] ?? 0, commit);
    lag += behind;
    if (settings.excludePersistentLag && commit !== noCommit) {
      if (lastCommits[index] === commit) continue;
      lastCommits[index] = commit;
    }
    counted += behind;
    if (behind > 0) partitionsWithLag++;
  }
  const metric = cappedMetric(settings, counted, end.length, partitionsWithLag);
  return { lag, counted, metric, active: lag > settings.activationLagThreshold };
}
