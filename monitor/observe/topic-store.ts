import { TopicHistory, type Pace } from '../../core/observe/topic-history.ts';
import type { KafkaClient } from '../../facts/kafka/client.ts';
import { readOffsets } from '../../facts/kafka/offsets.ts';
import { errorCode, type Metadata, type TopicMetadata } from '../../facts/kafka/protocol.ts';
import type { Filter } from '../stream/filter.ts';

export interface TrackedTopic {
  layout: TopicMetadata['partitionMetadata'];
  startOffsets?: readonly number[];
  readonly history: TopicHistory;
}

/** Keeps the work of decoding one answer short. */
const partitionsPerRequest = 10_000;

/** Every topic of one cluster, with its end offsets over time. */
export class TopicStore {
  readonly topics = new Map<string, TrackedTopic>();
  brokers: Metadata['brokers'] = [];

  constructor(
    private readonly client: KafkaClient,
    private readonly pace: Pace,
    private readonly filter: Filter,
  ) {}

  /** Rejects when no broker answers. Returns why some topic could not be read. */
  async read(now: number): Promise<string | undefined> {
    const { brokers, topicMetadata } = await this.client.metadata('all');
    this.brokers = brokers;
    const listed = topicMetadata.filter(({ topic }) => this.filter.topic(topic));
    const names = new Set(listed.map(({ topic }) => topic));
    for (const name of this.topics.keys()) if (!names.has(name)) this.topics.delete(name);

    let trouble: string | undefined;
    const readBatch = (batch: readonly TopicMetadata[]): Promise<void> =>
      readOffsets(this.client, batch, (name, { startOffsets, endOffsets, offsetsUnknown }) => {
        const topic = this.topics.get(name);
        trouble ??= offsetsUnknown?.reason;
        if (!topic || !endOffsets) return;
        topic.startOffsets = startOffsets;
        topic.history.add(now, endOffsets);
      });
    const batch: TopicMetadata[] = [];
    let size = 0;
    for (const metadata of listed) {
      const { topic: name, partitionMetadata: layout } = metadata;
      if (metadata.topicErrorCode !== errorCode.none || layout.length === 0) continue;
      const topic = this.topics.get(name) ?? { layout, history: new TopicHistory(this.pace) };
      this.topics.set(name, Object.assign(topic, { layout }));
      batch.push(metadata);
      if ((size += layout.length) < partitionsPerRequest) continue;
      await readBatch(batch.splice(0));
      size = 0;
    }
    await readBatch(batch);
    return trouble;
  }
}
