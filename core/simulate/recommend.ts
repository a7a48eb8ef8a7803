import { formatSeconds } from '../duration.ts';
import type { Edit, Finding } from '../finding.ts';
import { judge } from '../judge.ts';
import { defaultTolerance } from '../keda/hpa.ts';
import { refusesBounds, type ScalingSpec } from '../keda/scale-loop.ts';
import { scalingSpecOf } from '../keda/scaling-spec.ts';
import { dig, formatPath, type KubeObject } from '../objects.ts';
import type { Policy } from '../policy/policy.ts';
import { resolveObject } from '../resolve/object.ts';
import { setTo } from '../rule.ts';
import { describeSubject, type Subject } from '../subject.ts';
import { listOf, plural } from '../text.ts';
import { UserError } from '../user-error.ts';
import { messagesPerSecond } from './consumer-group.ts';
import { redeclarations } from './declarations.ts';
import { editsOf, knobsOf, type Change, type Choice, type Knob } from './knobs.ts';
import { otherDays } from './other-days.ts';
import { Scorer } from './scorer.ts';
import { Search, without, type Trial } from './search.ts';
import { shortfallOf, type Shortfall } from './shortfall.ts';
import { lengthOf, simulate, type Outcome, type World } from './simulation.ts';
import { peakOf } from './traffic.ts';

export interface Recommendation {
  readonly edits: readonly Edit[];
  readonly changes: readonly Change[];
  readonly scaling: ScalingSpec;
  /** The varied days, and on how many of them the settings raise no alarm. */
  readonly otherDays: { readonly margin: number; readonly tried: number; readonly held: number };
  /** Set when no setting can hold the SLO on the busiest of those days. */
  readonly shortfall: Shortfall | undefined;
  /** The same traffic once more, starting with the replicas that it ended with. */
  readonly repeated: Outcome;
  /** Set when the settings have a tolerance: how they do on a Kubernetes that drops it. */
  readonly withoutTolerance: Outcome | undefined;
  /** Rules that no setting within reach satisfies. */
  readonly faults: readonly string[];
}

export interface RecommendOptions {
  readonly policy: Policy;
  /** How much busier another day may be, as a fraction. */
  readonly margin: number;
  readonly applyEdits: (object: KubeObject, edits: readonly Edit[]) => KubeObject;
}

export const defaultMargin = 0.1;
/** The HPA's default scale-down window: in less, no setting for scaling down is even tried. */
const shortestTraffic = 300;

function edited(subject: Subject, edits: readonly Edit[], { applyEdits }: RecommendOptions): Subject {
  const resolved = resolveObject(applyEdits(subject.object, edits), subject.origin, subject.neighbours, subject.surroundings);
  return describeSubject(resolved, subject.triggers);
}

function capacitiesOf({ tuning: { drainTime, processingTime, concurrency } }: Subject, world: World): number[] {
  const declared = drainTime && processingTime ? [(drainTime / processingTime) * concurrency] : [];
  return [world.drainTime * messagesPerSecond(world.consumer), ...declared];
}

/** Each choice goes through the real rules, so what is simulated is what `check` will see. */
function trialsOf(subject: Subject, knobs: readonly Knob[], options: RecommendOptions): (choice: Choice) => Trial {
  const { policy } = options;
  const keyOf = ({ rule, identity, severity }: Finding): string => `${rule} ${identity} ${severity}`;
  const tuned = new Set(knobs.flatMap(({ paths }) => paths.map(formatPath)));
  const standing = new Set(
    judge(subject, policy)
      .findings.filter(({ path }) => !tuned.has(formatPath(path)))
      .map(keyOf),
  );
  return (choice) => {
    const edits = editsOf(subject.object, knobs, choice);
    const resolved = edited(subject, edits, options);
    const { findings } = judge(resolved, policy);
    const faults = findings.filter((finding) => finding.severity !== 'info' && !standing.has(keyOf(finding))).map(({ rule }) => rule);
    // These two hold even where a policy or an exemption has silenced the rule.
    if (refusesBounds(resolved.scaling)) faults.push('replica-bounds');
    if (resolved.triggers.some(({ parsed }) => parsed.refusals.length > 0)) faults.push('trigger-invalid');
    return { scaling: scalingSpecOf(resolved), faults, changes: edits.length };
  };
}

function daysHeld(scaling: ScalingSpec, days: readonly World[], dayBefore: Outcome): number {
  return days.filter((day) => simulate(scaling, { ...day, carriedReplicas: dayBefore.finalReplicas }).alarms === 0).length;
}

function costsMore(undone: Outcome, best: Outcome): string | undefined {
  const [hours, rebalances] = [undone.replicaHours - best.replicaHours, undone.rebalances - best.rebalances];
  const costs = [
    ...(hours >= 0.05 ? [`${hours.toFixed(1)} replica-hours`] : []),
    ...(rebalances > 0 ? [plural(rebalances, 'rebalance')] : []),
  ];
  return costs.length > 0 ? `Undoing it adds ${listOf(costs)}.` : undefined;
}

/** The cheapest settings found that hold the SLO on the recorded traffic and on days like it, and that the rules accept. */
export function recommend(written: Subject, world: World, options: RecommendOptions): Recommendation {
  const redeclared = redeclarations(written, world);
  const annotationEdits = redeclared.flatMap(({ path, to }) => setTo(path, to));
  const subject = edited(written, annotationEdits, options);
  if (subject.scaling.usesModifiers) throw new UserError('Cannot recommend for scalingModifiers: its target is not searched.');
  if (world.topics.every(({ traffic }) => peakOf(traffic) === 0))
    throw new UserError('The traffic has no messages, so any setting would do.');
  if (lengthOf(world) < shortestTraffic) {
    throw new UserError(
      `The traffic lasts ${formatSeconds(lengthOf(world))}. Settings need at least ${shortestTraffic}s of it, and best a whole day.`,
    );
  }
  const current = scalingSpecOf(subject);
  const knobs = knobsOf(current, world, capacitiesOf(subject, world));
  const tryChoice = trialsOf(subject, knobs, options);
  const days = otherDays(world, options.margin);
  const found = new Search(knobs, tryChoice, new Scorer(current, world, days)).run();
  const { scaling, faults } = tryChoice(found);
  const stopsSleeping = current.sleeps && !scaling.sleeps;
  const choice: Choice = stopsSleeping ? new Map([...found, ['cooldownPeriod', undefined]]) : found;
  const best = simulate(scaling, world);
  const held = daysHeld(scaling, days, best);

  /** What happens when this one change is left out. */
  const evidence = ({ name }: Knob): string => {
    if (name === 'cooldownPeriod' && stopsSleeping) return 'It no longer sleeps.';
    const trial = tryChoice(without(choice, name));
    const broken = [...new Set(trial.faults)].filter((rule) => !faults.includes(rule));
    if (broken.length > 0) return `Undoing it fails ${listOf(broken.map((rule) => `[${rule}]`))}.`;
    const undone = simulate(trial.scaling, world);
    if (undone.alarms > best.alarms || undone.lateSeconds > best.lateSeconds + 60) {
      return `Undoing it gives ${plural(undone.alarms, 'alarm')}, with waits of up to ${Math.round(undone.maxDelaySeconds)}s.`;
    }
    const lost = held - daysHeld(trial.scaling, days, undone);
    return lost > 0
      ? `Undoing it breaks the SLO on ${lost} of ${days.length} varied days.`
      : (costsMore(undone, best) ?? 'It pays on the varied days.');
  };
  const changes = knobs.flatMap((knob) => {
    const edits = editsOf(subject.object, [knob], choice);
    const reason = edits.length > 0 ? `${knob.purpose} ${evidence(knob)}` : '';
    return edits.map(({ path }) => ({ path, from: dig(subject.object, ...path), to: choice.get(knob.name), reason }));
  });
  const hasOwnTolerance = scaling.behavior.tolerance.down !== defaultTolerance.down;
  return {
    edits: [...annotationEdits, ...editsOf(subject.object, knobs, choice)],
    changes: [...redeclared, ...changes],
    scaling,
    otherDays: { margin: options.margin, tried: days.length, held },
    shortfall: shortfallOf(current, days[0] ?? world),
    repeated: simulate(scaling, { ...world, carriedReplicas: best.finalReplicas }),
    withoutTolerance: world.hpaTolerance && hasOwnTolerance ? simulate(scaling, { ...world, hpaTolerance: false }) : undefined,
    faults: [...new Set(faults)],
  };
}
