// What was seen of a group. The summary topic and the monitor's API carry these as JSON. Times are milliseconds since the epoch.

/** Burrow's statuses and two of our own, the least worrying first. */
export const statuses = ['OK', 'ASLEEP', 'UNKNOWN', 'WARN', 'REWIND', 'STOP', 'STALL'] as const;
export type Status = (typeof statuses)[number];
export const stuckStatuses = ['STALL', 'STOP', 'REWIND'] as const;

export function worse(a: Status, b: Status): Status {
  return statuses.indexOf(b) > statuses.indexOf(a) ? b : a;
}

export interface Owner {
  readonly memberId: string;
  readonly clientId: string;
  readonly host: string;
}

export interface Commit {
  readonly offset: number;
  /** By the broker's clock; the same as `seenAt` when the offset was polled. */
  readonly committedAt: number;
  readonly seenAt: number;
  /** Against the last end offset read before the commit. */
  readonly lag: number;
}

export interface PartitionReport {
  readonly partition: number;
  readonly status: Status;
  readonly owner?: Owner;
  readonly offset: number;
  readonly lag?: number;
  /** The age of the oldest message that is not committed. */
  readonly lagSeconds?: number;
  /** That message is older than what we have seen, so `lagSeconds` is a lower bound. */
  readonly olderThanHistory?: true;
  /** A lag of 1 that has stood for a whole window. */
  readonly marker?: true;
  readonly produceRate?: number;
  readonly consumeRate?: number;
  readonly commitIntervalSeconds?: number;
  /** How much of the window has been seen, from 0 to 1. */
  readonly complete: number;
}

export type Gap = readonly [from: number, to: number];

export interface Quiet {
  readonly since: number;
  readonly until: number;
  /** Spells without a new message that have ended, oldest first. */
  readonly gaps: readonly Gap[];
  /** When the present spell began. */
  readonly lastMessageAt: number;
}

export interface TopicDigest {
  readonly topic: string;
  readonly status: Status;
  /** Those that the group has commits on. */
  readonly partitionCount: number;
  readonly lag?: number;
  readonly lagSeconds?: number;
  /** Messages a second, on the partitions that the group has commits on. */
  readonly produceRate?: number;
  readonly consumeRate?: number;
  readonly commitIntervalSeconds?: number;
  /** Its lag is only what came since its last commit. */
  readonly keepsUp: boolean;
  /** Partition numbers. */
  readonly flagged: Readonly<Partial<Record<Status | 'marker', readonly number[]>>>;
  readonly quiet?: Quiet;
}

export interface TopicReport extends TopicDigest {
  readonly partitions: readonly PartitionReport[];
}

/** A group's report without a row for each partition. */
export interface GroupDigest {
  readonly group: string;
  readonly status: Status;
  readonly time: number;
  /** For how long it has been seen without a break. */
  readonly observedSeconds: number;
  /** Set when offsets are polled, so that quicker commits cannot be told apart. */
  readonly polledEverySeconds?: number;
  readonly members?: number;
  readonly hosts?: number;
  /** The same members have been there for a whole window. */
  readonly steady: boolean;
  /** Every member had messages waiting all that time, so the consume rate is the most that they can do. */
  readonly saturated: boolean;
  readonly topics: readonly TopicDigest[];
}

export interface GroupReport extends GroupDigest {
  readonly topics: readonly TopicReport[];
}

export function digest(report: GroupReport): GroupDigest {
  return { ...report, topics: report.topics.map((topic) => ({ ...topic, partitions: undefined })) };
}

/** The same numbers with no verdict, for when they can no longer be vouched for. */
export function outdated(report: GroupReport): GroupReport {
  const status = 'UNKNOWN';
  const topics = report.topics.map((topic): TopicReport => {
    const partitions = topic.partitions.map((partition): PartitionReport => ({ ...partition, status, complete: 0 }));
    return { ...topic, status, keepsUp: false, flagged: { [status]: partitions.map(({ partition }) => partition) }, partitions };
  });
  return { ...report, status, observedSeconds: 0, steady: false, saturated: false, topics };
}

/** Unknown when any part is. */
export function total<T>(parts: readonly T[], read: (part: T) => number | undefined): number | undefined {
  const sum = parts.reduce((soFar, part) => soFar + (read(part) ?? NaN), 0);
  return Number.isNaN(sum) || parts.length === 0 ? undefined : rounded(sum);
}

/** Of the parts that are known. */
export function extreme<T>(
  pick: (a: number, b: number) => number,
  parts: readonly T[],
  read: (part: T) => number | undefined,
): number | undefined {
  return parts.reduce<number | undefined>((best, part) => {
    const value = read(part);
    return value === undefined ? best : pick(best ?? value, value);
  }, undefined);
}

export function rounded(value: number): number {
  return Math.round(value * 1000) / 1000;
}
