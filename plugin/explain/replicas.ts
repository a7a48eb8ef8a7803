import { condition } from '../../core/conditions.ts';
import { valueOf } from '../../core/fact.ts';
import { behaviorPath, readBehavior } from '../../core/keda/hpa-behavior.ts';
import { boundReplicas, proposeReplicas, type HpaTarget, type Tolerance } from '../../core/keda/hpa.ts';
import { jobsAfterPoll, standingJobs } from '../../core/keda/jobs.ts';
import type { Reading } from '../../core/keda/metric.ts';
import { scalingSpecOf } from '../../core/keda/scaling-spec.ts';
import { asInteger, dig } from '../../core/objects.ts';
import { pauses } from '../../core/rules/paused.ts';
import type { Subject, Trigger } from '../../core/subject.ts';
import { listOf, plural } from '../../core/text.ts';

/** What one trigger asks of the HPA. */
export interface Demand {
  readonly reading: Reading;
  /** By arithmetic alone. */
  readonly exact: number;
  /** After the HPA's tolerance. */
  readonly proposed: number;
  readonly arithmetic: string;
}

const noTolerance: Tolerance = { up: 0, down: 0 };

export function currentReplicas({ hpa, workload }: Subject): number | undefined {
  return asInteger(dig(valueOf(workload), 'spec', 'replicas')) ?? asInteger(dig(valueOf(hpa), 'status', 'currentReplicas'));
}

/** Undefined when the metric is not known, or is not what the HPA is given. */
export function demandOf({ poll, settings, raw }: Trigger, subject: Subject): Demand | undefined {
  const reading = valueOf(poll);
  if (!reading || 'error' in reading || subject.scaling.usesModifiers) return undefined;
  const target: HpaTarget = { target: settings.lagThreshold, metricType: raw.metricType === 'Value' ? 'Value' : 'AverageValue' };
  const current = currentReplicas(subject) ?? 0;
  const running = Math.max(current, 1);
  const propose = (tolerance: Tolerance): number => Math.max(0, proposeReplicas(reading.metric, target, running, running, tolerance));
  const exact = propose(noTolerance);
  const proposed = current > 0 ? propose(readBehavior(dig(subject.object, ...behaviorPath)).tolerance) : exact;
  const times = target.metricType === 'Value' ? ` × ${plural(running, 'replica')}` : '';
  const tolerated = proposed === exact ? '' : `, but that is within its tolerance of the current ${current}`;
  return {
    reading,
    exact,
    proposed,
    arithmetic: `ceil(${reading.metric} / lagThreshold ${target.target}${times}) = ${exact}${tolerated}.`,
  };
}

function limit({ scaling: { min, max } }: Subject, { reading, exact, proposed }: Demand, replicas: number): string {
  if (replicas < proposed) return `maxReplicaCount ${max} limits it: the lag asks for ${proposed}.`;
  if (replicas > proposed)
    return `${min > 0 ? `minReplicaCount ${min} holds it up` : 'The HPA keeps at least 1'}: the lag asks for ${proposed}.`;
  if (proposed !== exact) return `The HPA's tolerance holds it there: the lag asks for ${exact}.`;
  if (reading.metric < reading.counted) return `The partition count limits it: KEDA caps a lag of ${reading.counted} at ${reading.metric}.`;
  return reading.metric > reading.counted
    ? 'Even distribution sets it, above what the lag asks for.'
    : 'The lag sets it, and nothing limits it.';
}

/** Why the workload is not at the count yet. */
function delay(subject: Subject, replicas: number): string[] {
  const current = currentReplicas(subject);
  if (current === undefined || current === replicas) return [];
  if (current === 0) return [`It has none now; KEDA wakes it at its next poll, within ${subject.scaling.pollingInterval}s.`];
  const { up, down } = readBehavior(dig(subject.object, ...behaviorPath));
  const [direction, { select, windowSeconds }] = replicas > current ? ['up', up] : ['down', down];
  if (select === 'Disabled') return [`It stays at ${current}: the HPA's behavior disables scaling ${direction}.`];
  const wait = windowSeconds > 0 ? `once the lag has asked for that for ${windowSeconds}s` : 'in steps that its policies allow';
  return [`It has ${current} now; the HPA scales ${direction} ${wait}.`];
}

function obstacles({ object, hpa, otherTriggers }: Subject): string[] {
  const active = condition(valueOf(hpa), 'ScalingActive');
  return [
    ...pauses(object).map(([annotation, effect]) => `But ${annotation} ${effect}, whatever the lag.`),
    condition(object, 'Ready').status === 'False' && 'But KEDA reports the object not Ready, so it does not scale.',
    condition(object, 'Fallback').status === 'True' && 'But KEDA is using the fallback count, as its polls fail.',
    active.status === 'False' && active.reason !== 'ScalingDisabled' && 'But the HPA reports that it cannot read the metric.',
    otherTriggers.length > 0 && `Its ${listOf([...new Set(otherTriggers)])} trigger may ask for more.`,
  ].filter((line) => line !== false);
}

function jobs(subject: Subject, demands: readonly Demand[], largest: Demand): string[] {
  const { min } = subject.scaling;
  const count = jobsAfterPoll(
    scalingSpecOf(subject),
    demands.map(({ reading }) => reading),
    standingJobs(subject.scaling),
  );
  const active = demands.some(({ reading }) => reading.active);
  const why = active ? limit(subject, largest, Math.min(largest.proposed, Math.max(0, count - min))) : 'No Kafka trigger is active.';
  const standing = min > 0 ? [`That includes the ${min} of minReplicaCount.`] : [];
  return [`${plural(count, 'job')}. ${why}`, ...standing, 'Jobs that still run count towards that, and a scalingStrategy can change it.'];
}

function fromLag(subject: Subject): string[] {
  const { triggers, scaling, isJob, doubts, object } = subject;
  if (scaling.usesModifiers) return ['The scalingModifiers formula decides, from the metrics above.'];
  if (triggers.some(({ poll }) => poll.state === 'known' && 'error' in poll.value)) {
    const fallback = asInteger(dig(object.spec, 'fallback', 'replicas'));
    return [
      `KEDA cannot read a trigger, so the count cannot follow its lag${fallback === undefined ? '' : `; the fallback is ${plural(fallback, 'replica')}`}.`,
    ];
  }
  const demands = triggers.flatMap((trigger) => demandOf(trigger, subject) ?? []);
  const [largest] = demands.toSorted((a, b) => b.proposed - a.proposed);
  const doubt = doubts.get('minReplicaCount') ?? doubts.get('maxReplicaCount');
  if (!largest || demands.length < triggers.length || doubt) return [`Not known. ${doubt ?? 'The lag could not be read.'}`];

  if (isJob) return jobs(subject, demands, largest);
  const active = demands.some(({ reading }) => reading.active);
  if (scaling.sleeps && !active) {
    const when = currentReplicas(subject) === 0 ? 'it sleeps' : `KEDA puts it to sleep after ${scaling.cooldownPeriod}s of that`;
    return [`0 replicas. No Kafka trigger is active, and ${when}.`];
  }
  const replicas = boundReplicas(largest.proposed, scaling);
  const several = demands.length > 1 ? ['Of several triggers, the largest wins.'] : [];
  return [`${plural(replicas, 'replica')}. ${limit(subject, largest, replicas)}`, ...several, ...delay(subject, replicas)];
}

/** The count that the lag leads to, and what limits it now. */
export function answer(subject: Subject): string[] {
  return [...fromLag(subject), ...obstacles(subject)];
}
