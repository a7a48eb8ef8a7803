import { noCommit, type GroupFacts } from '../kafka.ts';
import { PartitionWindow, type Circumstances } from './partition-window.ts';
import { extreme, total, worse, type GroupReport, type Owner, type PartitionReport, type Status, type TopicReport } from './report.ts';
import type { Pace, TopicHistory } from './topic-history.ts';

/** By topic, then by partition. */
export type Owners = ReadonlyMap<string, ReadonlyMap<number, Owner>>;

export interface Moment {
  readonly now: number;
  /** How the group's commits reached us in this interval. */
  readonly source: 'stream' | 'poll' | 'none';
  /** KEDA wants no replica. */
  readonly heldAtZero: boolean;
  readonly history: (topic: string) => TopicHistory | undefined;
}

function reportTopic(topic: string, partitions: PartitionReport[], keepsUp: boolean, history: TopicHistory | undefined): TopicReport {
  const flagged: Partial<Record<Status | 'marker', number[]>> = {};
  let status: Status = 'OK';
  for (const row of partitions.sort((a, b) => a.partition - b.partition)) {
    if (row.marker) (flagged.marker ??= []).push(row.partition);
    if (row.status === 'OK') continue;
    if (row.status !== 'ASLEEP') (flagged[row.status] ??= []).push(row.partition);
    status = worse(status, row.status);
  }
  return {
    topic,
    status,
    partitionCount: partitions.length,
    lag: total(partitions, (row) => row.lag),
    lagSeconds: extreme(Math.max, partitions, (row) => row.lagSeconds),
    produceRate: total(partitions, (row) => row.produceRate),
    consumeRate: total(partitions, (row) => row.consumeRate),
    commitIntervalSeconds: extreme(Math.min, partitions, (row) => row.commitIntervalSeconds),
    keepsUp,
    flagged,
    quiet: history?.quiet,
    partitions,
  };
}

/** Turns one group's offsets over time into reports. Each interval: feed it, `close`, read end offsets, `report`. */
export class GroupObserver {
  readonly topics = new Map<string, Map<number, PartitionWindow>>();
  members: number | undefined;
  private hosts: number | undefined;
  private owners: Owners | undefined;
  private membersSince = Infinity;
  private since: number | undefined;
  private committed = false;
  private commitsOften = false;

  constructor(
    readonly group: string,
    private readonly pace: Pace,
  ) {}

  window(topic: string, partition: number): PartitionWindow {
    let windows = this.topics.get(topic);
    if (!windows) this.topics.set(topic, (windows = new Map<number, PartitionWindow>()));
    let window = windows.get(partition);
    if (!window) windows.set(partition, (window = new PartitionWindow(this.pace.window)));
    return window;
  }

  forget(topic: string, partition: number): void {
    const windows = this.topics.get(topic);
    if (windows?.delete(partition) && windows.size === 0) this.topics.delete(topic);
  }

  /** Takes in all that the group's coordinator knows. */
  polled({ offsets, members, hosts }: GroupFacts, now: number, owners?: Owners): void {
    if (members !== this.members || this.membersSince === Infinity) this.membersSince = now;
    [this.members, this.hosts, this.owners] = [members, hosts, owners];
    for (const [topic, windows] of this.topics) {
      for (const [partition, window] of windows) {
        if ((offsets.get(topic)?.[partition] ?? noCommit) === noCommit && !window.hasNewCommit) this.forget(topic, partition);
      }
    }
    for (const [topic, list] of offsets) {
      list.forEach((offset, partition) => offset !== noCommit && this.window(topic, partition).polled(offset, now));
    }
  }

  close(now: number): void {
    this.committed = false;
    for (const windows of this.topics.values()) {
      for (const window of windows.values()) {
        this.committed ||= window.hasNewCommit && window.commits.size > 0;
        window.close(now);
        this.commitsOften ||= window.commits.size > 2;
      }
    }
  }

  report({ now, source, heldAtZero, history }: Moment): GroupReport {
    const { group, members, hosts, pace, commitsOften } = this;
    const seen = source !== 'none';
    // A consumer that assigns its own partitions is no member, but it commits.
    const asleep = seen && heldAtZero && !members && !this.committed;
    const circumstances: Circumstances = {
      ...pace,
      now,
      seen,
      asleep,
      polled: source === 'poll',
      hasMembers: Boolean(members),
      commitsOften,
    };
    this.since = seen ? (this.since ?? now) : undefined;

    const topics: TopicReport[] = [];
    const busy = new Map<string | number, boolean>();
    for (const [topic, windows] of this.topics) {
      const [topicHistory, owners] = [history(topic), this.owners?.get(topic)];
      const rows: PartitionReport[] = [];
      let keepsUp = true;
      for (const [partition, window] of windows) {
        if (window.commits.size === 0) continue;
        const row = window.report(partition, owners?.get(partition), topicHistory, circumstances);
        rows.push(row);
        keepsUp &&= window.keepsUp(now);
        // Where owners are unknown, any partition may be some member's only one.
        const member = this.owners ? row.owner?.memberId : busy.size;
        if (member !== undefined && !busy.get(member))
          busy.set(member, window.backlogged && (row.status === 'OK' || row.status === 'WARN'));
      }
      if (rows.length > 0) topics.push(reportTopic(topic, rows, keepsUp, topicHistory));
    }
    const steady = seen && now - Math.max(this.membersSince, this.since ?? now) >= pace.intervalMs * pace.window;
    return {
      group,
      status: topics.reduce<Status>((soFar, { status }) => worse(soFar, status), asleep ? 'ASLEEP' : topics.length > 0 ? 'OK' : 'UNKNOWN'),
      time: now,
      observedSeconds: (now - (this.since ?? now)) / 1000,
      polledEverySeconds: source === 'poll' ? pace.intervalMs / 1000 : undefined,
      members,
      hosts,
      steady,
      saturated: steady && busy.size > 0 && [...busy.values()].every(Boolean),
      topics,
    };
  }
}
