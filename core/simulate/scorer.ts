import type { ScalingSpec } from '../keda/scale-loop.ts';
import { lengthOf, partitionsOf, simulate, Simulation, usableReplicas, type Outcome, type World } from './simulation.ts';

/** A rebalance must save this many replica-minutes to be worth its pause and its risk of duplicates. */
export const rebalanceReplicaMinutes = 3;

/** Lower is better, and `breach` counts before `cost`. */
export interface Score {
  /** How far it falls short of the SLO, summed over the days. 0 when it holds. */
  readonly breach: number;
  /** Replica-hours on the recorded day, with rebalances at their price. */
  readonly cost: number;
}

interface Day {
  readonly world: World;
  /** The outcome with a replica on every partition at all times, which no setting can beat. */
  readonly ideal: Outcome;
}

export function alwaysOn(scaling: ScalingSpec, world: World): ScalingSpec {
  const replicas = usableReplicas(world);
  return { ...scaling, min: replicas, max: replicas, idle: undefined, sleeps: false };
}

function costOf({ replicaHours, rebalances }: Outcome): number {
  return replicaHours + (rebalances * rebalanceReplicaMinutes) / 60;
}

/** Alarms, and minutes of lateness, beyond those that cannot be avoided. An unavoidable alarm may run a minute longer. */
function breachOf({ alarms, lateSeconds }: Outcome, ideal: Outcome): number {
  return Math.max(0, alarms - ideal.alarms) + Math.max(0, lateSeconds - 1.1 * ideal.lateSeconds - 60 * ideal.alarms) / 60;
}

export function isBetter(score: Score, than: Score): boolean {
  return score.breach < than.breach || (score.breach === than.breach && score.cost < than.cost);
}

/** Scores settings on the recorded day and on the others. */
export class Scorer {
  /** Steps simulated so far, weighted by their partitions. It stands in for a clock, so that results repeat. */
  work = 0;
  private readonly recorded: Day;
  private readonly others: Day[];

  constructor(scaling: ScalingSpec, recorded: World, others: readonly World[]) {
    const dayOf = (world: World): Day => ({ world, ideal: simulate(alwaysOn(scaling, world), world) });
    this.recorded = dayOf(recorded);
    this.others = others.map(dayOf);
  }

  get days(): number {
    return lengthOf(this.recorded.world) / 86_400;
  }

  /** Gives up, with nothing, as soon as the score cannot come in under `toBeat`. */
  score(scaling: ScalingSpec, toBeat: Score): Score | undefined {
    const outcome = this.run(scaling, this.recorded, (sofar) => ({ breach: breachOf(sofar, this.recorded.ideal), cost: costOf(sofar) }), toBeat);
    if (!outcome) return undefined;
    let score = outcome;
    for (const [index, day] of this.others.entries()) {
      const { breach, cost } = score;
      const next = this.run(scaling, day, (sofar) => ({ breach: breach + breachOf(sofar, day.ideal), cost }), toBeat);
      if (!next) {
        // The day that sank this candidate is the likeliest to sink the next.
        this.others.unshift(...this.others.splice(index, 1));
        return undefined;
      }
      score = next;
    }
    return score;
  }

  private run(scaling: ScalingSpec, { world }: Day, scoreOf: (sofar: Outcome) => Score, toBeat: Score): Score | undefined {
    const stepsBetweenChecks = 64;
    const stepOverhead = 24;
    const simulation = new Simulation(scaling, world);
    for (let running = true; ; ) {
      for (let steps = 0; running && steps < stepsBetweenChecks; steps++) running = simulation.step();
      this.work += stepsBetweenChecks * (partitionsOf(world) + stepOverhead);
      const score = scoreOf(simulation.outcome);
      if (!isBetter(score, toBeat)) return undefined;
      if (!running) return score;
    }
  }
}
