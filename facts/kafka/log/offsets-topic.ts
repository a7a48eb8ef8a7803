import { append } from '../../../core/lists.ts';
import type { Batch, RecordSink } from './batches.ts';
import type { Bytes } from './bytes.ts';

export const offsetsTopic = '__consumer_offsets';

export interface OffsetEvents {
  /** `position` is the record's own offset in the log. */
  commit(group: string, topic: string, partition: number, offset: number, time: number, position: number): void;
  /** The commit expired or was deleted. */
  tombstone(group: string, topic: string, partition: number): void;
  /** Its members or their partitions changed, or it is gone. */
  groupChanged(group: string): void;
}

export type Tally = Record<'commit' | 'tombstone' | 'aborted' | 'marker' | 'group' | 'share_group' | 'unknown' | 'corrupt', number>;

export function newTally(): Tally {
  return { commit: 0, tombstone: 0, aborted: 0, marker: 0, group: 0, share_group: 0, unknown: 0, corrupt: 0 };
}

type HeldCommit = Parameters<OffsetEvents['commit']>;

const newestCommitValue = 4;
const markerType = { abort: 0, commit: 1 };
/** The commits of open transactions that one partition may hold. */
const maxHeld = 200_000;

/** Classic (2), KIP-848 (3-8, 16) and streams (17-23) groups. Each such key starts with the group's name. */
const isGroupKey = (type: number): boolean => (type >= 2 && type <= 8) || (type >= 16 && type <= 23);
const isShareGroupKey = (type: number): boolean => type >= 9 && type <= 15;

/** Kafka's choice of a group's partition, and with it of its coordinator: from Java's hash of the name. */
export function partitionOf(name: string, partitions: number): number {
  let hash = 0;
  for (let index = 0; index < name.length; index++) hash = (Math.imul(hash, 31) + name.charCodeAt(index)) | 0;
  return hash === -(2 ** 31) ? 0 : Math.abs(hash) % partitions;
}

/** Remembers the last name read, since records come in runs and a comparison costs less than a new string. */
class Name {
  private text = '';

  read(key: Bytes): string {
    const length = key.int16();
    const at = key.skip(length);
    const { text } = this;
    let same = text.length === length;
    for (let index = length - 1; same && index >= 0; index--)
      same = text.charCodeAt(index) === key.buffer[at + index] && text.charCodeAt(index) < 0x80;
    return same ? text : (this.text = key.buffer.toString('utf8', at, at + length));
  }
}

/** Decodes one partition of __consumer_offsets. A transaction's commits are held until its marker, and dropped if that is an abort. */
export class OffsetsDecoder implements RecordSink {
  private readonly held = new Map<number, HeldCommit[]>();
  private heldCount = 0;
  private readonly group = new Name();
  private readonly topic = new Name();

  constructor(
    private readonly events: OffsetEvents,
    private readonly tally: Tally,
  ) {}

  corrupt(): void {
    this.tally.corrupt++;
  }

  record(key: Bytes | undefined, value: Bytes | undefined, position: number, batch: Batch): void {
    if (!key) return this.corrupt();
    const type = key.int16();
    // A marker's key starts with a version of 0, and would pass for a commit's.
    if (batch.control) return this.endTransaction(batch.producerId, key.int16());
    if (type === 0 || type === 1) return this.readCommit(key, value, position, batch);
    if (isGroupKey(type)) this.events.groupChanged(this.group.read(key));
    this.tally[isGroupKey(type) ? 'group' : isShareGroupKey(type) ? 'share_group' : 'unknown']++;
  }

  private readCommit(key: Bytes, value: Bytes | undefined, position: number, batch: Batch): void {
    const group = this.group.read(key);
    const topic = this.topic.read(key);
    const partition = key.int32();
    if (partition < 0 || key.at !== key.end) return this.corrupt();
    if (!value) {
      this.tally.tombstone++;
      return this.events.tombstone(group, topic, partition);
    }
    const version = value.int16();
    if (version < 0 || version > newestCommitValue) {
      this.tally.unknown++;
      return;
    }
    const offset = value.int64();
    if (version >= 3) value.skip(4); // leader epoch
    value.skip(Math.max(0, version >= 4 ? value.unsignedVarint() - 1 : value.int16())); // metadata
    const time = value.int64();
    if (batch.transactional) return this.hold(batch.producerId, [group, topic, partition, offset, time, position]);
    this.tally.commit++;
    this.events.commit(group, topic, partition, offset, time, position);
  }

  private hold(producerId: number, commit: HeldCommit): void {
    // The oldest transaction makes room; its groups are then asked for their commits.
    for (const [oldest, commits] of this.heldCount < maxHeld ? [] : this.held) {
      for (const [group] of commits) this.events.groupChanged(group);
      this.tally.unknown += this.release(oldest).length;
      break;
    }
    append(this.held, producerId, commit);
    this.heldCount++;
  }

  private release(producerId: number): HeldCommit[] {
    const commits = this.held.get(producerId) ?? [];
    this.held.delete(producerId);
    this.heldCount -= commits.length;
    return commits;
  }

  private endTransaction(producerId: number, type: number): void {
    if (type !== markerType.abort && type !== markerType.commit) {
      this.tally.unknown++;
      return;
    }
    const commits = this.release(producerId);
    this.tally.marker++;
    this.tally[type === markerType.commit ? 'commit' : 'aborted'] += commits.length;
    if (type === markerType.commit) for (const commit of commits) this.events.commit(...commit);
  }
}
