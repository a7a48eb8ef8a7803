import type { World } from './simulation.ts';
import { peakOf, type Traffic } from './traffic.ts';

/** A sample this many times its surroundings is a spike. */
const spikeFactor = 1.5;
const surroundingSeconds = 1800;

/** The median rate of the half hour that each sample lies in. */
function baseline({ times, rates }: Traffic): Float64Array {
  const base = new Float64Array(rates.length);
  for (let from = 0, to = 1; from < rates.length; from = to++) {
    while (to < rates.length && (times[to] ?? 0) - (times[from] ?? 0) < surroundingSeconds) to++;
    base.fill(rates.slice(from, to).sort()[(to - from) >> 1] ?? 0, from, to);
  }
  return base;
}

/** The same background with its spikes moved on by a part of the whole, never to above the recorded peak. */
export function moveSpikes(traffic: Traffic, part: number): Traffic {
  const { rates } = traffic;
  const base = baseline(traffic);
  const spikes = rates.map((rate, index) => (rate > spikeFactor * (base[index] ?? 0) ? rate - (base[index] ?? 0) : 0));
  const [by, peak] = [Math.round(part * rates.length), peakOf(traffic)];
  const moved = rates.map((rate, index) => rate - (spikes[index] ?? 0) + (spikes[(index + by) % rates.length] ?? 0));
  return { ...traffic, rates: moved.map((rate) => Math.min(rate, peak)) };
}

interface Variation {
  /** In units of the margin. */
  readonly busier: number;
  readonly spikesMoved: number;
  /** Seconds that the traffic slips in an hour, so that its bursts meet the timers in every phase. */
  readonly slip: number;
  /** As a part of the HPA's period. */
  readonly hpaPhase: number;
  readonly commitAge: number;
  /** It drops a tolerance without a word, and the SLO must hold there too. */
  readonly olderKubernetes?: boolean;
}

/**
 * Both ends are bad phases. An HPA just after the poll is blind under excludePersistentLag. One just before it gets the stalest
 * cached metric, and is a whole period late after a wake-up.
 */
const variations: readonly Variation[] = [
  { busier: 1, spikesMoved: 0, slip: 4.1, hpaPhase: 0, commitAge: 0.5 },
  { busier: 1, spikesMoved: 0.29, slip: 6.3, hpaPhase: 0.99, commitAge: 0.1 },
  { busier: 0.5, spikesMoved: 0.61, slip: 9.4, hpaPhase: 0.5, commitAge: 0.65 },
  { busier: 0, spikesMoved: 0.83, slip: 11.3, hpaPhase: 0.99, commitAge: 0.5, olderKubernetes: true },
  { busier: -1, spikesMoved: 0.43, slip: 2.3, hpaPhase: 0.25, commitAge: 0.9 },
];

function vary(traffic: Traffic, { busier, spikesMoved, slip }: Variation, margin: number): Traffic {
  const { startMs, times, rates } = spikesMoved > 0 ? moveSpikes(traffic, spikesMoved) : traffic;
  return { startMs, times: times.map((time) => time * (1 + slip / 3600)), rates: rates.map((rate) => rate * (1 + margin) ** busier) };
}

/** Days of the same kind as the recorded one, busiest first: up to `margin` busier or quieter, with spikes moved and other phases. */
export function otherDays(world: World, margin: number): World[] {
  return variations.map((variation) => ({
    ...world,
    hpaPhase: variation.hpaPhase * world.hpaSyncPeriod,
    commitAge: variation.commitAge,
    hpaTolerance: world.hpaTolerance && !variation.olderKubernetes,
    topics: world.topics.map((topic) => ({ ...topic, traffic: vary(topic.traffic, variation, margin) })),
  }));
}
