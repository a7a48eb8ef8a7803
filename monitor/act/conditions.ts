import { formatSeconds } from '../../core/duration.ts';
import type { TopicReport } from '../../core/observe/report.ts';
import { markerLag } from '../../core/observe/status.ts';
import { listOf } from '../../core/text.ts';
import type { Watch } from '../observe/watchlist.ts';

/** What is wrong, as a sentence; false when all is well; undefined when it cannot be told just now. */
export type Condition = (topic: TopicReport, watch: Watch) => string | false | undefined;

const partitionsNamed = (numbers: readonly number[]): string => `${numbers.length === 1 ? 'Partition' : 'Partitions'} ${listOf(numbers)}`;

const stuck: Condition = ({ flagged: { STALL, STOP, UNKNOWN }, lag }) => {
  const sentences = [STALL && `${partitionsNamed(STALL)} stalled.`, STOP && `${partitionsNamed(STOP)} stopped.`].filter(Boolean);
  if (sentences.length > 0) return `${sentences.join(' ')}${lag === undefined ? '' : ` Lag is ${lag}.`}`;
  return UNKNOWN ? undefined : false;
};

const tooOld: Condition = ({ partitions, status, lag = 0 }, { maxLagAgeMs, wakesAbove }) => {
  if (!maxLagAgeMs || (status === 'ASLEEP' && lag <= wakesAbove)) return false;
  const waiting = partitions.filter((row) => (row.lag ?? Infinity) > markerLag);
  const late = waiting.filter(({ lagSeconds = 0 }) => lagSeconds * 1000 > maxLagAgeMs);
  if (late.length === 0) return waiting.some((row) => row.lagSeconds === undefined || row.olderThanHistory) ? undefined : false;
  const age = formatSeconds(late.reduce((oldest, { lagSeconds = 0 }) => Math.max(oldest, lagSeconds), 0));
  return `${partitionsNamed(late.map(({ partition }) => partition))}: a message has waited ${age}; the limit is ${formatSeconds(maxLagAgeMs / 1000)}.`;
};

/** By alert name. Each is judged for every watched group and topic. */
export const conditions: Readonly<Record<string, Condition>> = { KafkaPartitionStuck: stuck, KafkaLagTooOld: tooOld };
