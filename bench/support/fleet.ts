import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { KubeObject } from '../../core/objects.ts';
import { seededRandom } from '../../core/simulate/random.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import type { LabKafka } from '../../test/lab/kafka.ts';
import { deployment } from '../../test/lab/objects.ts';
import { scratchDirectory, writeScratch } from '../../test/lab/processes.ts';

export const fleetBroker = 'kafka-bootstrap.kafka:9092';

/** Generated consumers. Of ten, one breaks a rule that needs no fact, one draws a warning, and the rest are sound. */
export class Fleet {
  constructor(
    readonly topicCount: number,
    readonly partitionCounts: readonly number[] = [6, 12, 24, 48],
  ) {}

  /** Partition counts by topic. Each topic has one group, of the same name. */
  get topics(): Record<string, number> {
    return Object.fromEntries(Array.from({ length: this.topicCount }, (_, index) => [`topic-${index}`, this.#partitions(index)]));
  }

  #partitions(topic: number): number {
    return this.partitionCounts[topic % this.partitionCounts.length] ?? 1;
  }

  /** `sound` leaves out the broken ones. */
  object(index: number, sound = false): KubeObject {
    const random = seededRandom(index + 1);
    const pick = <T>(...choices: T[]): T => choices[Math.floor(random() * choices.length)] as T;
    const topic = index % this.topicCount;
    const milliseconds = pick(20, 50, 80, 200, 600);
    const [broken, warned] = [!sound && index % 10 === 3, index % 10 === 7];
    const sleeps = pick(false, false, true);
    const metadata = {
      bootstrapServers: fleetBroker,
      consumerGroup: `topic-${topic}`,
      topic: `topic-${topic}`,
      lagThreshold: String(Math.round((30_000 / milliseconds) * (broken ? 4 : 0.6 + random() * 0.4))),
      offsetResetPolicy: pick('latest', 'earliest'),
      ...(!warned && pick({}, { allowIdleConsumers: 'true' })),
    };
    return {
      apiVersion: 'keda.sh/v1alpha1',
      kind: 'ScaledObject',
      metadata: {
        name: `consumer-${index}`,
        namespace: `team-${index % 10}`,
        labels: { app: `consumer-${index}` },
        annotations: { 'keda-kafka/processing-time': `${milliseconds}ms`, 'keda-kafka/drain-time': '30s' },
      },
      spec: {
        scaleTargetRef: { name: `consumer-${index}` },
        pollingInterval: pick(15, 30),
        minReplicaCount: sleeps ? 0 : 1,
        maxReplicaCount: this.#partitions(topic) + (warned ? 4 : 0),
        ...(sleeps && { cooldownPeriod: pick(300, 600) }),
        triggers: [{ type: pick('kafka', 'kafka', 'apache-kafka'), metadata }],
      },
    };
  }

  objects(count: number, sound = false): KubeObject[] {
    return Array.from({ length: count }, (_, index) => this.object(index, sound));
  }

  /** A new folder with one YAML file an object. */
  write(count: number): string {
    const folder = scratchDirectory('manifests');
    for (const [index, object] of this.objects(count).entries()) {
      const team = join(folder, `team-${index % 10}`);
      mkdirSync(team, { recursive: true });
      writeFileSync(join(team, `consumer-${index}.yaml`), `# The autoscaler of consumer-${index}.\n${stringify(object)}`);
    }
    return folder;
  }

  /** A new YAML file with one document an object. */
  writeStream(count: number, sound = false): string {
    return writeScratch(
      'objects.yaml',
      this.objects(count, sound)
        .map((object) => `---\n${stringify(object)}`)
        .join(''),
    );
  }

  /** A new file with every topic's and group's offsets. */
  writeSnapshot(): string {
    const entries = Object.entries(this.topics);
    const each = (partitions: number, offset: number): number[] => Array<number>(partitions).fill(offset);
    const topics = entries.map(
      ([name, partitions]) => [name, { partitions, startOffsets: each(partitions, 0), endOffsets: each(partitions, 9010) }] as const,
    );
    const groups = entries.map(
      ([name, partitions]) => [name, { state: 'Stable', members: 2, offsets: { [name]: each(partitions, 9000) } }] as const,
    );
    const snapshot: Snapshot = {
      clusters: [{ bootstrapServers: [fleetBroker], topics: Object.fromEntries(topics), groups: Object.fromEntries(groups) }],
    };
    return writeScratch('snapshot.json', JSON.stringify(snapshot));
  }

  async createIn(kafka: LabKafka): Promise<void> {
    const entries = Object.entries(this.topics);
    for (let from = 0; from < entries.length; from += 200) await kafka.createTopics(Object.fromEntries(entries.slice(from, from + 200)));
    await kafka.commitAll(entries.map(([topic, partitions]) => ({ group: topic, topic, offsets: Array<number>(partitions).fill(0) })));
  }
}

export const fleetNamespaces = Array.from({ length: 10 }, (_, index) => `team-${index}`);

export function workloadOf({ metadata: { name = '', namespace } }: KubeObject): KubeObject {
  return deployment(name, namespace);
}
