import type { ScalingSpec } from '../keda/scale-loop.ts';
import type { Choice, Knob, KnobName } from './knobs.ts';
import { seededRandom } from './random.ts';
import type { Score, Scorer } from './scorer.ts';
import { startsOf } from './starts.ts';

/** The object with a choice applied. */
export interface Trial {
  readonly scaling: ScalingSpec;
  /** The errors and warnings that the choice answers for. Fewer always wins. */
  readonly faults: readonly string[];
  /** How many fields it changes. */
  readonly changes: number;
}

interface Candidate {
  readonly choice: Choice;
  readonly sleeps: boolean;
  readonly faults: number;
  readonly score: Score;
}

/** For a day of traffic: a few seconds of one core. Longer traffic gets more, but less than in proportion. */
const workLimit = 2.7e8;
const mostTrials = 2500;
/** Each changed field must save this part of the cost, so that nothing is changed for nothing. */
const changePrice = 0.004;
/** These need each other, so they are also put back together. */
const sleepKnobs: KnobName[] = ['minReplicaCount', 'idleReplicaCount', 'cooldownPeriod', 'pollingInterval'];
const anyScore: Score = { breach: Infinity, cost: Infinity, recordedCost: Infinity };

function byRank(a: Candidate, b: Candidate): number {
  return a.faults - b.faults || a.score.breach - b.score.breach || a.score.cost - b.score.cost;
}

export function without(choice: Choice, ...names: KnobName[]): Choice {
  return new Map([...choice].filter(([name]) => !names.includes(name)));
}

/** Hill climbing from several kinds of setting, since the best of one kind is rarely a step away from the best of another. */
export class Search {
  private readonly random = seededRandom(1);
  private trials = 0;

  constructor(
    private readonly knobs: readonly Knob[],
    private readonly tryChoice: (choice: Choice) => Trial,
    private readonly scorer: Scorer,
  ) {}

  run(): Choice {
    const families = startsOf(this.knobs);
    const heats = 0.6;
    const leaders = families.flatMap((starts, index) => {
      const until = (heats * (index + 1)) / families.length;
      const leader = this.bestOf(starts, until);
      return leader ? [this.climb(leader, Math.min(until, this.effort + heats / 6))] : [];
    });
    // The object as it is competes too, so that a recommendation is never a step back.
    const [winner] = [...leaders, this.bestOf([new Map()], Infinity)].filter((candidate) => candidate !== undefined).sort(byRank);
    return winner ? this.keepWhatCanStay(this.climb(winner, 1)).choice : new Map();
  }

  /** From 0 to 1 when it is spent. */
  private get effort(): number {
    const { work, days } = this.scorer;
    return Math.max(work / workLimit / Math.min(days, Math.sqrt(days)), this.trials / mostTrials);
  }

  private bestOf(choices: readonly Choice[], untilEffort: number): Candidate | undefined {
    let best: Candidate | undefined;
    for (const choice of choices) {
      if (best && this.effort >= untilEffort) break;
      best = this.better(choice, best) ?? best;
    }
    return best;
  }

  private better(choice: Choice, than: Candidate | undefined): Candidate | undefined {
    this.trials++;
    const { scaling, faults, changes } = this.tryChoice(choice);
    if (than && faults.length > than.faults) return undefined;
    const surcharge = 1 + changePrice * changes;
    const toBeat = than?.faults === faults.length ? { ...than.score, cost: than.score.cost / surcharge - 1e-9 } : anyScore;
    const score = this.scorer.score(scaling, toBeat);
    return score && { choice, sleeps: scaling.sleeps, faults: faults.length, score: { ...score, cost: score.cost * surcharge } };
  }

  private climb(start: Candidate, untilEffort: number): Candidate {
    let best = start;
    const tried = new Set<string>();
    while (this.effort < untilEffort) {
      const choice = this.mutate(best);
      const key = JSON.stringify([...choice]);
      if (tried.has(key)) this.trials += 0.1;
      else best = this.better(choice, best) ?? best;
      tried.add(key);
    }
    return best;
  }

  /** Turns one to three knobs, each mostly to a value near its own. */
  private mutate({ choice, sleeps }: Candidate): Choice {
    const movable = this.knobs.filter(({ name, values }) => values.length > 1 && (sleeps || name !== 'cooldownPeriod'));
    const weighted = movable.flatMap((knob) => (knob.values.length > 4 ? [knob, knob, knob] : [knob]));
    const pick = (count: number): number => Math.floor(this.random() * count);
    const next = new Map(choice);
    for (let turns = 1 + pick(3); turns > 0; turns--) {
      const { name, values } = weighted[pick(weighted.length)] as Knob;
      const near = values.indexOf(next.get(name)) + ([-2, -1, -1, 1, 1, 2][pick(6)] ?? 0);
      next.set(name, values[near in values && this.random() < 0.6 ? near : pick(values.length)]);
    }
    if (Number(next.get('minReplicaCount')) > Number(next.get('maxReplicaCount'))) next.set('minReplicaCount', next.get('maxReplicaCount'));
    // Waking to one replica is what a minimum of 0 does, in fewer words.
    if (next.get('idleReplicaCount') === 0 && next.get('minReplicaCount') === 1)
      next.set('minReplicaCount', 0).set('idleReplicaCount', undefined);
    return next;
  }

  private keepWhatCanStay(start: Candidate): Candidate {
    let best = start;
    for (const names of [sleepKnobs, ...this.knobs.map(({ name }) => [name])]) {
      const choice = without(best.choice, ...names);
      if (this.tryChoice(choice).changes < this.tryChoice(best.choice).changes) best = this.better(choice, best) ?? best;
    }
    return best;
  }
}
