import { setTimeout as sleep } from 'node:timers/promises';
import type { Moment } from '../../core/observe/group-observer.ts';
import type { KafkaClient } from '../../facts/kafka/client.ts';
import type { Share } from '../../facts/kafka/log/membership.ts';
import { newTally, OffsetsDecoder, offsetsTopic, partitionOf, type OffsetEvents } from '../../facts/kafka/log/offsets-topic.ts';
import { LogReader } from '../../facts/kafka/log/reader.ts';

/** Kafka's default, for sharing out groups where the topic is hidden. */
const assumedPartitions = 50;
/** A stream that has not reached the end of the log for longer than this, and than an interval, is not current. */
const leastPatienceMs = 5000;

/**
 * The commits of this replica's groups, as they happen. It starts at the end of the log: a replay would show old lag as new,
 * and the coordinators know all that came before.
 */
export class CommitStream {
  readonly tally = newTally();
  /** Rises whenever commits may have been missed. */
  openings = 0;
  private readonly reader: LogReader;
  private share: Share | 'all' = { count: 1, partitions: [] };
  private owned = new Set<number>();

  constructor(
    client: KafkaClient,
    events: OffsetEvents,
    private readonly intervalMs: number,
  ) {
    const open = (): OffsetsDecoder => {
      this.openings++;
      return new OffsetsDecoder(events, this.tally);
    };
    this.reader = new LogReader(client, { topic: offsetsTopic, from: 'end', waitMs: Math.min(500, intervalMs >> 1), open });
  }

  get partitions(): number {
    return this.reader.partitions ?? assumedPartitions;
  }

  /** Why groups are polled instead. */
  get pollingBecause(): string | undefined {
    const { state } = this.reader;
    if (state !== 'forbidden' && state !== 'missing') return undefined;
    const cause =
      state === 'forbidden' ? `This Kafka user may not read ${offsetsTopic}` : `${offsetsTopic} is hidden or does not exist yet`;
    return `${cause}, so offsets are polled. Commits within one interval cannot be told apart.`;
  }

  get trouble(): string | undefined {
    return this.pollingBecause ?? (this.reader.trouble && `${offsetsTopic} cannot be read. ${this.reader.trouble}`);
  }

  assign(share: Share | 'all'): void {
    this.share = share;
    this.owned = new Set(share === 'all' ? [] : share.partitions);
    this.openings++;
    this.reader.assign(share === 'all' ? share : this.owned);
  }

  owns(group: string): boolean {
    return this.share === 'all' || this.owned.has(partitionOf(group, this.share.count));
  }

  source(group: string): Moment['source'] {
    if (this.pollingBecause) return 'poll';
    const behindMs = performance.now() - this.reader.caughtUpAt(partitionOf(group, this.partitions));
    return behindMs <= Math.max(this.intervalMs, leastPatienceMs) ? 'stream' : 'none';
  }

  /** Waits, for a while at most, until it is known where commits will come from. */
  async started(): Promise<void> {
    const starting = (): boolean => this.share === 'all' && !this.trouble && !this.reader.hasCaughtUp;
    for (let waitedMs = 0; waitedMs < 5000 && starting(); waitedMs += 20) await sleep(20);
  }

  stop(): void {
    this.reader.stop();
  }
}
