// Builds records as Kafka stores them, with kafkajs's encoders.
import Encoder from 'kafkajs/src/protocol/encoder.js';
import crc32c from 'kafkajs/src/protocol/recordBatch/crc32C/crc32C.js';
import Record from 'kafkajs/src/protocol/recordBatch/record/v0/index.js';

export function commitRecord({
  group = 'g',
  topic = 't',
  partition = 0,
  offset = 7,
  time = 1000,
  version = 3,
  metadata = '',
  keyVersion = 1,
} = {}) {
  const value = new Encoder().writeInt16(version).writeInt64(offset);
  if (version >= 3) value.writeInt32(-1);
  if (version >= 4) value.writeUVarIntString(metadata);
  else value.writeString(metadata);
  value.writeInt64(time);
  if (version === 1) value.writeInt64(-1);
  // One tagged field, of the size of a topic id.
  if (version >= 4) value.writeUVarInt(1).writeUVarInt(0).writeUVarInt(16).writeBuffer(Buffer.alloc(16, 9));
  return {
    key: new Encoder().writeInt16(keyVersion).writeString(group).writeString(topic).writeInt32(partition).buffer,
    value: value.buffer,
  };
}

export const groupRecord = (type, group = 'g') => ({
  key: new Encoder().writeInt16(type).writeString(group).buffer,
  value: Buffer.from([0, 0]),
});

export const encodeRecords = (records) => Buffer.concat(records.map((record, offsetDelta) => Record({ offsetDelta, ...record }).buffer));

export function batch(
  base,
  records,
  { attributes = 0, producerId = -1, lastDelta = records.length - 1, payload = encodeRecords(records) } = {},
) {
  const body = new Encoder().writeInt16(attributes).writeInt32(lastDelta).writeInt64(0).writeInt64(0).writeInt64(producerId);
  body.writeInt16(0).writeInt32(0).writeInt32(records.length).writeBuffer(payload);
  return new Encoder()
    .writeInt64(base)
    .writeBytes(new Encoder().writeInt32(0).writeInt8(2).writeUInt32(crc32c(body.buffer)).writeEncoder(body).buffer).buffer;
}

export const inTransaction = (base, producerId, records) => batch(base, records, { attributes: 0x10, producerId });

export function marker(base, producerId, ending) {
  return batch(base, [{ key: Buffer.from([0, 0, 0, ending === 'commit' ? 1 : 0]), value: Buffer.alloc(6) }], {
    attributes: 0x30,
    producerId,
  });
}
