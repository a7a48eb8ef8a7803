import { Arrivals, type Traffic } from './traffic.ts';

export interface TopicLoad {
  readonly name: string;
  readonly traffic: Traffic;
  /** The part of `traffic` that each partition receives. */
  readonly shares: readonly number[];
}

/** One topic's offsets. Messages arrive whole and leave each partition in order; `done` includes part of the message in hand. */
export class TopicQueue {
  readonly arrivals: Arrivals;
  readonly end: Float64Array;
  readonly done: Float64Array;
  readonly committed: Float64Array;
  /** The consumer of each partition. */
  readonly owners: Int32Array;
  private readonly shares: Float64Array;
  /** A head start of under one message, so that a trickle goes round the partitions and does not reach all at once. */
  private readonly leads: Float64Array;

  constructor({ traffic, shares }: TopicLoad) {
    const { length } = shares;
    this.arrivals = new Arrivals(traffic);
    this.end = new Float64Array(length);
    this.done = new Float64Array(length);
    this.committed = new Float64Array(length);
    this.owners = new Int32Array(length);
    this.shares = Float64Array.from(shares);
    this.leads = this.shares.map((_, partition) => (partition + 0.5) / length);
  }

  /** Produces up to `now`, and adds what each consumer has left to do to `backlogs`. */
  produce(now: number, backlogs: Float64Array): void {
    const { end, done, owners, shares, leads } = this;
    const count = this.arrivals.countAt(now);
    for (let partition = 0; partition < end.length; partition++) {
      const offset = Math.floor(count * (shares[partition] ?? 0) + (leads[partition] ?? 0));
      const owner = owners[partition] ?? 0;
      end[partition] = offset;
      backlogs[owner] = (backlogs[owner] ?? 0) + offset - (done[partition] ?? 0);
    }
  }

  /**
   * Each consumer works off `budget` messages, spread over its partitions in proportion to their backlogs.
   * Returns how long the oldest unfinished message has waited.
   */
  consume(now: number, backlogs: Float64Array, budget: number): number {
    const { end, done, owners, shares, leads } = this;
    let oldest = Infinity;
    for (let partition = 0; partition < end.length; partition++) {
      const backlog = backlogs[owners[partition] ?? 0] ?? 0;
      const last = end[partition] ?? 0;
      if (backlog <= budget) {
        done[partition] = last;
        continue;
      }
      const before = done[partition] ?? 0;
      const after = before + ((last - before) * budget) / backlog;
      done[partition] = after;
      if (after >= last) continue;
      const position = (Math.floor(after) + 1 - (leads[partition] ?? 0)) / (shares[partition] ?? 1);
      if (position < oldest) oldest = position;
    }
    return oldest === Infinity ? 0 : Math.max(0, now - this.arrivals.timeOf(oldest));
  }

  commit(): void {
    const { done, committed } = this;
    for (let partition = 0; partition < done.length; partition++) committed[partition] = Math.floor(done[partition] ?? 0);
  }

  get unprocessed(): number {
    return this.end.reduce((sum, end, partition) => sum + end - (this.done[partition] ?? 0), 0);
  }

  get messagesPerSecond(): number {
    return this.arrivals.rate * this.shares.reduce((sum, share) => sum + share, 0);
  }
}
