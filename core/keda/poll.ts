import { known, unknown, type Fact, type Known, type Unknown } from '../fact.ts';
import { noCommit, type GroupFacts, type TopicFacts } from '../kafka.ts';
import { readMetric, type Reading } from './metric.ts';
import { countedRanges, type TriggerSettings } from './settings.ts';

/** The partitions of Kafka that a trigger counts, as parallel lists. */
export interface Counted {
  readonly topic: readonly string[];
  readonly partition: readonly number[];
  readonly committed: readonly number[];
  readonly start: Known<readonly number[]> | Unknown;
  readonly end: Known<readonly number[]> | Unknown;
}

export type Poll = Reading | { readonly error: string };

export interface LiveTopic {
  readonly name: string;
  readonly live: Fact<TopicFacts>;
}

const noOffsets = unknown("The topic's offsets are not known.");

export function countPartitions(settings: TriggerSettings, topics: readonly LiveTopic[], group: Fact<GroupFacts>): Known<Counted> | Unknown {
  if (group.state === 'unknown') return group;
  const [topic, partition, committed, start, end]: [string[], number[], number[], number[], number[]] = [[], [], [], [], []];
  let startUnknown: Unknown | undefined;
  let endUnknown: Unknown | undefined;
  for (const { name, live } of topics) {
    if (live.state === 'unknown') return live;
    if (live.state === 'absent') continue;
    const { partitions, startOffsets, endOffsets, offsetsUnknown = noOffsets } = live.value;
    if (!startOffsets) startUnknown = offsetsUnknown;
    if (!endOffsets) endUnknown = offsetsUnknown;
    const commits = group.state === 'known' ? group.value.offsets.get(name) : undefined;
    for (const [from, to] of countedRanges(settings, partitions)) {
      for (let id = from; id <= to; id++) {
        topic.push(name);
        partition.push(id);
        committed.push(commits?.[id] ?? noCommit);
        start.push(startOffsets?.[id] ?? 0);
        end.push(endOffsets?.[id] ?? 0);
      }
    }
  }
  return known({ topic, partition, committed, start: startUnknown ?? known(start), end: endUnknown ?? known(end) });
}

/** What KEDA's next first poll reports. `lastCommits` carries the scaler's memory into a later poll. */
export function poll(
  settings: TriggerSettings,
  topics: readonly LiveTopic[],
  group: Fact<GroupFacts>,
  counted = countPartitions(settings, topics, group),
  lastCommits?: number[],
): Known<Poll> | Unknown {
  const isKafka = settings.type === 'kafka';
  if (isKafka && topics.some(({ live }) => live.state === 'absent')) return known({ error: 'The topic does not exist.' });
  if (counted.state === 'unknown') return counted;
  if (!isKafka && settings.topics.length === 0) {
    const members = group.state === 'known' ? group.value.members : 0;
    if (members === undefined) return unknown("The group's members are not known.");
    if (members === 0) return known({ error: 'With no topic, apache-kafka fails while the group has no members.' });
  }
  const { committed, end } = counted.value;
  if (isKafka && settings.topics.length > 0 && committed.length === 0) return known({ error: 'partitionLimitation matches no partition.' });
  return end.state === 'unknown' ? end : known(readMetric(settings, { end: end.value, committed }, lastCommits));
}
