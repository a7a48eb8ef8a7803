import { known, unknown, type Fact } from '../fact.ts';
import { extreme, total, type GroupDigest, type TopicDigest } from './report.ts';

/** What was seen of one trigger's group over time. Rates are in messages a second. */
export interface Measured {
  readonly group: GroupDigest;
  /** Those of the trigger. */
  readonly topics: readonly TopicDigest[];
  readonly produceRate?: number;
  readonly consumeRate?: number;
  readonly commitIntervalSeconds?: number;
}

export const nothingCommitted = unknown('The consumer group has no commits on the topic to measure.');

/** With no topic named, all that the group reads. */
export function measure(group: GroupDigest, names: readonly string[]): Fact<Measured> {
  const topics = group.topics.filter(({ topic }) => names.length === 0 || names.includes(topic));
  if (topics.length === 0) return nothingCommitted;
  return known({
    group,
    topics,
    produceRate: total(topics, (topic) => topic.produceRate),
    consumeRate: total(topics, (topic) => topic.consumeRate),
    commitIntervalSeconds: extreme(Math.min, topics, (topic) => topic.commitIntervalSeconds),
  });
}

export function formatRate(rate: number): string {
  return `${rate >= 100 ? Math.round(rate) : Number(rate.toPrecision(2))}/s`;
}
