import { noCommit } from '../core/kafka.ts';
import { defaultSyncSeconds } from '../core/keda/hpa.ts';
import { jobsAfterPoll } from '../core/keda/jobs.ts';
import { readMetric, type CountedOffsets } from '../core/keda/metric.ts';
import { ScaleLoop, type ScaleTarget, type ScalingSpec, type Timers } from '../core/keda/scale-loop.ts';
import { scalingSpecOf } from '../core/keda/scaling-spec.ts';
import type { KubeObject } from '../core/objects.ts';
import { evaluate } from '../facts/evaluate.ts';

export type Steps = readonly (readonly [second: number, value: number])[];

/** Lag over time, and the replica counts that KEDA and the HPA chose. */
export interface Trace {
  readonly name: string;
  readonly seconds: number;
  readonly object: KubeObject;
  readonly partitions: number;
  readonly topicExists: boolean;
  readonly committed: boolean;
  /** 0: never. */
  readonly commitEverySeconds: number;
  readonly laggingPartitions: number;
  readonly startReplicas: number;
  readonly lag: Steps;
  readonly replicas: Steps;
  readonly dependsOnTimerPhase: boolean;
}

/** Where the HPA's reads fall against KEDA's polls. */
export interface Phase {
  /** Seconds by which the first sync follows the poll nearest to it. */
  readonly hpaAfterPoll: number;
  /** Seconds by which that grows at each sync. Real timers run late, each by its own amount. */
  readonly drift: number;
}

const moment = 0.5;
const usualPhase: Phase = { hpaAfterPoll: moment, drift: 0 };

/** The two reads a moment apart, in either order, and changing order at most once. */
function phasesOf({ dependsOnTimerPhase, seconds }: Trace): Phase[] {
  if (!dependsOnTimerPhase) return [usualPhase];
  const drift = 0.001;
  const flips = Array.from({ length: Math.ceil(seconds / defaultSyncSeconds) }, (_, sync) => (sync + 0.5) * drift);
  const flipping = [1, -1].flatMap((sign) => flips.map((gap) => ({ hpaAfterPoll: sign * gap, drift: -sign * drift })));
  return [usualPhase, { hpaAfterPoll: -moment, drift: 0 }, ...flipping];
}

function timersOf({ pollingInterval }: ScalingSpec, { hpaAfterPoll, drift }: Phase): Timers {
  const pollLate = (Math.max(0, -drift) * pollingInterval) / defaultSyncSeconds;
  // Away from whole seconds, where commits and lag move.
  const first = drift === 0 ? 0 : moment;
  return {
    poll: { first, every: pollingInterval + pollLate },
    sync: { first: first + defaultSyncSeconds + Math.max(0, -drift) + hpaAfterPoll, every: defaultSyncSeconds + Math.max(0, drift) },
  };
}

/** A broker that holds the lag where the trace says. A read at the very second of a step comes before it. */
function offsetsAt(trace: Trace, now: number): CountedOffsets {
  const { partitions, laggingPartitions, commitEverySeconds } = trace;
  const lag = trace.lag.findLast(([second]) => second < now)?.[1] ?? 0;
  const commit = commitEverySeconds > 0 ? Math.floor(now / commitEverySeconds) : 0;
  const behind = (partition: number): number => (partition < laggingPartitions ? Math.floor((lag + partition) / laggingPartitions) : 0);
  const end = Array.from({ length: partitions }, (_, partition) => commit + behind(partition));
  return { end, committed: end.map(() => (trace.committed ? commit : noCommit)) };
}

export function replay(trace: Trace, scaling: ScalingSpec, phase: Phase = usualPhase): Steps {
  const steps: [number, number][] = [[-moment, trace.startReplicas]];
  const target: ScaleTarget = {
    get replicas() {
      return steps.at(-1)?.[1] ?? 0;
    },
    get ready() {
      return this.replicas;
    },
    scale: (replicas, now) => void steps.push([now, replicas]),
    offsets: (_, now) => (trace.topicExists ? offsetsAt(trace, now) : undefined),
  };
  if (trace.object.kind === 'ScaledJob') {
    const memories = scaling.triggers.map((): number[] => []);
    for (let now = 0; now < trace.seconds; now += scaling.pollingInterval) {
      const readings = scaling.triggers.map(({ settings }, index) => readMetric(settings, offsetsAt(trace, now), memories[index]));
      const jobs = jobsAfterPoll(scaling, trace.topicExists ? readings : [], target.replicas);
      if (jobs !== target.replicas) target.scale(jobs, now);
    }
  } else {
    for (const loop = new ScaleLoop(scaling, target, timersOf(scaling, phase)); loop.due < trace.seconds;) loop.run();
  }
  return steps;
}

/**
 * The same counts in the same order, each change within `slack` seconds. The recording looked once a second, so it may lack a
 * count that lasted less. Either side may lack a change that the other makes within `slack` of the end.
 */
export function sameSteps(modelled: Steps, recorded: Steps, slack: number, end: number): boolean {
  const matches = (m: number, r: number): boolean => {
    const [model, record] = [modelled[m], recorded[r]];
    if (!model || !record) return ((model ?? record)?.[0] ?? end) >= end - slack;
    if (model[1] === record[1] && Math.abs(model[0] - record[0]) <= slack && matches(m + 1, r + 1)) return true;
    const fleeting = (modelled[m + 1]?.[0] ?? Infinity) - model[0] < 1;
    return (fleeting || model[1] === recorded[r - 1]?.[1]) && remembered(m + 1, r);
  };
  const answers = new Map<string, boolean>();
  const remembered = (m: number, r: number): boolean => {
    if (!answers.has(`${m} ${r}`)) answers.set(`${m} ${r}`, matches(m, r));
    return answers.get(`${m} ${r}`) === true;
  };
  return matches(0, 0);
}

export async function scalingOf({ object }: Trace): Promise<ScalingSpec> {
  const [evaluation] = await evaluate([{ object, origin: 'file' }], { policy: {} });
  if (!evaluation) throw new Error('The object has no Kafka trigger.');
  return scalingSpecOf(evaluation.subject);
}

/** The phase in which the model gives the recorded replicas, each change within one sync and one poll. */
export function reproducingPhase(trace: Trace, scaling: ScalingSpec): Phase | undefined {
  const slack = defaultSyncSeconds + scaling.pollingInterval;
  return phasesOf(trace).find((phase) => sameSteps(replay(trace, scaling, phase), trace.replicas, slack, trace.seconds));
}
