import Encoder from 'kafkajs/src/protocol/encoder.js';
import { KafkaClient } from '../../facts/kafka/client.ts';
import { Bytes } from '../../facts/kafka/log/bytes.ts';
import type { LabKafka } from '../../test/lab/kafka.ts';

export const partitionsPerTopic = 20;
export const topics = Array.from({ length: 50 }, (_, index) => `events.stream-${index}.v1`);
const pipelined = 500;

/** One real OffsetCommit from each of `groups` groups, for the first `partitions` partitions of its topic. */
export async function commitRound(kafka: LabKafka, groups: number, partitions: number, offset: number): Promise<void> {
  const client = new KafkaClient(kafka.target(), { timeoutMs: 120_000 });
  const commit = async (group: number): Promise<void> => {
    const encode = (): Encoder => {
      const encoder = new Encoder()
        .writeString(`team-${group % 70}.consumer-${group}`)
        .writeInt32(-1)
        .writeString('')
        .writeInt64(-1);
      encoder
        .writeInt32(1)
        .writeString(topics[group % topics.length] ?? '')
        .writeInt32(partitions);
      for (let partition = 0; partition < partitions; partition++) encoder.writeInt32(partition).writeInt64(offset).writeString('');
      return encoder;
    };
    const response = { decode: (payload: Buffer) => payload.readInt16BE(payload.length - 2) };
    const code = await client.send(
      { host: '127.0.0.1', port: kafka.nodes[0]?.port() ?? 0 },
      { request: { apiKey: 8, apiVersion: 2, encode }, response },
    );
    if (code !== 0) throw new Error(`Kafka refused a commit with error ${code}.`);
  };
  for (let from = 0; from < groups; from += pipelined) {
    await Promise.all(Array.from({ length: Math.min(pipelined, groups - from) }, (_, index) => commit(from + index)));
  }
  client.close();
}

const apiKeys = { listOffsets: 2, metadata: 3 };
/** The frame's length, the correlation id and the throttle time. */
const headerBytes = 12;

/**
 * For a proxy: adds topics to Kafka's list of all, and gives every topic but Kafka's own end offsets that rise with the clock.
 * One broker cannot hold 100,000 real partitions.
 */
export function withSimulatedTopics(count: number): (apiKey: number, frame: Buffer) => Buffer | undefined {
  const added = new Encoder();
  for (let index = 0; index < count; index++) {
    added.writeInt16(0).writeString(`simulated.stream-${index}.v1`).writeBoolean(false).writeInt32(partitionsPerTopic);
    // No error; led by node 1, which is also the one replica and the one in sync.
    for (let partition = 0; partition < partitionsPerTopic; partition++) {
      added.writeInt16(0).writeInt32(partition).writeInt32(1).writeInt32(1).writeInt32(1).writeInt32(1).writeInt32(1);
    }
  }
  return (apiKey, frame) => {
    const bytes = new Bytes(frame, headerBytes);
    if (apiKey === apiKeys.listOffsets) raiseOffsets(bytes);
    if (apiKey !== apiKeys.metadata) return undefined;
    const skipText = (): number => bytes.skip(Math.max(0, bytes.int16()));
    for (let brokers = bytes.int32(); brokers > 0; brokers--) {
      bytes.skip(4); // id
      skipText(); // host
      bytes.skip(4); // port
      skipText(); // rack
    }
    skipText(); // cluster id
    bytes.skip(4); // controller
    const listed = bytes.int32();
    if (listed < topics.length) return undefined;
    frame.writeInt32BE(listed + count, bytes.at - 4);
    frame.writeInt32BE(frame.length - 4 + added.buffer.length);
    return Buffer.concat([frame, added.buffer]);
  };
}

function raiseOffsets(bytes: Bytes): void {
  for (let left = bytes.int32(); left > 0; left--) {
    const internal = bytes.text().startsWith('__');
    for (let partitions = bytes.int32(); partitions > 0; partitions--) {
      const at = bytes.skip(22);
      if (internal) continue;
      bytes.buffer.writeInt16BE(0, at + 4);
      bytes.buffer.writeBigInt64BE(BigInt(Date.now()), at + 14);
    }
  }
}
