import { clustersNamed } from '../core/address.ts';
import type { Evaluation } from '../core/evaluation.ts';
import { valueOf, type Fact } from '../core/fact.ts';
import type { GroupFacts, KafkaFacts, TopicFacts } from '../core/kafka.ts';
import { append } from '../core/lists.ts';
import type { Snapshot, SnapshotCluster, SnapshotGroup } from '../core/snapshot.ts';
import type { Subject, Trigger } from '../core/subject.ts';
import { nearMiss } from '../core/text.ts';
import type { KafkaSource } from '../facts/evaluate.ts';
import { inOrder, kafkaClustersOf, type NamedKafka } from './kafka-clusters.ts';

interface Answered {
  readonly trigger: Trigger;
  readonly subject: Subject;
}

export function namesSecret({ request }: Trigger): boolean {
  return request.secretAddress || request.secretNames;
}

/** The topics that missing ones were probably meant to be, so that "did you mean" survives the recording. */
async function similarTopics({ trigger: { request, facts }, subject }: Answered, kafka: KafkaSource): Promise<KafkaFacts['topics']> {
  const missing = request.topics.filter((name) => facts.topics.get(name)?.state === 'absent');
  const topics = missing.flatMap((name) => nearMiss(name, facts.topicNames ?? []) ?? []);
  return topics.length === 0 ? new Map() : (await kafka({ ...request, topics }, subject)).topics;
}

function recordGroup(group: GroupFacts | undefined, isPublic: (name: string) => boolean): SnapshotGroup {
  if (!group) return { members: 0, offsets: {} };
  const { state, members, assignor, offsets } = group;
  return { state, members, assignor, offsets: Object.fromEntries(inOrder(offsets).filter(([topic]) => isPublic(topic))) };
}

async function recordCluster({ bootstrapServers }: NamedKafka, all: readonly Answered[], kafka: KafkaSource): Promise<SnapshotCluster> {
  const answered = all.filter(({ trigger }) => !namesSecret(trigger));
  // A listing, or another group's commits, could still give away a name that only a Secret holds.
  const hidden = new Set(all.flatMap(({ trigger }) => (namesSecret(trigger) ? trigger.request.topics : [])));
  for (const { trigger } of answered) for (const name of trigger.request.topics) hidden.delete(name);
  const isPublic = (name: string): boolean => !hidden.has(name);

  const topics = new Map<string, Fact<TopicFacts>>();
  const similar = await Promise.all(answered.map((each) => similarTopics(each, kafka)));
  for (const facts of [...similar, ...answered.map(({ trigger }) => trigger.facts.topics)]) {
    for (const [name, fact] of facts) if (fact.state !== 'unknown' && isPublic(name)) topics.set(name, fact);
  }
  const groups = answered.flatMap(({ trigger: { request, facts } }): [string, SnapshotGroup][] =>
    request.group === undefined || facts.group.state === 'unknown' ? [] : [[request.group, recordGroup(valueOf(facts.group), isPublic)]],
  );
  const sawAll = ({ request: { discover }, facts }: Trigger): boolean =>
    (discover === 'all' || (discover === 'group' && !valueOf(facts.group)?.offsets.size)) &&
    !facts.undiscovered &&
    [...facts.topics.keys()].every((name) => topics.has(name));
  const sorted = inOrder(topics);
  const recorded = sorted.flatMap(([name, fact]): [string, TopicFacts][] => {
    if (fact.state !== 'known') return [];
    const { partitions, startOffsets, endOffsets } = fact.value;
    return [[name, { partitions, startOffsets, endOffsets }]];
  });
  return {
    bootstrapServers,
    partial: true,
    allTopics: answered.some(({ trigger }) => sawAll(trigger)) || undefined,
    missingTopics: sorted.filter(([, { state }]) => state === 'absent').map(([name]) => name),
    topics: Object.fromEntries(recorded),
    groups: Object.fromEntries(inOrder(new Map(groups))),
  };
}

/** What Kafka answered for these objects, but for what a Secret names. */
export async function recordSnapshot(evaluations: readonly Evaluation[], kafka: KafkaSource): Promise<Snapshot> {
  const named = kafkaClustersOf(evaluations);
  const byCluster = new Map<NamedKafka, Answered[]>();
  const secretlyPlaced: Answered[] = [];
  for (const { subject } of evaluations) {
    for (const trigger of subject.triggers) {
      // Facts go where the reader of a snapshot will look for them.
      const [cluster] = clustersNamed(named, trigger.request.bootstrapServers);
      if (cluster && !namesSecret(trigger)) append(byCluster, cluster, { trigger, subject });
      else if (trigger.request.secretNames) secretlyPlaced.push({ trigger, subject });
    }
  }
  const used = named.filter((cluster) => byCluster.has(cluster));
  const clusters = await Promise.all(
    used.map((cluster) => recordCluster(cluster, [...(byCluster.get(cluster) ?? []), ...secretlyPlaced], kafka)),
  );
  return { apiVersion: 'keda-kafka/v1', kind: 'KafkaSnapshot', recordedAt: new Date().toISOString(), clusters };
}
