import { annotationPrefix, type TuningName } from '../annotations.ts';
import { formatSeconds } from '../duration.ts';
import { known, valueOf } from '../fact.ts';
import { defaultSyncSeconds } from '../keda/hpa.ts';
import { refusesBounds } from '../keda/scale-loop.ts';
import { dig } from '../objects.ts';
import { describeSubject, type Subject, type Topic } from '../subject.ts';
import { plural } from '../text.ts';
import { UserError } from '../user-error.ts';
import type { World } from './simulation.ts';
import { durationOf, type Traffic } from './traffic.ts';

/** What the user said with flags, which win over annotations and facts. Times are seconds. */
export interface Overrides {
  readonly partitions?: number;
  readonly processingTime?: number;
  readonly drainTime?: number;
  readonly concurrency?: number;
  readonly coldStart?: number;
  readonly commitInterval?: number;
  readonly rebalancePause?: number;
  readonly assignor?: 'range' | 'even';
  readonly skew?: number;
  readonly hpaSyncPeriod?: number;
  readonly hpaPhase?: number;
  readonly hpaTolerance?: boolean;
  /** Not a flag: the cluster's minor version, where one was asked. */
  readonly kubernetesMinor?: number;
}

export interface Assumption {
  readonly name: string;
  readonly value: string;
  readonly source: 'flag' | 'annotation' | 'measured' | 'Kafka' | 'KafkaTopic' | 'cluster' | 'traffic' | 'default' | 'model';
}

export const mostPartitions = 2000;
/** For each partition, on average. */
const messagesToShowSkew = 1000;

const defaults = {
  /** auto.commit.interval.ms, in the Java client and in librdkafka. */
  commitInterval: 5,
  /** Members learn of a rebalance at their next heartbeat, within 3 s, and then rejoin and fetch again. */
  rebalancePause: 5,
  /** Each member's timer runs on its own, so a read finds commits half an interval old on average. */
  commitAge: 0.5,
  assignor: 'range',
} as const;

/** One name for each topic. A trigger whose topics are unknown still has one, so that --partitions can stand in. */
export function topicNames({ triggers }: Subject): string[] {
  const names = triggers.flatMap(({ topics, settings }) => (topics.length > 0 ? topics.map(({ name }) => name) : settings.topics));
  return names.length > 0 ? [...new Set(names)] : [''];
}

/** The subject as the rules would see it if each of its topics had this many partitions. */
export function withPartitions(subject: Subject, partitions: number): Subject {
  const gathered = subject.triggers.map(({ request, facts, measured, topics }) => {
    const sized = topics.map(({ name, live }) => [name, valueOf(live)?.partitions === partitions ? live : known({ partitions })] as const);
    return { request, measured, facts: { ...facts, topics: new Map(sized) } };
  });
  return describeSubject(subject, gathered);
}

/** Partition 0 gets `skew` times an even share of `total`. */
function skewedShares(partitions: number, skew: number): number[] {
  const hottest = Math.min(1, skew / partitions);
  return Array.from({ length: partitions }, (_, partition) => (partition === 0 ? hottest : (1 - hottest) / (partitions - 1)));
}

/** Each partition's part of the messages that the topic holds, when there are enough of them to tell. */
function retainedShares(topic: Topic | undefined, partitions: number): number[] | undefined {
  const { startOffsets, endOffsets } = valueOf(topic?.live) ?? {};
  if (startOffsets?.length !== partitions || endOffsets?.length !== partitions) return undefined;
  const retained = endOffsets.map((end, partition) => Math.max(0, end - (startOffsets[partition] ?? 0)));
  const total = retained.reduce((sum, count) => sum + count, 0);
  return total >= messagesToShowSkew * partitions ? retained.map((count) => count / total) : undefined;
}

/** Collects each input of the model together with where it came from. */
class Inputs {
  readonly assumptions: Assumption[] = [];

  constructor(private readonly subject: Subject) {}

  note(name: string, value: string, source: Assumption['source']): void {
    this.assumptions.push({ name, value, source });
  }

  /** The flag, or else what is known, or else the default. */
  choose<T>(name: string, show: (value: T) => string, flag: T | undefined, otherwise: T, found?: T, source?: Assumption['source']): T {
    const value = flag ?? found ?? otherwise;
    this.note(name, show(value), flag !== undefined ? 'flag' : found !== undefined && source ? source : 'default');
    return value;
  }

  annotated(name: TuningName, show: (value: number) => string, flag: number | undefined, tuned: number | undefined): number {
    const key = annotationPrefix + name;
    const doubt = flag === undefined ? this.subject.doubts.get(name) : undefined;
    const value = flag ?? tuned;
    if (doubt) throw new UserError(`${doubt} Correct it, or pass --${name}.`);
    if (value === undefined) throw new UserError(`The simulation needs ${name}: add the annotation ${key}, or pass --${name}.`);
    return this.choose(name, show, flag, value, dig(this.subject.object, 'metadata', 'annotations', key) ? value : undefined, 'annotation');
  }

  shares(topics: readonly (Topic | undefined)[], counts: readonly number[], flag: number | undefined): number[][] {
    const retained = counts.map((count, index) => (flag === undefined ? retainedShares(topics[index], count) : undefined));
    const shares = counts.map((count, index) => retained[index] ?? skewedShares(count, flag ?? 1));
    const skew = Math.max(...shares.map((parts) => Math.max(...parts) * parts.length)).toFixed(2);
    const value = skew === '1.00' ? 'none' : `the busiest partition gets ${Number(skew)} times an even share`;
    this.note('skew', value, flag !== undefined ? 'flag' : retained.some(Boolean) ? 'Kafka' : 'default');
    return shares;
  }

  partitions(topics: readonly (Topic | undefined)[], flag: number | undefined): number[] {
    const counts = topics.map((topic) => {
      const count = flag ?? valueOf(topic?.partitions);
      if (count !== undefined) return count;
      const why = topic?.partitions.state === 'unknown' ? topic.partitions.reason : this.subject.triggers[0]?.topicsUnknown?.reason;
      throw new UserError(
        `The simulation needs the partition count. ${why ?? ''} Pass --partitions, --snapshot or --live, or add a KafkaTopic.`,
      );
    });
    const total = counts.reduce((sum, count) => sum + count, 0);
    if (total > mostPartitions) throw new UserError(`${total} partitions are too many to simulate; the limit is ${mostPartitions}.`);
    const declared = topics.some((topic) => valueOf(topic?.live)?.partitions !== valueOf(topic?.partitions));
    this.note('partitions', counts.join(' + '), flag !== undefined ? 'flag' : declared ? 'KafkaTopic' : 'Kafka');
    return counts;
  }
}

function describeTraffic(traffic: readonly Traffic[], topics: number): string {
  const [first] = traffic as [Traffic];
  const sampling = `${plural(first.rates.length, 'sample')} of about ${formatSeconds(durationOf(first) / first.rates.length)}, each at a steady rate`;
  if (topics === 1) return sampling;
  return `${sampling}; ${traffic.length === 1 ? 'spread over the partitions of' : 'a series for each of'} ${topics} topics`;
}

/** `traffic` is one series for all topics, or one for each of `topicNames`. */
export function worldOf(subject: Subject, traffic: readonly Traffic[], flags: Overrides): { world: World; assumptions: Assumption[] } {
  const inputs = new Inputs(subject);
  const { tuning, triggers } = subject;
  const names = topicNames(subject);
  const described = names.map((name) => triggers.flatMap(({ topics }) => topics).find((topic) => topic.name === name));
  const counts = inputs.partitions(described, flags.partitions);
  const shares = inputs.shares(described, counts, flags.skew);
  const measuredCommits = triggers.map(({ measured }) => valueOf(measured)?.commitIntervalSeconds).find(Boolean);
  const liveAssignor = triggers.map(({ group }) => valueOf(group)?.assignor).find(Boolean);
  const knownAssignor = liveAssignor === undefined ? undefined : liveAssignor === 'range' ? 'range' : 'even';

  const drainTime = inputs.annotated('drain-time', formatSeconds, flags.drainTime, tuning.drainTime);
  const consumer = {
    processingTime: inputs.annotated(
      'processing-time',
      (time) => `${formatSeconds(time)} for every message`,
      flags.processingTime,
      tuning.processingTime,
    ),
    concurrency: inputs.annotated('concurrency', String, flags.concurrency, tuning.concurrency),
    coldStart: inputs.annotated('cold-start', formatSeconds, flags.coldStart, tuning.coldStart),
    commitInterval: inputs.choose(
      'commit-interval',
      formatSeconds,
      flags.commitInterval,
      defaults.commitInterval,
      measuredCommits,
      'measured',
    ),
    rebalancePause: inputs.choose(
      'rebalance-pause',
      (time) => `${formatSeconds(time)} for the whole group`,
      flags.rebalancePause,
      defaults.rebalancePause,
    ),
    assignor: inputs.choose<'range' | 'even'>('assignor', String, flags.assignor, defaults.assignor, knownAssignor, 'Kafka'),
  };
  const hpaSyncPeriod = inputs.choose('hpa-sync-period', formatSeconds, flags.hpaSyncPeriod, defaultSyncSeconds);
  const hpaPhase = inputs.choose(
    'hpa-phase',
    (time) => `the HPA reads ${time ? formatSeconds(time) : 'just'} after KEDA's poll`,
    flags.hpaPhase,
    0,
  );
  const honours = (does: boolean): string =>
    `Kubernetes ${does ? 'honours' : 'ignores'} an HPA's own tolerance, as ${does ? 'from' : 'before'} 1.35`;
  const recent = flags.kubernetesMinor === undefined ? undefined : flags.kubernetesMinor >= 35;
  const hpaTolerance = inputs.choose('hpa-tolerance', honours, flags.hpaTolerance, true, recent, 'cluster');
  inputs.note('traffic', describeTraffic(traffic, names.length), 'traffic');
  inputs.note(
    'start',
    refusesBounds(subject.scaling)
      ? 'KEDA refuses these replica bounds, so it never scales'
      : 'no lag, and replicas enough for the first sample',
    'model',
  );
  inputs.note('health', 'every partition has a commit; no read fails, no pod crashes or waits for a node', 'model');

  const total = counts.reduce((sum, count) => sum + count, 0);
  const topics = names.map((name, index) => {
    const part = traffic.length === 1 ? (counts[index] ?? 1) / total : 1;
    return { name, traffic: (traffic[index] ?? traffic[0]) as Traffic, shares: shares[index]?.map((share) => share * part) ?? [] };
  });
  const world = { topics, consumer, drainTime, hpaSyncPeriod, hpaPhase, hpaTolerance, commitAge: defaults.commitAge };
  return { world, assumptions: inputs.assumptions };
}
