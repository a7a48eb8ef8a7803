import { absent, type Fact, known, type Unknown, unknown } from '../../core/fact.ts';
import type { GroupFacts, KafkaFacts, KafkaQuery, TopicFacts } from '../../core/kafka.ts';
import type { KafkaClient } from './client.ts';
import { asFailure, refusal, timedOut, unanswered } from './failure.ts';
import { readGroups } from './groups.ts';
import { readOffsets } from './offsets.ts';
import { errorCode, type TopicMetadata } from './protocol.ts';

export const late = timedOut('Kafka did not answer in time.').fact;
const noGroup = unknown('No consumer group is named.');
const maxTopicName = 249;

/** One reading of a cluster for many queries. Its answers can be taken at any time: what has not arrived is unknown. */
export class Round {
  readonly startedAt = performance.now();
  private readonly topics = new Map<string, Fact<TopicFacts>>();
  private readonly groups = new Map<string, Fact<GroupFacts>>();
  private readonly existing = new Map<string, TopicMetadata>();
  private listing: Fact<readonly TopicMetadata[]> = late;
  private topicNames: readonly string[] | undefined;

  constructor(
    private readonly client: KafkaClient,
    private readonly queries: readonly KafkaQuery[],
  ) {}

  /** Never rejects. */
  async run(): Promise<void> {
    const { client, queries } = this;
    await Promise.all([
      this.describe(queries.flatMap(({ topics }) => topics)),
      readGroups(client, new Set(queries.flatMap(({ group }) => group || [])), this.groups),
    ]);
    if (queries.some((query) => this.discovers(query) === 'all' || this.wantsNames(query))) await this.list();
    const discovered = new Set<string>();
    for (const source of new Set(queries.map((query) => this.discovers(query)))) {
      for (const topic of this.discovered(source).names) discovered.add(topic);
    }
    await this.describe([...discovered]);
    // After the commits, so that lag is never negative.
    await readOffsets(client, this.existing.values(), (topic, facts) => this.topics.set(topic, known(facts)));
  }

  answer(query: KafkaQuery): KafkaFacts {
    const { names, undiscovered } = this.discovered(this.discovers(query));
    const topics = new Map<string, Fact<TopicFacts>>();
    for (const topic of [...query.topics, ...names]) topics.set(topic, this.topics.get(topic) ?? late);
    return { topics, group: this.group(query), undiscovered, topicNames: this.wantsNames(query) ? this.topicNames : undefined };
  }

  private group({ group }: KafkaQuery): Fact<GroupFacts> {
    return group ? (this.groups.get(group) ?? late) : noGroup;
  }

  private wantsNames({ suggest, topics }: KafkaQuery): boolean {
    return suggest === true && topics.some((topic) => this.topics.get(topic) === absent);
  }

  /** Where the topics of a trigger that names none come from. */
  private discovers(query: KafkaQuery): 'all' | Fact<GroupFacts> | undefined {
    if (query.discover !== 'group') return query.discover;
    const group = this.group(query);
    return group.state === 'absent' || (group.state === 'known' && group.value.offsets.size === 0) ? 'all' : group;
  }

  private discovered(source: 'all' | Fact<GroupFacts> | undefined): { names: Iterable<string>; undiscovered?: Unknown } {
    if (source === 'all' && this.listing.state === 'known') return { names: this.listing.value.map(({ topic }) => topic) };
    const fact = source === 'all' ? this.listing : source;
    if (fact?.state === 'unknown') return { names: [], undiscovered: fact };
    return { names: source !== 'all' && source?.state === 'known' ? source.value.offsets.keys() : [] };
  }

  private async list(): Promise<void> {
    try {
      const { topicMetadata } = await this.client.metadata('all');
      this.listing = known(topicMetadata);
      this.topicNames = topicMetadata.flatMap(({ topic, isInternal }) => (isInternal ? [] : topic));
    } catch (error) {
      this.listing = asFailure(error).fact;
    }
  }

  private async describe(names: readonly string[]): Promise<void> {
    const wanted = new Set<string>();
    for (const name of names) {
      // A name that Kafka cannot take would cost the whole batch.
      if (name === '' || name.length > maxTopicName) this.topics.set(name, absent);
      else if (!this.topics.has(name)) wanted.add(name);
    }
    if (wanted.size === 0) return;
    let failure = unanswered.fact;
    try {
      for (const topic of (await this.client.metadata([...wanted])).topicMetadata) {
        if (wanted.delete(topic.topic)) this.topics.set(topic.topic, this.topicFact(topic));
      }
    } catch (error) {
      failure = asFailure(error).fact;
    }
    for (const name of wanted) this.topics.set(name, failure);
  }

  private topicFact(topic: TopicMetadata): Fact<TopicFacts> {
    const { topicErrorCode: code, partitionMetadata } = topic;
    if (code === errorCode.unknownTopic || code === errorCode.invalidTopic) return absent;
    if (code !== errorCode.none) return refusal(code, 'topic');
    if (partitionMetadata.length === 0) return unanswered.fact;
    this.existing.set(topic.topic, topic);
    return known({ partitions: partitionMetadata.length, offsetsUnknown: late });
  }
}

/** Everything in an answer that was wanted from Kafka and not obtained. */
export function failuresIn({ topics, group, undiscovered }: KafkaFacts): Unknown[] {
  const failures: Unknown[] = [];
  for (const fact of [...topics.values(), group, undiscovered]) {
    const failure = fact?.state === 'known' && 'offsetsUnknown' in fact.value ? fact.value.offsetsUnknown : fact;
    if (failure?.state === 'unknown' && failure.access) failures.push(failure);
  }
  return failures;
}
