import { boundReplicas, defaultTolerance } from '../keda/hpa.ts';
import type { CountedOffsets } from '../keda/metric.ts';
import { refusesBounds, ScaleLoop, type ScaleTarget, type ScalingSpec } from '../keda/scale-loop.ts';
import { countedRanges, type TriggerSettings } from '../keda/settings.ts';
import { ConsumerGroup, messagesPerSecond, type Consumer } from './consumer-group.ts';
import type { TopicLoad, TopicQueue } from './topic-queue.ts';
import { durationOf } from './traffic.ts';

/** Everything but the object's settings. Times are seconds. */
export interface World {
  readonly topics: readonly TopicLoad[];
  readonly consumer: Consumer;
  readonly drainTime: number;
  readonly hpaSyncPeriod: number;
  /** How long after KEDA's first poll the HPA first reads. At 0 no commit comes between them, which blinds excludePersistentLag. */
  readonly hpaPhase: number;
  /** How old the last commit is when the HPA first reads, as a part of the commit interval. */
  readonly commitAge: number;
  /** Kubernetes honours `tolerance` in an HPA's behavior, as it does by default from 1.35. */
  readonly hpaTolerance: boolean;
  /** The replicas that the day before ended with. */
  readonly carriedReplicas?: number;
}

export interface Outcome {
  replicaHours: number;
  /** Changes of the replica count. */
  rebalances: number;
  wakeUps: number;
  maxDelaySeconds: number;
  /** Episodes in which a message waits longer than drain-time. */
  alarms: number;
  /** The time for which some message had waited longer than drain-time. */
  lateSeconds: number;
  peakReplicas: number;
  finalReplicas: number;
}

export const alarmMergeSeconds = 300;

/** While there is a backlog, its age is looked at this many times in each drain-time, but at most once a second. */
const looksPerDrainTime = 6;

export function lengthOf({ topics }: World): number {
  return Math.min(...topics.map(({ traffic }) => durationOf(traffic)));
}

export function partitionsOf({ topics }: World): number {
  return topics.reduce((partitions, { shares }) => partitions + shares.length, 0);
}

/** The most replicas that can all have a partition. */
export function usableReplicas(world: World): number {
  return world.consumer.assignor === 'even' ? partitionsOf(world) : Math.max(...world.topics.map(({ shares }) => shares.length));
}

/** What a trigger sees of the queues: for a whole topic, the queue's own arrays. */
function viewOf(settings: TriggerSettings, world: World, queues: readonly TopicQueue[]): () => CountedOffsets {
  const named = queues.filter((_, index) => settings.topics.length === 0 || settings.topics.includes(world.topics[index]?.name ?? ''));
  const [only] = named;
  if (only && named.length === 1 && !settings.partitionLimitation) return () => only;
  const counted = named.flatMap((queue) =>
    countedRanges(settings, queue.end.length).flatMap(([from, to]) =>
      Array.from({ length: to - from + 1 }, (_, at) => ({ queue, partition: from + at })),
    ),
  );
  const view = { end: new Float64Array(counted.length), committed: new Float64Array(counted.length) };
  return () => {
    counted.forEach(({ queue, partition }, index) => {
      view.end[index] = queue.end[partition] ?? 0;
      view.committed[index] = queue.committed[partition] ?? 0;
    });
    return view;
  };
}

/** The traffic is a slice of a longer life, so the group starts with no lag and with replicas enough for the first sample. */
export function startingReplicas(scaling: ScalingSpec, world: World): number {
  const rate = world.topics.reduce((sum, { traffic, shares }) => sum + (traffic.rates[0] ?? 0) * shares.reduce((a, b) => a + b, 0), 0);
  if (refusesBounds(scaling)) return Math.max(scaling.min, 1);
  if (rate === 0) return scaling.idle ?? scaling.min;
  const partitions = usableReplicas(world);
  const partitionsEach = Math.max(1, Math.floor((partitions * messagesPerSecond(world.consumer)) / rate));
  return boundReplicas(Math.ceil(partitions / partitionsEach), scaling);
}

/**
 * Traffic, a consumer group, KEDA and the HPA. It steps from one event to the next (a read, the commit before a read, a pod
 * joining, the end of a pause, a new traffic sample), between which all rates are constant.
 */
export class Simulation implements ScaleTarget {
  readonly outcome: Outcome;
  readonly group: ConsumerGroup;
  now = 0;
  /** How long the oldest unfinished message has waited. */
  wait = 0;
  private readonly end: number;
  private readonly loop: ScaleLoop;
  private readonly views: readonly (() => CountedOffsets)[];
  private readonly longestBusyStep: number;
  private lastLate = -Infinity;

  constructor(
    scaling: ScalingSpec,
    private readonly world: World,
  ) {
    const replicas = Math.max(startingReplicas(scaling, world), world.carriedReplicas ?? 0);
    const nothingYet = { replicaHours: 0, rebalances: 0, wakeUps: 0, maxDelaySeconds: 0, alarms: 0, lateSeconds: 0 };
    this.outcome = { ...nothingYet, peakReplicas: replicas, finalReplicas: replicas };
    this.group = new ConsumerGroup(world.topics, world.consumer, replicas);
    this.views = scaling.triggers.map(({ settings }) => viewOf(settings, world, this.group.queues));
    this.end = lengthOf(world);
    this.longestBusyStep = Math.max(1, world.drainTime / looksPerDrainTime);
    const timers = {
      poll: { first: 0, every: scaling.pollingInterval },
      sync: { first: world.hpaPhase, every: world.hpaSyncPeriod },
    };
    const behavior = world.hpaTolerance ? scaling.behavior : { ...scaling.behavior, tolerance: defaultTolerance };
    this.loop = new ScaleLoop({ ...scaling, behavior }, this, timers, 0);
  }

  get replicas(): number {
    return this.group.replicas;
  }

  get ready(): number {
    return this.group.members;
  }

  offsets(trigger: number): CountedOffsets | undefined {
    return this.views[trigger]?.();
  }

  scale(replicas: number): void {
    const { outcome } = this;
    outcome.rebalances++;
    if (this.replicas === 0) outcome.wakeUps++;
    outcome.peakReplicas = Math.max(outcome.peakReplicas, replicas);
    outcome.finalReplicas = replicas;
    this.group.scale(replicas);
  }

  /** False once the traffic has ended. */
  step(): boolean {
    const { loop, group, now } = this;
    if (now >= this.end) return false;
    while (loop.due <= now) loop.run();
    const read = Math.min(loop.due, this.end);
    const commit = this.lastCommitBy(read);
    let next = Math.min(commit > now ? commit : read, group.nextChange);
    if (this.wait > 0) next = Math.min(next, now + this.longestBusyStep);

    this.outcome.replicaHours += (group.replicas * (next - now)) / 3600;
    this.record(next, group.advance(next));
    if (next === commit) group.commit();
    return true;
  }

  private lastCommitBy(time: number): number {
    const { commitInterval } = this.world.consumer;
    const first = this.world.hpaPhase - this.world.commitAge * commitInterval;
    return Math.min(time, first + Math.floor((time - first) / commitInterval) * commitInterval);
  }

  private record(now: number, wait: number): void {
    const { outcome } = this;
    const over = wait - this.world.drainTime;
    if (wait > outcome.maxDelaySeconds) outcome.maxDelaySeconds = wait;
    if (over > 0) {
      const late = Math.min(now - this.now, over);
      if (now - late - this.lastLate >= alarmMergeSeconds) outcome.alarms++;
      outcome.lateSeconds += this.wait > this.world.drainTime ? now - this.now : late;
      this.lastLate = now;
    }
    this.now = now;
    this.wait = wait;
  }
}

export function simulate(scaling: ScalingSpec, world: World): Outcome {
  const simulation = new Simulation(scaling, world);
  while (simulation.step());
  return simulation.outcome;
}
