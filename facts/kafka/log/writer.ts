import createTopicsRequest from 'kafkajs/src/protocol/requests/createTopics/v2/request.js';
import createTopicsResponse from 'kafkajs/src/protocol/requests/createTopics/v2/response.js';
import produceRequest from 'kafkajs/src/protocol/requests/produce/v3/request.js';
import produceResponse from 'kafkajs/src/protocol/requests/produce/v3/response.js';
import type { KafkaClient } from '../client.ts';
import { refusal } from '../failure.ts';
import { errorCode, type TopicMetadata, type TopicOffsets } from '../protocol.ts';
import { partitionOf } from './offsets-topic.ts';

export interface Message {
  readonly key: string;
  /** Null deletes the key. */
  readonly value: string | null;
}

const topicExists = 36;
const brokerDefault = -1;
const allReplicas = -1;
const gzip = 1;
const timeout = 10_000;
/** Before compression; brokers take 1 MiB by default. */
const batchBytes = 512 * 1024;

/** Writes to a compacted topic, and creates it when it is missing. */
export class LogWriter {
  constructor(
    private readonly client: KafkaClient,
    private readonly topic: string,
  ) {}

  /** Rejects unless every message was stored. Some may have been. */
  async write(messages: Iterable<Message>): Promise<void> {
    const { partitionMetadata } = await this.describe();
    const batches = partitionMetadata
      .toSorted((a, b) => a.partitionId - b.partitionId)
      .map((place) => ({ ...place, messages: [] as Message[], bytes: 0 }));
    let failure: unknown;
    // One partition without a leader, or one message that is too large, must not hold back the rest.
    const flush = async (batch: (typeof batches)[number]): Promise<void> => {
      batch.bytes = 0;
      await this.send(batch.leader, batch.partitionId, batch.messages.splice(0)).catch((error: unknown) => (failure ??= error));
    };
    for (const message of messages) {
      const batch = batches[partitionOf(message.key, batches.length)] as (typeof batches)[number];
      const bytes = message.key.length + (message.value?.length ?? 0);
      if (batch.bytes + bytes > batchBytes) await flush(batch);
      batch.messages.push(message);
      batch.bytes += bytes;
    }
    await Promise.all(batches.map(flush));
    if (failure instanceof Error) throw failure;
  }

  async describe(): Promise<TopicMetadata> {
    const { topicMetadata, controllerId } = await this.client.metadata([this.topic]);
    const [topic] = topicMetadata;
    if (topic?.topicErrorCode === errorCode.none && topic.partitionMetadata.length > 0) return topic;
    if (topic?.topicErrorCode === errorCode.unknownTopic) await this.create(controllerId);
    throw this.refused(topic?.topicErrorCode ?? errorCode.unknownTopic, 'Describe');
  }

  private async create(controllerId: number): Promise<void> {
    const address = this.client.brokers.get(controllerId);
    if (!address) return;
    // Kafka never compacts the newest segment, and a new replica reads the whole topic.
    const configEntries = [
      { name: 'cleanup.policy', value: 'compact' },
      { name: 'segment.ms', value: '600000' },
    ];
    const topics = [{ topic: this.topic, numPartitions: brokerDefault, replicationFactor: brokerDefault, configEntries }];
    // Version 4 has the layout of 2, and lets the broker choose the counts.
    const request = { ...createTopicsRequest({ topics, timeout }), apiVersion: 4 };
    const { topicErrors } = await this.client.send<{ topicErrors: { errorCode: number }[] }>(address, {
      request,
      response: createTopicsResponse,
    });
    const code = topicErrors[0]?.errorCode ?? errorCode.none;
    if (code !== errorCode.none && code !== topicExists) throw this.refused(code, 'Create');
  }

  private async send(leader: number, partition: number, messages: readonly Message[]): Promise<void> {
    if (messages.length === 0) return;
    const address = this.client.brokers.get(leader);
    if (!address) throw new Error(`Partition ${partition} of ${this.topic} has no leader.`);
    const topicData = [{ topic: this.topic, partitions: [{ partition, messages }] }];
    const request = produceRequest({ acks: allReplicas, timeout, compression: gzip, topicData });
    const { topics } = await this.client.send<{ topics: TopicOffsets[] }>(address, { request, response: produceResponse });
    const code = topics[0]?.partitions[0]?.errorCode ?? errorCode.unknownTopic;
    if (code !== errorCode.none) throw this.refused(code, 'Write');
  }

  private refused(code: number, operation: string): Error {
    return new Error(
      code === errorCode.topicDenied ? `This Kafka user needs ${operation} on ${this.topic}.` : refusal(code, 'topic').reason,
    );
  }
}
