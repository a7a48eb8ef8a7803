import type { ScalingSpec } from '../keda/scale-loop.ts';
import { lengthOf, partitionsOf, simulate, Simulation, startingReplicas, usableReplicas, type Outcome, type World } from './simulation.ts';

/** A rebalance must save this many replica-minutes to be worth its risk of duplicates. Those beyond today's count are dearer. */
const rebalanceReplicaMinutes = { accustomed: 0.5, added: 2.5 };

/** Lower is better, and `breach` counts before `cost`. */
export interface Score {
  /** How far it falls short of the SLO, summed over the days. 0 when it holds. */
  readonly breach: number;
  /** Replica-hours with rebalances at their price: the mean of all days, since one day rewards settings that are cheap by luck. */
  readonly cost: number;
  readonly recordedCost: number;
}

/** Settings are tried on the other days only when the recorded one costs at most this many times what it does with the best. */
const promising = 1.02;

/** KEDA's default, and the least that the rules pass. */
const shortestCooldown = 300;

interface Day {
  readonly world: World;
  /** The outcome with a replica on every partition at all times, which no setting can beat. */
  readonly ideal: Outcome;
}

export function alwaysOn(scaling: ScalingSpec, world: World): ScalingSpec {
  const replicas = usableReplicas(world);
  return { ...scaling, min: replicas, max: replicas, idle: undefined, sleeps: false };
}

/** Alarms, and minutes of lateness, beyond those that cannot be avoided. An unavoidable alarm may run a minute longer. */
function breachOf({ alarms, lateSeconds }: Outcome, ideal: Outcome): number {
  return Math.max(0, alarms - ideal.alarms) + Math.max(0, lateSeconds - 1.1 * ideal.lateSeconds - 60 * ideal.alarms) / 60;
}

function isBetter(score: Omit<Score, 'recordedCost'>, than: Score): boolean {
  return score.breach < than.breach || (score.breach === than.breach && score.cost < than.cost);
}

/** Scores settings on the recorded day and on the others. */
export class Scorer {
  /** Steps simulated so far, weighted by their partitions. It stands in for a clock, so that results repeat. */
  work = 0;
  private readonly recorded: Day;
  private readonly others: Day[];
  private readonly maySleep: boolean;
  private readonly rebalancesToday: number;

  constructor(scaling: ScalingSpec, recorded: World, others: readonly World[]) {
    const dayOf = (world: World): Day => ({ world, ideal: simulate(alwaysOn(scaling, world), world) });
    this.recorded = dayOf(recorded);
    this.others = others.map(dayOf);
    this.rebalancesToday = simulate(scaling, recorded).rebalances;
    const sleeper = { ...alwaysOn(scaling, recorded), idle: 0, cooldownPeriod: shortestCooldown };
    this.maySleep = scaling.sleeps || simulate(sleeper, recorded).replicaHours < this.recorded.ideal.replicaHours - 1e-6;
  }

  get days(): number {
    return lengthOf(this.recorded.world) / 86_400;
  }

  /** Gives up, with nothing, as soon as the score is sure or very likely not to come in under `toBeat`. */
  score(scaling: ScalingSpec, toBeat: Score): Score | undefined {
    // Leave to sleep that this traffic never uses would be a risk taken for nothing.
    if (scaling.sleeps && !this.maySleep) return undefined;
    const days = 1 + this.others.length;
    const limit = { ...toBeat, cost: toBeat.recordedCost * promising };
    const isPromising = (breach: number, cost: number): boolean => isBetter({ breach, cost }, limit);
    const first = this.run(scaling, this.recorded, 0, isPromising);
    if (!first) return undefined;
    // Some settings are cheap only until the first peak, after which they never let all replicas go. So each day follows this one.
    const next = ({ world, ideal }: Day): Day => ({ ideal, world: { ...world, carriedReplicas: first.finalReplicas } });
    const carries = first.finalReplicas > startingReplicas(scaling, this.recorded.world);
    const again = carries ? this.run(scaling, next(this.recorded), 0, isPromising) : first;
    if (!again) return undefined;
    let [breach, total] = [breachOf(first, this.recorded.ideal), this.costOf(again)];
    for (const [index, day] of this.others.entries()) {
      const outcome = this.run(scaling, next(day), breach, (sofar, cost) =>
        isBetter({ breach: sofar, cost: (total + cost) / days }, toBeat),
      );
      if (!outcome) {
        // The day that sank this candidate is the likeliest to sink the next.
        this.others.unshift(...this.others.splice(index, 1));
        return undefined;
      }
      breach += breachOf(outcome, day.ideal);
      total += this.costOf(outcome);
    }
    return { breach, cost: total / days, recordedCost: this.costOf(again) };
  }

  private costOf({ replicaHours, rebalances }: Outcome): number {
    const added = Math.max(0, rebalances - this.rebalancesToday);
    return replicaHours + ((rebalances - added) * rebalanceReplicaMinutes.accustomed + added * rebalanceReplicaMinutes.added) / 60;
  }

  private run(
    scaling: ScalingSpec,
    { world, ideal }: Day,
    breach: number,
    goesOn: (breach: number, cost: number) => boolean,
  ): Outcome | undefined {
    const stepsBetweenChecks = 64;
    const stepOverhead = 12;
    const simulation = new Simulation(scaling, world);
    const { outcome } = simulation;
    for (let running = true; running;) {
      for (let steps = 0; running && steps < stepsBetweenChecks; steps++) running = simulation.step();
      this.work += stepsBetweenChecks * (partitionsOf(world) + stepOverhead);
      if (!goesOn(breach + breachOf(outcome, ideal), this.costOf(outcome))) return undefined;
    }
    return outcome;
  }
}
