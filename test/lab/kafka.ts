import type { Credentials, KafkaTarget } from '../../core/kafka.ts';
import { fetchCommits, findCoordinators } from '../../facts/kafka/group-protocol.ts';
import { metadata } from '../../facts/kafka/protocol.ts';
import { type Authority, newAuthority } from './authority.ts';
import { KafkaAdmin } from './kafka-admin.ts';
import { installKafka, javaArguments, kafkaUsers } from './kafka-install.ts';
import { type Cluster, KafkaNode, type KafkaOptions, type Listener } from './kafka-node.ts';
import { freePort, runOrThrow, type Server, startServer } from './processes.ts';
import { program } from './programs.ts';

export { kafkaUsers };

/** A row of `kafka-consumer-groups --describe`. What it shows as `-` is undefined. */
export interface DescribedPartition {
  readonly topic: string;
  readonly partition: number;
  readonly commit: number | undefined;
  readonly end: number | undefined;
  readonly lag: number | undefined;
}

const toolsPackage = 'org.apache.kafka.tools';

/** A real Apache Kafka on loopback. Methods that take a node id act on every node without one. */
export class LabKafka extends KafkaAdmin {
  /** `127.0.0.1:port` of node 1's plaintext listener. */
  readonly bootstrap: string;

  constructor(
    private readonly cluster: Cluster,
    readonly nodes: readonly KafkaNode[],
  ) {
    super(nodes.map((node) => `127.0.0.1:${node.port()}`));
    this.bootstrap = this.address('plain');
  }

  /** Signed the brokers' certificates, and signs client certificates: `authority.client('reader')`. */
  get authority(): Authority {
    if (!this.cluster.authority) throw new Error('This Kafka is not secured.');
    return this.cluster.authority;
  }

  /** Where a listener is on loopback. `sasl` offers SCRAM-SHA-512, and `saslTls` every mechanism. */
  address(listener: Listener, nodeId = 1): string {
    return this.select(nodeId)
      .map((node) => `127.0.0.1:${node.port(listener)}`)
      .join();
  }

  target(listener: Listener = 'plain', credentials: Credentials = {}): KafkaTarget {
    return { name: 'lab', brokers: this.nodes.map(({ id }) => this.address(listener, id)), credentials };
  }

  /** Resolves once the nodes serve their partitions and groups. */
  async start(nodeId?: number): Promise<void> {
    const launched = this.select(nodeId).map((node) => ({ node, server: node.launch() }));
    for (const { node, server } of launched) {
      await server.waitUntil(`Kafka node ${node.id}`, () =>
        this.withClient(async (client) => {
          const { brokers } = await client.send({ host: '127.0.0.1', port: node.port() }, metadata([]));
          return launched.every((other) => brokers.some((broker) => broker.nodeId === other.node.id));
        }),
      );
    }
    await launched[0]?.server.waitUntil('the group coordinators', () => this.coordinatorsReady());
    const topics = await this.withClient(async (client) => (await client.metadata('all')).topicMetadata.map(({ topic }) => topic));
    const allUp = this.nodes.every(({ server }) => server?.running());
    await this.waitForTopics(topics, ({ partitionMetadata }) => !allUp || partitionMetadata.every(({ leader }) => leader >= 0));
  }

  /** Kills, as a crash would. The data and ports stay for `start`. */
  async stop(nodeId?: number): Promise<void> {
    await Promise.all(this.select(nodeId).flatMap(({ server }) => (server?.running() ? server.stop() : [])));
  }

  freeze(nodeId?: number): void {
    for (const { server } of this.select(nodeId)) server?.signal('SIGSTOP');
  }

  thaw(nodeId?: number): void {
    for (const { server } of this.select(nodeId)) server?.signal('SIGCONT');
  }

  /** The command and arguments of one of Kafka's own tools, named by its class under org.apache.kafka.tools. */
  async toolCommand(tool: string, args: readonly string[], home = this.cluster.home): Promise<[string, string[]]> {
    const java = javaArguments(home, `${toolsPackage}.${tool}`);
    return [await program('java'), [...java, '--bootstrap-server', this.bootstrap, ...args]];
  }

  /** The output of kafka-consumer-groups. */
  async consumerGroups(...args: string[]): Promise<string> {
    return runOrThrow(...(await this.toolCommand('consumer.group.ConsumerGroupCommand', ['--timeout', '60000', ...args])));
  }

  async describeGroup(group: string): Promise<DescribedPartition[]> {
    const rows = (await this.consumerGroups('--describe', '--group', group)).split('\n').map((line) => line.split(/\s+/));
    const number = (text: string | undefined): number | undefined => (text === '-' ? undefined : Number(text));
    return rows
      .filter(([name]) => name === group)
      .map(([, topic = '', partition, commit, end, lag]) => {
        return { topic, partition: Number(partition), commit: number(commit), end: number(end), lag: number(lag) };
      })
      .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition);
  }

  /** Starts Kafka's console consumer. `consumer` is the KIP-848 protocol. SIGTERM makes it leave the group. */
  async startConsumer(group: string, topic: string, protocol: 'classic' | 'consumer' = 'classic'): Promise<Server> {
    const args = ['--topic', topic, '--group', group, '--from-beginning', '--consumer-property', `group.protocol=${protocol}`];
    return startServer('consumer', ...(await this.toolCommand('consumer.ConsoleConsumer', args)));
  }

  /** The commits in __consumer_offsets, as the JSON that Kafka's OffsetsMessageFormatter prints. Ends after `quietMs` of silence. */
  async formatCommits(quietMs = 5000): Promise<string> {
    const args = ['--topic', '__consumer_offsets', '--from-beginning', '--formatter', `${toolsPackage}.consumer.OffsetsMessageFormatter`];
    const noCommits = ['--command-property', 'enable.auto.commit=false', '--timeout-ms', String(quietMs)];
    // Always the newest release's formatter: that of 3.9 crashes on the records of KIP-848 groups.
    return runOrThrow(...(await this.toolCommand('consumer.ConsoleConsumer', [...args, ...noCommits], await installKafka())));
  }

  private select(nodeId: number | undefined): readonly KafkaNode[] {
    return this.nodes.filter(({ id }) => id === (nodeId ?? id));
  }

  /** The three names hash to the three partitions of __consumer_offsets. Asking creates that topic, and no group. */
  private coordinatorsReady(): Promise<boolean> {
    return this.withClient(async (client) => {
      for (const { errorCode, coordinator, groupId } of await client.withAnyBroker((broker) => findCoordinators(broker, ['a', 'b', 'c']))) {
        if (errorCode !== 0) return false;
        const [commits] = await client.withBroker(coordinator, (broker) => fetchCommits(broker, [groupId]));
        if (commits?.errorCode !== 0) return false;
      }
      return true;
    });
  }
}

export async function startKafka(options: KafkaOptions = {}): Promise<LabKafka> {
  const authority = options.secured ? await newAuthority() : undefined;
  const cluster = { ...options, authority, home: await installKafka(options.version), controllerPort: await freePort() };
  const nodes = await Promise.all(Array.from({ length: options.brokers ?? 1 }, (_, index) => KafkaNode.prepare(index + 1, cluster)));
  const kafka = new LabKafka(cluster, nodes);
  await kafka.start();
  if (options.secured) {
    await kafka.allowDescribe(kafkaUsers.reader.username);
    await kafka.allowDescribe(kafkaUsers.limited.username, 'open');
  }
  return kafka;
}
