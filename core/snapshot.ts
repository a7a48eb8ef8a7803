import { clustersNamed } from './address.ts';
import { absent, known, unknown, valueOf, type Fact } from './fact.ts';
import { noCommit, unknownFacts, type GroupFacts, type KafkaFacts, type KafkaQuery, type KafkaRequest, type TopicFacts } from './kafka.ts';

export interface SnapshotGroup {
  state?: string;
  members?: number;
  assignor?: string;
  offsets?: Record<string, readonly number[]>;
}

export interface SnapshotCluster {
  bootstrapServers: readonly string[];
  /** It holds only what was asked for, so what it lacks is unknown. */
  partial?: boolean;
  /** It is partial, but `topics` is all that Kafka listed, which a trigger with no topic needs. */
  allTopics?: boolean;
  missingTopics?: string[];
  topics?: Record<string, TopicFacts>;
  groups?: Record<string, SnapshotGroup>;
}

/** Kafka facts in a file. */
export interface Snapshot {
  apiVersion?: 'keda-kafka/v1';
  kind?: 'KafkaSnapshot';
  recordedAt?: string;
  clusters: SnapshotCluster[];
}

const noCluster = unknown('The snapshot does not hold this Kafka cluster.');
const noTopic = unknown('The snapshot does not hold this topic.');
const noGroup = unknown('The snapshot does not hold this group.');
const noListing = unknown('The snapshot does not list every topic.');

/** One cluster's entry, indexed. */
class RecordedCluster {
  readonly #topics: ReadonlyMap<string, Fact<TopicFacts>>;
  readonly #groups: ReadonlyMap<string, Fact<GroupFacts>>;
  readonly #names: readonly string[];

  constructor(readonly entry: SnapshotCluster) {
    const { topics = {}, missingTopics = [], groups = {}, partial } = entry;
    this.#names = Object.keys(topics);
    this.#topics = new Map<string, Fact<TopicFacts>>([
      ...missingTopics.map((name) => [name, absent] as const),
      ...Object.entries(topics).map(([name, topic]) => [name, known(topic)] as const),
    ]);
    this.#groups = new Map(
      Object.entries(groups).map(([name, group]): [string, Fact<GroupFacts>] => {
        const committed = Object.entries(group.offsets ?? {}).filter(([, offsets]) => offsets.some((offset) => offset !== noCommit));
        return [name, partial && !group.offsets ? noGroup : known({ ...group, offsets: new Map(committed) })];
      }),
    );
  }

  answer({ topics: named, group: groupName, discover }: KafkaQuery, suggest: boolean): KafkaFacts {
    const { partial, allTopics, groups } = this.entry;
    const group = this.#groups.get(groupName ?? '') ?? (partial || !groups || groupName === undefined ? noGroup : absent);
    let names = named;
    if (discover) {
      const committed = discover === 'group' ? [...(valueOf(group)?.offsets.keys() ?? [])] : [];
      if (discover === 'group' && group.state === 'unknown') return { topics: new Map(), group, undiscovered: group };
      if (committed.length === 0 && partial && !allTopics) return { topics: new Map(), group, undiscovered: noListing };
      names = committed.length > 0 ? committed : this.#names;
    }
    const topics = new Map<string, Fact<TopicFacts>>();
    for (const name of names) topics.set(name, this.#topics.get(name) ?? (partial ? noTopic : absent));
    return { topics, group, topicNames: suggest ? this.#names : undefined };
  }
}

/** A file may list one cluster several times, under other spellings of its address. */
function merged(first: SnapshotCluster, second: SnapshotCluster): SnapshotCluster {
  return {
    bootstrapServers: first.bootstrapServers,
    partial: first.partial && second.partial,
    allTopics: first.allTopics ?? second.allTopics,
    missingTopics: [...(first.missingTopics ?? []), ...(second.missingTopics ?? [])],
    topics: { ...second.topics, ...first.topics },
    groups: (first.groups ?? second.groups) && { ...second.groups, ...first.groups },
  };
}

/** Answers triggers from a snapshot. `suggest` allows "did you mean", which admission must not offer. */
export function snapshotSource(snapshot: Snapshot, suggest = false): (request: KafkaRequest) => KafkaFacts {
  const recorded = new Map<readonly SnapshotCluster[], RecordedCluster>();
  return (request) => {
    const entries = clustersNamed(snapshot.clusters, request.bootstrapServers);
    if (entries.length === 0) return unknownFacts(request, noCluster);
    let cluster = recorded.get(entries);
    if (!cluster) recorded.set(entries, (cluster = new RecordedCluster(entries.reduce(merged))));
    return cluster.answer(request, suggest);
  };
}
