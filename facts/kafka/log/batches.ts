import crc32c from 'kafkajs/src/protocol/recordBatch/crc32C/crc32C.js';
import { Bytes } from './bytes.ts';
import { decompress } from './compression.ts';

export interface Batch {
  readonly producerId: number;
  readonly transactional: boolean;
  /** Its one record is a transaction's marker. */
  readonly control: boolean;
}

export interface RecordSink {
  /** The key and value are lent for this call only. It may throw to have the record counted as corrupt. */
  record(key: Bytes | undefined, value: Bytes | undefined, position: number, batch: Batch): void;
  /** A record, or what was left of a batch, was skipped. */
  corrupt(): void;
}

/** The base offset and the length. */
const prefixBytes = 12;
const currentFormat = 2;
const attribute = { codec: 0x07, transactional: 0x10, control: 0x20 };
const [recordView, keyView, valueView] = [0, 0, 0].map(() => new Bytes(Buffer.alloc(0))) as [Bytes, Bytes, Bytes];

function nullable(record: Bytes, view: Bytes): Bytes | undefined {
  const length = record.varint();
  return length === -1 ? undefined : record.lend(length, view);
}

function readRecords(records: Bytes, count: number, base: number, from: number, batch: Batch, sink: RecordSink): void {
  for (let left = count; left > 0; left--) {
    const record = records.lend(records.varint(), recordView);
    try {
      record.skip(1); // attributes
      record.unsignedVarint(); // time
      const position = base + record.varint();
      if (position >= from) sink.record(nullable(record, keyView), nullable(record, valueView), position, batch);
    } catch {
      sink.corrupt();
    }
  }
}

/** Returns the offset after the batch. It comes from the header, since compaction may have removed the last records, or all. */
function readBatch(bytes: Bytes, base: number, from: number, sink: RecordSink): number {
  let next = base + 1;
  try {
    bytes.skip(4); // leader epoch
    const intact = bytes.int8() === currentFormat && bytes.int32() >>> 0 === crc32c(bytes.buffer.subarray(bytes.at, bytes.end));
    if (!intact) throw new RangeError('The checksum does not match.');
    const attributes = bytes.int16();
    next += Math.max(0, bytes.int32());
    bytes.skip(16); // first and last time
    const producerId = bytes.int64();
    bytes.skip(6); // producer epoch and sequence
    const count = bytes.int32();
    const codec = attributes & attribute.codec;
    const records = codec === 0 || count === 0 ? bytes : new Bytes(decompress(codec, bytes.slice(bytes.end - bytes.at)));
    const batch = {
      producerId,
      transactional: (attributes & attribute.transactional) !== 0,
      control: (attributes & attribute.control) !== 0,
    };
    readRecords(records, count, base, from, batch, sink);
  } catch {
    sink.corrupt();
  }
  return next;
}

/** Gives the sink each record at or after `from`, and returns the offset to fetch next. It never throws. A fetch may end in part of a batch. */
export function readBatches(data: Buffer, from: number, sink: RecordSink): number {
  const bytes = new Bytes(data);
  const batch = new Bytes(data);
  let next = from;
  while (bytes.end - bytes.at >= prefixBytes) {
    const base = bytes.int64();
    const length = bytes.int32();
    const cut = length > bytes.end - bytes.at;
    if (cut && bytes.at > prefixBytes) break;
    if (cut || length <= 0) {
      sink.corrupt();
      return next + 1;
    }
    // Stepping on by one gets past a broken batch whose own extent cannot be trusted.
    next = Math.max(readBatch(bytes.lend(length, batch), base, from, sink), next, from + 1);
  }
  return next;
}
