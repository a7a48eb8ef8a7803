import type { ScalingSpec } from '../keda/scale-loop.ts';
import { alwaysOn } from './scorer.ts';
import { partitionsOf, Simulation, type World } from './simulation.ts';
import { mostPartitions } from './world.ts';

/** What would hold an SLO that no setting can. Any one of them is enough, with a replica on every partition. */
export interface Shortfall {
  /** In all. Unset when even the most that we simulate would not do. */
  readonly partitions: number | undefined;
  readonly processingTimeSeconds: number;
  readonly concurrency: number;
}

function canHold(scaling: ScalingSpec, world: World): boolean {
  const simulation = new Simulation(alwaysOn(scaling, world), world);
  while (simulation.outcome.alarms === 0 && simulation.step());
  return simulation.outcome.alarms === 0;
}

/** The least whole number above `fails`, up to `limit`, that holds. */
function least(fails: number, limit: number, holds: (value: number) => boolean): number | undefined {
  let low: number;
  let high = fails;
  do {
    if (high >= limit) return undefined;
    [low, high] = [high, Math.min(2 * high, limit)];
  } while (!holds(high));
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** Every topic grows alike, and its new partitions repeat the pattern of load of the old ones. */
function grown(world: World, partitions: number): World {
  const sum = (shares: readonly number[]): number => shares.reduce((total, share) => total + share, 0);
  const topics = world.topics.map((topic) => {
    const length = Math.floor((topic.shares.length * partitions) / partitionsOf(world));
    const repeated = Array.from({ length }, (_, partition) => topic.shares[partition % topic.shares.length] ?? 0);
    const scale = sum(topic.shares) / sum(repeated);
    return { ...topic, shares: repeated.map((share) => share * scale) };
  });
  return { ...world, topics };
}

/** Nothing when a replica on every partition holds the SLO in `world`. */
export function shortfallOf(scaling: ScalingSpec, world: World): Shortfall | undefined {
  if (canHold(scaling, world)) return undefined;
  const { processingTime, concurrency } = world.consumer;
  const faster = (percent: number): World => ({
    ...world,
    consumer: { ...world.consumer, processingTime: (processingTime * 100) / percent },
  });
  const speedUp = (least(100, Number.MAX_SAFE_INTEGER, (percent) => canHold(scaling, faster(percent))) ?? Infinity) / 100;
  const digit = 10 ** (Math.floor(Math.log10(processingTime / speedUp)) - 1);
  return {
    partitions: least(partitionsOf(world), mostPartitions, (partitions) => canHold(scaling, grown(world, partitions))),
    processingTimeSeconds: Number((Math.floor(processingTime / speedUp / digit) * digit).toPrecision(2)),
    concurrency: Math.ceil(concurrency * speedUp),
  };
}
