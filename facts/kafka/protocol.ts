// Requests about the cluster and its topics, in versions that every Kafka from 1.0 to 4.x speaks.
import Encoder from 'kafkajs/src/protocol/encoder.js';
import apiVersionsRequest from 'kafkajs/src/protocol/requests/apiVersions/v0/request.js';
import apiVersionsResponse from 'kafkajs/src/protocol/requests/apiVersions/v0/response.js';
import listOffsetsResponse from 'kafkajs/src/protocol/requests/listOffsets/v2/response.js';
import metadataResponse from 'kafkajs/src/protocol/requests/metadata/v4/response.js';
import type { Address } from '../../core/address.ts';
import type { Call } from './wire.ts';

export const errorCode = {
  none: 0,
  unknownTopic: 3,
  invalidTopic: 17,
  topicDenied: 29,
  groupDenied: 30,
  unsupportedMechanism: 33,
  illegalSaslState: 34,
  unsupportedVersion: 35,
  groupNotFound: 69,
} as const;

export interface ApiVersions {
  readonly apiVersions: readonly { readonly apiKey: number; readonly minVersion: number; readonly maxVersion: number }[];
}

export const apiVersions: Call<ApiVersions> = { request: apiVersionsRequest(), response: apiVersionsResponse };

export interface TopicMetadata {
  readonly topic: string;
  readonly topicErrorCode: number;
  readonly isInternal: boolean;
  /** `leader` is a node id, or -1. */
  readonly partitionMetadata: readonly {
    readonly partitionId: number;
    readonly leader: number;
    readonly replicas: readonly number[];
    readonly isr: readonly number[];
  }[];
}

export interface Metadata {
  readonly brokers: readonly (Address & { readonly nodeId: number })[];
  readonly controllerId: number;
  readonly topicMetadata: readonly TopicMetadata[];
}

/** Never creates a topic. `all` omits the topics that we may not see, so it proves no absence. */
export function metadata(topics: readonly string[] | 'all'): Call<Metadata> {
  // kafkajs's encoder turns "no topics" into "all topics".
  const encode = (): Encoder =>
    (topics === 'all' ? new Encoder().writeInt32(-1) : new Encoder().writeArray(topics, 'string')).writeBoolean(false);
  return { request: { apiKey: 3, apiVersion: 4, encode }, response: metadataResponse };
}

export interface TopicOffsets {
  readonly topic: string;
  readonly partitions: readonly { readonly partition: number; readonly errorCode: number; readonly offset: string | bigint }[];
}

const ordinaryClient = -1;
const readUncommitted = 0;
const timestamps = { start: -2, end: -1 };

/** `end` is the high watermark, as KEDA reads it, even under an open transaction. */
export function listOffsets(
  which: 'start' | 'end',
  partitionsByTopic: ReadonlyMap<string, readonly number[]>,
): Call<{ readonly responses: readonly TopicOffsets[] }> {
  // kafkajs's encoder allocates a buffer for each partition.
  const encode = (): Encoder => {
    const encoder = new Encoder().writeInt32(ordinaryClient).writeInt8(readUncommitted).writeInt32(partitionsByTopic.size);
    for (const [topic, partitions] of partitionsByTopic) {
      encoder.writeString(topic).writeInt32(partitions.length);
      for (const partition of partitions) encoder.writeInt32(partition).writeInt32(-1).writeInt32(timestamps[which]);
    }
    return encoder;
  };
  return { request: { apiKey: 2, apiVersion: 2, encode }, response: listOffsetsResponse };
}
