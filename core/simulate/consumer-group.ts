import { TopicQueue, type TopicLoad } from './topic-queue.ts';

/** How one replica behaves. Times are seconds. */
export interface Consumer {
  readonly processingTime: number;
  readonly concurrency: number;
  readonly commitInterval: number;
  /** From pod creation to joining the group. */
  readonly coldStart: number;
  /** How long every member stops when one joins or leaves. */
  readonly rebalancePause: number;
  /** `range` deals out each topic on its own, from the first member; `even` deals out all partitions together. */
  readonly assignor: 'range' | 'even';
}

export function messagesPerSecond({ concurrency, processingTime }: Consumer): number {
  return concurrency / processingTime;
}

/** A Deployment's pods as members of one group, each with whole partitions. */
export class ConsumerGroup {
  readonly queues: readonly TopicQueue[];
  /** The pods that have joined. */
  members: number;
  /** When each pod that is still starting will join, soonest first. */
  private readonly joining: number[] = [];
  private readonly backlogs: Float64Array;
  private pausedUntil = 0;
  private now = 0;

  constructor(
    topics: readonly TopicLoad[],
    private readonly consumer: Consumer,
    members: number,
  ) {
    this.queues = topics.map((topic) => new TopicQueue(topic));
    this.backlogs = new Float64Array(topics.reduce((partitions, { shares }) => partitions + shares.length, 0));
    this.members = members;
    this.assign();
  }

  get replicas(): number {
    return this.members + this.joining.length;
  }

  /** Up to this time, production and consumption go on at today's rates. */
  get nextChange(): number {
    let next = Math.min(this.nextJoin, this.pausedUntil > this.now ? this.pausedUntil : Infinity);
    for (const { arrivals } of this.queues) next = Math.min(next, arrivals.nextChange);
    return next;
  }

  /** Like a ReplicaSet, it removes pods that are still starting first. */
  scale(replicas: number): void {
    while (this.replicas < replicas) this.joining.push(this.now + this.consumer.coldStart);
    this.joining.length = Math.max(0, replicas - this.members);
    if (replicas < this.members) this.rebalance(replicas);
  }

  /** Moves on to `now`, which is no later than `nextChange`. Returns how long the oldest unfinished message has waited. */
  advance(now: number): number {
    const working = this.members > 0 && this.pausedUntil <= this.now;
    const budget = working ? (now - this.now) * messagesPerSecond(this.consumer) : 0;
    this.now = now;
    const owners = Math.min(Math.max(this.members, 1), this.backlogs.length);
    for (let owner = 0; owner < owners; owner++) this.backlogs[owner] = 0;
    for (const queue of this.queues) queue.produce(now, this.backlogs);
    let wait = 0;
    for (const queue of this.queues) wait = Math.max(wait, queue.consume(now, this.backlogs, budget));

    if (this.nextJoin <= now) {
      const joined = this.joining.filter((at) => at <= now).length;
      this.rebalance(this.members + this.joining.splice(0, joined).length);
    }
    return wait;
  }

  commit(): void {
    for (const queue of this.queues) queue.commit();
  }

  private get nextJoin(): number {
    return this.joining.length > 0 ? (this.joining[0] ?? 0) : Infinity;
  }

  private rebalance(members: number): void {
    // The cold start already covers joining an empty group.
    this.pausedUntil = this.now + (this.members > 0 ? this.consumer.rebalancePause : 0);
    this.members = members;
    this.assign();
  }

  private assign(): void {
    const members = Math.max(this.members, 1);
    let dealt = 0;
    for (const { owners } of this.queues) {
      const { length } = owners;
      const each = Math.floor(length / members);
      const inLongerRanges = (length % members) * (each + 1);
      for (let partition = 0; partition < length; partition++) {
        if (this.consumer.assignor === 'even') owners[partition] = dealt++ % members;
        else if (partition < inLongerRanges) owners[partition] = Math.floor(partition / (each + 1));
        else owners[partition] = (length % members) + Math.floor((partition - inLongerRanges) / each);
      }
    }
  }
}
