import { CommitRing } from './commit-ring.ts';
import { rounded, type Owner, type PartitionReport, type Status } from './report.ts';
import { alwaysLagged, judgePartition, markerLag } from './status.ts';
import type { Pace, TopicHistory } from './topic-history.ts';

/** What holds for all of a group's partitions at the end of an interval. */
export interface Circumstances extends Pace {
  readonly now: number;
  /** The commits are current. */
  readonly seen: boolean;
  readonly asleep: boolean;
  /** Polling cannot see a commit that repeats its offset. */
  readonly polled: boolean;
  readonly hasMembers: boolean;
  /** Some partition of the group has been seen to commit again and again. */
  readonly commitsOften: boolean;
}

/** Kafka Streams commits every 30s by default. */
const slowestUsualCommitMs = 35_000;

/** One group's progress on one partition. Commits are thinned, as they come, to each interval's first and last and their count. */
export class PartitionWindow {
  readonly commits: CommitRing;
  private count = 0;
  private firstOffset = NaN;
  private firstAt = NaN;
  private lastOffset = NaN;
  private lastAt = NaN;
  private position = -1;
  private previousCommitAt = NaN;
  private end = NaN;
  private since = NaN;
  private caughtUpAt = -Infinity;
  private markerSince = NaN;
  /** The oldest waiting message, and when it came. Remembered, since the topic's history blurs with age. */
  private head = NaN;
  private headArrival = NaN;

  constructor(window: number) {
    this.commits = new CommitRing(window);
  }

  /** `position` is the record's own offset. A transaction can end after a later commit, and then Kafka keeps the later one. */
  commit(offset: number, time: number, position: number): void {
    if (position < this.position) return;
    if (this.count++ === 0) {
      this.firstOffset = offset;
      this.firstAt = time;
    }
    this.lastOffset = offset;
    this.lastAt = time;
    this.position = position;
  }

  /** An offset that a coordinator gave. A streamed commit of this interval may be newer, so it stands. */
  polled(offset: number, now: number): void {
    if (this.count > 0 || offset === this.lastOffset) return;
    this.commit(offset, now, this.position);
    this.position = -1;
  }

  get hasNewCommit(): boolean {
    return this.count > 0;
  }

  /** Ends the interval. Call it before end offsets are read, so that lag is never negative. */
  close(now: number): void {
    const { commits, count, firstOffset, firstAt, lastOffset, lastAt } = this;
    if (count === 0) return;
    const moved = commits.size === 0 || lastOffset !== commits.offset(-1);
    // Many clients commit only what is new, and their wait for a message says nothing of their commit interval.
    const waited = moved && this.caughtUpAt > commits.seenAt(-1);
    const pause = count > 1 ? (lastAt - firstAt) / (count - 1) : waited ? NaN : lastAt - this.previousCommitAt;
    if (firstOffset > lastOffset) commits.push(firstOffset, firstAt, now, Math.max(0, this.end - firstOffset), NaN);
    // The first offset seen was committed at some unknown time before.
    this.previousCommitAt = commits.size === 0 && this.position < 0 ? NaN : lastAt;
    commits.push(lastOffset, lastAt, now, Number.isNaN(this.end) ? Infinity : Math.max(0, this.end - lastOffset), pause);
    if (moved) this.markerSince = NaN;
    this.count = 0;
  }

  /** It had messages waiting at every commit of the window. */
  get backlogged(): boolean {
    return this.commits.size > 2 && alwaysLagged(this.commits);
  }

  /** Its lag is only what came since its last commit, and the next is not overdue. */
  keepsUp(now: number): boolean {
    return this.caughtUpAt === now || (this.commits.lag(-1) <= markerLag && !this.isOverdue(now));
  }

  report(partition: number, owner: Owner | undefined, history: TopicHistory | undefined, circumstances: Circumstances): PartitionReport {
    const { now, asleep, intervalMs, window } = circumstances;
    const { commits } = this;
    const offset = commits.offset(-1);
    const end = history?.latest?.ends[partition];
    if (!history || end === undefined || !circumstances.seen || history.latest?.time !== now) {
      this.restart(NaN);
      return {
        partition,
        status: 'UNKNOWN',
        owner,
        offset,
        lag: Number.isNaN(this.end) ? undefined : Math.max(0, this.end - offset),
        complete: 0,
      };
    }
    // A group that wakes gets a whole window to start in.
    if (asleep || Number.isNaN(this.since)) this.restart(now);
    const lag = Math.max(0, end - offset);
    const windowMs = intervalMs * window;
    this.end = end;
    if (lag <= markerLag) this.caughtUpAt = now;
    if (lag === markerLag && Number.isNaN(this.markerSince)) this.markerSince = now;
    const marker = lag === markerLag && now - this.markerSince >= windowMs;
    const behindMarker = this.caughtUpAt - this.markerSince >= windowMs;
    const arrival = lag === 0 || marker ? now : this.arrivalOf(partition, behindMarker ? offset + markerLag : offset, history);
    return {
      partition,
      status: asleep ? 'ASLEEP' : this.status(lag, windowMs, circumstances),
      owner,
      offset,
      lag,
      lagSeconds: rounded((now - (arrival ?? history.startedAt ?? now)) / 1000),
      olderThanHistory: arrival === undefined || undefined,
      marker: marker || undefined,
      produceRate: history.produceRate(partition),
      consumeRate: asleep ? 0 : this.consumeRate(now, windowMs),
      commitIntervalSeconds: this.commitInterval(circumstances),
      complete: asleep ? 1 : Math.min(1, rounded((now - this.since) / windowMs)),
    };
  }

  private status(lag: number, windowMs: number, { now, polled, hasMembers, commitsOften }: Circumstances): Status {
    const status = judgePartition({ commits: this.commits, lag, now, since: this.since, caughtUpAt: this.caughtUpAt, windowMs });
    if (status !== 'STOP' || !polled || !hasMembers) return status;
    return commitsOften || now - this.since >= slowestUsualCommitMs ? 'STALL' : 'UNKNOWN';
  }

  private restart(since: number): void {
    this.commits.keepNewest();
    this.since = since;
    this.caughtUpAt = -Infinity;
    if (since > this.commits.seenAt(-1) || Number.isNaN(since)) this.previousCommitAt = NaN;
  }

  private arrivalOf(partition: number, offset: number, history: TopicHistory): number | undefined {
    if (offset !== this.head) {
      this.head = offset;
      this.headArrival = history.arrival(partition, offset) ?? NaN;
    }
    return Number.isNaN(this.headArrival) ? undefined : this.headArrival;
  }

  private seenAt(index: number): number {
    return Math.max(this.commits.seenAt(index), this.since);
  }

  private isOverdue(now: number): boolean {
    const { size } = this.commits;
    return size < 2 || !(now - this.seenAt(-1) <= (2 * (this.seenAt(-1) - this.seenAt(0))) / (size - 1));
  }

  /** From commit to commit while they keep coming, so that a long commit interval does not make it swing. */
  private consumeRate(now: number, windowMs: number): number | undefined {
    const { commits } = this;
    const [first, last, overdue] = [this.seenAt(0), this.seenAt(-1), this.isOverdue(now)];
    if (overdue && now - last >= windowMs) return 0;
    let consumed = 0;
    for (let index = 1; index < commits.size; index++) consumed += Math.max(0, commits.offset(index) - commits.offset(index - 1));
    const elapsed = (overdue ? now : last) - first;
    return elapsed > 0 ? rounded((consumed * 1000) / elapsed) : undefined;
  }

  private commitInterval({ polled, intervalMs }: Circumstances): number | undefined {
    const pauses: number[] = [];
    for (let index = 0; index < this.commits.size; index++) if (this.commits.pause(index) >= 0) pauses.push(this.commits.pause(index));
    const median = pauses.sort((a, b) => a - b)[(pauses.length - 1) >> 1];
    return median === undefined || pauses.length < 2 || (polled && median < 1.5 * intervalMs) ? undefined : rounded(median / 1000);
  }
}
