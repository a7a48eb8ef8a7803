import kafkajs, { type Admin, type Kafka, type Producer } from 'kafkajs';
import commitRequest from 'kafkajs/src/protocol/requests/offsetCommit/v2/request.js';
import commitResponse from 'kafkajs/src/protocol/requests/offsetCommit/v2/response.js';
import { KafkaClient } from '../../facts/kafka/client.ts';
import { findCoordinators } from '../../facts/kafka/group-protocol.ts';
import { listOffsets, metadata, type TopicMetadata, type TopicOffsets } from '../../facts/kafka/protocol.ts';
import { waitUntil } from './processes.ts';

export interface OpenTransaction {
  commit(): Promise<void>;
  abort(): Promise<void>;
}

/** Changes what a Kafka holds. Each change is visible on every running broker by the time it resolves. */
export class KafkaAdmin {
  /** For anything that is missing here. Disconnect what you connect: an idle kafkajs connection spins. */
  readonly kafkajs: Kafka;
  private transactions = 0;

  constructor(readonly brokers: readonly string[]) {
    this.kafkajs = new kafkajs.Kafka({
      brokers: [...brokers],
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 30_000,
      requestTimeout: 120_000,
      retry: { initialRetryTime: 50, maxRetryTime: 1000, retries: 30 },
    });
  }

  async withAdmin<T>(work: (admin: Admin) => Promise<T>): Promise<T> {
    const admin = this.kafkajs.admin();
    await admin.connect();
    return work(admin).finally(() => admin.disconnect());
  }

  /** Partition counts by topic, or for each partition the ids of the brokers that hold it. */
  async createTopics(topics: Readonly<Record<string, number | number[][]>>): Promise<void> {
    const configs = Object.entries(topics).map(([topic, layout]) =>
      typeof layout === 'number'
        ? { topic, numPartitions: layout, replicationFactor: 1 }
        : { topic, replicaAssignment: layout.map((replicas, partition) => ({ partition, replicas })) },
    );
    await this.withAdmin((admin) => admin.createTopics({ topics: configs, waitForLeaders: false, timeout: 120_000 }));
    await this.waitForTopics(Object.keys(topics), ({ topicErrorCode }) => topicErrorCode === 0);
  }

  createTopic(topic: string, partitions: number | number[][] = 1): Promise<void> {
    return this.createTopics({ [topic]: partitions });
  }

  async growTopic(topic: string, count: number): Promise<void> {
    await this.withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count }], timeout: 120_000 }));
    await this.waitForTopics([topic], ({ partitionMetadata }) => partitionMetadata.length === count);
  }

  async deleteTopic(topic: string): Promise<void> {
    await this.withAdmin((admin) => admin.deleteTopics({ topics: [topic], timeout: 120_000 }));
    await this.waitForTopics([topic], ({ topicErrorCode }) => topicErrorCode !== 0);
  }

  /** Moves the start offsets, by partition. */
  deleteRecords(topic: string, offsets: readonly number[]): Promise<void> {
    const partitions = offsets.map((offset, partition) => ({ partition, offset: String(offset) }));
    return this.withAdmin(async (admin) => {
      // kafkajs needs the topic's metadata loaded, and does not load it itself.
      await admin.fetchTopicMetadata({ topics: [topic] });
      await admin.deleteTopicRecords({ topic, partitions });
    });
  }

  /** Appends this many messages, by partition. */
  async produce(topic: string, counts: readonly number[]): Promise<void> {
    const producer = await this.producer();
    await send(producer, topic, counts).finally(() => producer.disconnect());
  }

  /** Like `produce`, inside a transaction that stays open. */
  async openTransaction(topic: string, counts: readonly number[]): Promise<OpenTransaction> {
    const producer = await this.producer(`lab-${++this.transactions}`);
    const transaction = await producer.transaction();
    await send(transaction, topic, counts);
    return {
      commit: () => transaction.commit().finally(() => producer.disconnect()),
      abort: () => transaction.abort().finally(() => producer.disconnect()),
    };
  }

  /** Commits offsets, by partition, for a group with no members. -1 leaves a partition out. */
  commit(group: string, topic: string, offsets: readonly number[]): Promise<void> {
    return this.commitAll([{ group, topic, offsets }]);
  }

  commitAll(commits: readonly { group: string; topic: string; offsets: readonly number[] }[]): Promise<void> {
    return this.withClient(async (client) => {
      for (const { group, topic, offsets } of commits) {
        const partitions = offsets.flatMap((offset, partition) => (offset < 0 ? [] : { partition, offset: String(offset) }));
        const asNoMember = { groupId: group, groupGenerationId: -1, memberId: '', retentionTime: -1 };
        const request = commitRequest({ ...asNoMember, topics: [{ topic, partitions }] });
        await waitUntil(`a commit for ${group}`, async () => {
          const [found] = await client.withAnyBroker((broker) => findCoordinators(broker, [group]));
          if (found?.errorCode !== 0) return false;
          const { responses } = await client.send<{ responses: TopicOffsets[] }>(found.coordinator, { request, response: commitResponse });
          const refused = responses.flatMap((response) => response.partitions).find(({ errorCode }) => errorCode !== 0);
          if (refused) throw new Error(`Kafka error ${refused.errorCode}`);
          return true;
        });
      }
    });
  }

  /** Sorted, without Kafka's own. */
  async listTopics(): Promise<string[]> {
    const topics = await this.withAdmin((admin) => admin.listTopics());
    return topics.filter((topic) => !/^__(consumer_offsets|transaction_state)$/.test(topic)).sort();
  }

  async listGroups(): Promise<string[]> {
    return (await this.withAdmin((admin) => admin.listGroups())).groups.map(({ groupId }) => groupId).sort();
  }

  /** Lets a user describe the topics and groups whose names start with `prefix`. */
  async allowDescribe(user: string, prefix = ''): Promise<void> {
    const { AclResourceTypes, ResourcePatternTypes, AclOperationTypes, AclPermissionTypes } = kafkajs;
    const acl = [AclResourceTypes.TOPIC, AclResourceTypes.GROUP].map((resourceType) => ({
      resourceType,
      resourceName: prefix || '*',
      resourcePatternType: prefix ? ResourcePatternTypes.PREFIXED : ResourcePatternTypes.LITERAL,
      principal: `User:${user}`,
      host: '*',
      operation: AclOperationTypes.DESCRIBE,
      permissionType: AclPermissionTypes.ALLOW,
    }));
    await this.withAdmin(async (admin) => {
      await admin.createAcls({ acl });
      for (const entry of acl) await waitUntil('the ACL', async () => (await admin.describeAcls(entry)).resources.length > 0);
    });
  }

  protected async withClient<T>(work: (client: KafkaClient) => Promise<T>): Promise<T> {
    const client = new KafkaClient({ name: 'lab', brokers: this.brokers, credentials: {} }, { timeoutMs: 60_000 });
    return work(client).finally(() => client.close());
  }

  /** Waits until every broker gives metadata that passes, and every leader answers for its partitions. */
  protected waitForTopics(topics: readonly string[], passes: (topic: TopicMetadata) => boolean): Promise<unknown> {
    return this.withClient((client) =>
      waitUntil('every broker to know the topics', async () => {
        for (const broker of (await client.metadata([])).brokers) {
          const { topicMetadata } = await client.send(broker, metadata(topics));
          if (!topicMetadata.every(passes)) return false;
          const led = topicMetadata.map(({ topic, partitionMetadata }): [string, number[]] => [
            topic,
            partitionMetadata.filter(({ leader }) => leader === broker.nodeId).map(({ partitionId }) => partitionId),
          ]);
          const { responses } = await client.send(broker, listOffsets('end', new Map(led)));
          if (responses.some(({ partitions }) => partitions.some(({ errorCode }) => errorCode !== 0))) return false;
        }
        return true;
      }),
    );
  }

  private async producer(transactionalId?: string): Promise<Producer> {
    const producer = this.kafkajs.producer({
      allowAutoTopicCreation: false,
      createPartitioner:
        () =>
        ({ message }) =>
          message.partition ?? 0,
      ...(transactionalId && { transactionalId, idempotent: true, maxInFlightRequests: 1, transactionTimeout: 600_000 }),
    });
    await producer.connect();
    return producer;
  }
}

async function send(producer: Pick<Producer, 'send'>, topic: string, counts: readonly number[]): Promise<void> {
  const batchSize = 10_000;
  const messages = counts.flatMap((count, partition) => Array.from({ length: count }, () => ({ partition, value: 'm' })));
  for (let from = 0; from < messages.length; from += batchSize)
    await producer.send({ topic, messages: messages.slice(from, from + batchSize) });
}
