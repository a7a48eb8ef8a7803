import type { SchemaObject } from 'ajv';
import { count, fields, flag, listOf, mapOf, name, oneOf, text } from './build.ts';

const offsets = (least: number): SchemaObject => listOf({ type: 'integer', minimum: least });
const topic = fields({ partitions: count(1, 100_000), startOffsets: offsets(0), endOffsets: offsets(0) }, 'partitions');
const group = fields({ state: text, members: count(0), assignor: text, offsets: mapOf(offsets(-1)) });

const cluster = fields(
  {
    name,
    bootstrapServers: listOf(name, 1),
    partial: flag,
    allTopics: flag,
    missingTopics: listOf(text),
    topics: mapOf(topic),
    groups: mapOf(group),
  },
  'bootstrapServers',
);

export const snapshotSchema: SchemaObject = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  description: 'Kafka facts for keda-kafka',
  ...fields({ apiVersion: oneOf('keda-kafka/v1'), kind: oneOf('KafkaSnapshot'), recordedAt: text, clusters: listOf(cluster) }, 'clusters'),
};
