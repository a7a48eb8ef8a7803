import { known, unknown, valueOf, type Fact, type Known, type Unknown } from '../fact.ts';
import { noCommit, type GroupFacts, type TopicFacts } from '../kafka.ts';
import { readMetric, type Reading } from './metric.ts';
import { countedRanges, type TriggerSettings } from './settings.ts';

/** The partitions of Kafka that a trigger counts, as parallel lists. */
export interface Counted {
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

/** Which partition each place in a `Counted` stands for. */
export function countedPlaces(settings: TriggerSettings, topics: readonly LiveTopic[]): { topic: string; partition: number }[] {
  return topics.flatMap(({ name, live }) => {
    const ids = Array.from({ length: valueOf(live)?.partitions ?? 0 }, (_, id) => id);
    return countedOf(settings, ids, ids.length).map((partition) => ({ topic: name, partition }));
  });
}

function countedOf(settings: TriggerSettings, offsets: readonly number[], partitions: number): readonly number[] {
  const whole = offsets.length === partitions ? offsets : Array.from({ length: partitions }, (_, id) => offsets[id] ?? noCommit);
  return settings.partitionLimitation ? countedRanges(settings, partitions).flatMap(([from, to]) => whole.slice(from, to + 1)) : whole;
}

function joined(lists: readonly (readonly number[])[]): readonly number[] {
  return lists.length === 1 && lists[0] ? lists[0] : lists.flat();
}

export function countPartitions(
  settings: TriggerSettings,
  topics: readonly LiveTopic[],
  group: Fact<GroupFacts>,
): Known<Counted> | Unknown {
  if (group.state === 'unknown') return group;
  const committed: (readonly number[])[] = [];
  const start: (readonly number[])[] = [];
  const end: (readonly number[])[] = [];
  let startUnknown: Unknown | undefined;
  let endUnknown: Unknown | undefined;
  for (const { name, live } of topics) {
    if (live.state === 'unknown') return live;
    if (live.state === 'absent') continue;
    const { partitions, startOffsets, endOffsets, offsetsUnknown = noOffsets } = live.value;
    committed.push(countedOf(settings, valueOf(group)?.offsets.get(name) ?? [], partitions));
    if (startOffsets) start.push(countedOf(settings, startOffsets, partitions));
    else startUnknown = offsetsUnknown;
    if (endOffsets) end.push(countedOf(settings, endOffsets, partitions));
    else endUnknown = offsetsUnknown;
  }
  return known({ committed: joined(committed), start: startUnknown ?? known(joined(start)), end: endUnknown ?? known(joined(end)) });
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
