import { setTimeout as sleep } from 'node:timers/promises';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import type { Address } from '../../../core/address.ts';
import { append } from '../../../core/lists.ts';
import type { KafkaClient } from '../client.ts';
import { refusal } from '../failure.ts';
import { errorCode, listOffsets } from '../protocol.ts';
import type { Call } from '../wire.ts';
import { readBatches, type RecordSink } from './batches.ts';
import { Bytes } from './bytes.ts';

export interface LogOptions {
  readonly topic: string;
  readonly from: 'start' | 'end';
  /** How long a broker may hold a fetch while nothing is new. */
  readonly waitMs: number;
  /** Called when a partition is first read, and again when the place in it was lost. */
  readonly open: (partition: number) => RecordSink;
}

interface Cursor {
  position: number;
  readonly sink: RecordSink;
  caughtUpAt: number;
}

interface Fetched {
  readonly partition: number;
  readonly code: number;
  readonly highWatermark: number;
  readonly records: Buffer;
}

const offsetOutOfRange = 1;
const maxFetchBytes = 8 * 2 ** 20;
const maxPartitionBytes = 2 * 2 ** 20;
const lookAgainMs = 30_000;
const retryMs = 500;

function readFetched(payload: Buffer): Fetched[] {
  const bytes = new Bytes(payload);
  const fetched: Fetched[] = [];
  bytes.skip(4); // throttle time
  const code = bytes.int16();
  if (code !== errorCode.none) return [{ partition: -1, code, highWatermark: 0, records: Buffer.alloc(0) }];
  bytes.skip(4); // session
  for (let topics = bytes.int32(); topics > 0; topics--) {
    bytes.text();
    for (let partitions = bytes.int32(); partitions > 0; partitions--) {
      const head = { partition: bytes.int32(), code: bytes.int16(), highWatermark: bytes.int64() };
      bytes.skip(16); // last stable and start offsets
      bytes.skip(16 * Math.max(0, bytes.int32())); // aborted transactions
      fetched.push({ ...head, records: bytes.slice(Math.max(0, bytes.int32())) });
    }
  }
  return fetched;
}

/** Version 10 is the first with zstd. Uncommitted records are read too: one open transaction must not hold up every other group. */
function fetch(topic: string, cursors: readonly (readonly [number, Cursor])[], waitMs: number): Call<Fetched[]> {
  const [ordinaryClient, minBytes, readUncommitted, noSession, noEpoch] = [-1, 64 * 1024, 0, 0, -1];
  const encode = (): Encoder => {
    const encoder = new Encoder().writeInt32(ordinaryClient).writeInt32(waitMs).writeInt32(minBytes).writeInt32(maxFetchBytes);
    encoder
      .writeInt8(readUncommitted)
      .writeInt32(noSession)
      .writeInt32(noEpoch)
      .writeInt32(1)
      .writeString(topic)
      .writeInt32(cursors.length);
    for (const [partition, { position }] of cursors) {
      encoder.writeInt32(partition).writeInt32(noEpoch).writeInt64(position).writeInt64(-1).writeInt32(maxPartitionBytes);
    }
    return encoder.writeInt32(0);
  };
  return { request: { apiKey: 1, apiVersion: 10, encode }, response: { decode: readFetched } };
}

/** Follows a topic's partitions through any failure, with no group and no commits. It closes the client, which must be its own. */
export class LogReader {
  state: 'starting' | 'open' | 'forbidden' | 'missing' = 'starting';
  /** The last thing that went wrong, until a fetch succeeds. */
  trouble: string | undefined;
  partitions: number | undefined;
  private wanted: ReadonlySet<number> | 'all' = new Set();
  private leaders = new Map<number, number[]>();
  private readonly cursors = new Map<number, Cursor>();
  private readonly following = new Set<number>();
  private lookAt = 0;
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: KafkaClient,
    private readonly options: LogOptions,
  ) {
    void this.supervise();
  }

  assign(partitions: ReadonlySet<number> | 'all'): void {
    this.wanted = partitions;
    for (const partition of this.cursors.keys()) if (!this.wants(partition)) this.cursors.delete(partition);
    this.lookAt = 0;
  }

  /** When, by `performance.now()`, everything in the partition had last been read. */
  caughtUpAt(partition: number): number {
    return this.cursors.get(partition)?.caughtUpAt ?? -Infinity;
  }

  /** Every partition of the topic has been read to its end at least once. */
  get hasCaughtUp(): boolean {
    return this.cursors.size === this.partitions && [...this.cursors.values()].every(({ caughtUpAt }) => caughtUpAt > -Infinity);
  }

  stop(): void {
    this.stopping.abort();
    this.client.close();
  }

  private wants(partition: number): boolean {
    return this.wanted === 'all' || this.wanted.has(partition);
  }

  private pause(ms: number): Promise<unknown> {
    return sleep(ms, undefined, { signal: this.stopping.signal }).catch(() => undefined);
  }

  private async supervise(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      if (performance.now() >= this.lookAt) {
        this.lookAt = performance.now() + lookAgainMs;
        await this.findLeaders().catch((error: unknown) => this.fail((error as Error).message));
      }
      await this.pause(50);
    }
  }

  private fail(reason: string): void {
    this.trouble = reason;
    this.lookAt = Math.min(this.lookAt, performance.now() + retryMs);
  }

  private refused(code: number): void {
    if (code === errorCode.topicDenied) this.state = 'forbidden';
    else this.fail(refusal(code, 'topic').reason);
  }

  private async findLeaders(): Promise<void> {
    const [topic] = (await this.client.metadata([this.options.topic])).topicMetadata;
    if (!topic) return this.refused(errorCode.unknownTopic);
    if (topic.topicErrorCode === errorCode.unknownTopic && this.state !== 'open') this.state = 'missing';
    if (topic.topicErrorCode !== errorCode.none) return this.refused(topic.topicErrorCode);
    this.partitions = topic.partitionMetadata.length;
    this.leaders = new Map();
    for (const { partitionId, leader } of topic.partitionMetadata) {
      if (!this.client.brokers.has(leader)) this.fail('A partition has no leader.');
      else append(this.leaders, leader, partitionId);
    }
    for (const leader of this.leaders.keys()) if (!this.following.has(leader)) void this.follow(leader);
  }

  private async follow(leader: number): Promise<void> {
    this.following.add(leader);
    try {
      for (let turn = 0; !this.stopping.signal.aborted; turn++) {
        const address = this.client.brokers.get(leader);
        const led = this.leaders.get(leader)?.filter((partition) => this.wants(partition)) ?? [];
        if (!address || led.length === 0) break;
        // A full response leaves out the partitions that are named last.
        led.push(...led.splice(0, turn % led.length));
        const code = await this.step(address, led);
        if (code === errorCode.none) continue;
        this.refused(code);
        if (code === errorCode.topicDenied) break;
        await this.pause(retryMs / 5);
      }
    } catch (error) {
      this.fail((error as Error).message);
    }
    this.following.delete(leader);
  }

  /** Returns the error code of a partition that failed. */
  private async step(address: Address, partitions: readonly number[]): Promise<number> {
    const { topic, waitMs } = this.options;
    let failure = await this.place(
      address,
      partitions.filter((partition) => !this.cursors.has(partition)),
    );
    const asked = new Map(partitions.flatMap((partition) => this.entry(partition)));
    const from = new Map([...asked].map(([partition, { position }]) => [partition, position]));
    const startedAt = performance.now();
    const anyNew = [...asked.values()].some(({ caughtUpAt }) => caughtUpAt === -Infinity);
    for (const { partition, code, highWatermark, records } of await this.client.send(
      address,
      fetch(topic, [...asked], anyNew ? 0 : waitMs),
    )) {
      const cursor = this.cursors.get(partition);
      if (code === offsetOutOfRange) this.cursors.delete(partition);
      if (code !== errorCode.none) failure = code;
      // While leadership moves, the old leader and the new may both answer.
      if (code !== errorCode.none || !cursor || cursor !== asked.get(partition) || cursor.position !== from.get(partition)) continue;
      cursor.position = readBatches(records, cursor.position, cursor.sink);
      if (cursor.position >= highWatermark) cursor.caughtUpAt = startedAt;
      this.state = 'open';
    }
    if (failure === errorCode.none) this.trouble = undefined;
    return failure;
  }

  private entry(partition: number): [number, Cursor][] {
    const cursor = this.cursors.get(partition);
    return cursor ? [[partition, cursor]] : [];
  }

  private async place(address: Address, partitions: readonly number[]): Promise<number> {
    let failure: number = errorCode.none;
    if (partitions.length === 0) return failure;
    const { topic, from, open } = this.options;
    const { responses } = await this.client.send(address, listOffsets(from, new Map([[topic, partitions]])));
    for (const { partition, offset, errorCode: code } of responses.flatMap((response) => response.partitions)) {
      if (code !== errorCode.none) failure = code;
      else if (this.wants(partition))
        this.cursors.set(partition, { position: Number(offset), sink: open(partition), caughtUpAt: -Infinity });
    }
    return failure;
  }
}
