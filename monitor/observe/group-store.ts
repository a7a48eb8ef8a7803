import { GroupObserver } from '../../core/observe/group-observer.ts';
import type { GroupReport } from '../../core/observe/report.ts';
import type { Pace } from '../../core/observe/topic-history.ts';
import type { OffsetEvents } from '../../facts/kafka/log/offsets-topic.ts';
import type { Filter } from '../stream/filter.ts';

export class TrackedGroup extends GroupObserver {
  /** Its coordinator has news: it is new to us, its members changed, or commits were missed. */
  needsAsking = true;
  /** The stream brought a commit since the last interval. */
  heard = false;
  /** When the stream or its coordinator last told us its commits. */
  currentAt = -Infinity;
  askedAt = -Infinity;
  /** The last report of the replica that we took it over from, until we have one of our own. */
  inherited: GroupReport | undefined;
  /** Until then it is UNKNOWN, because another replica was watching it. */
  settlingUntil = 0;
}

/** The groups of one cluster that this replica watches, fed by the stream. */
export class GroupStore implements OffsetEvents {
  readonly groups = new Map<string, TrackedGroup>();
  /** A group was turned away for lack of room. */
  overflowed = false;
  private partitions = 0;

  constructor(
    private readonly pace: Pace,
    private readonly filter: Filter,
    private readonly maxPartitions: number,
  ) {}

  track(name: string): TrackedGroup | undefined {
    let group = this.groups.get(name);
    if (group || !this.filter.group(name)) return group;
    if (Math.max(this.partitions, this.groups.size) >= this.maxPartitions) this.overflowed = true;
    else this.groups.set(name, (group = new TrackedGroup(name, this.pace)));
    return group;
  }

  commit(name: string, topic: string, partition: number, offset: number, time: number, position: number): void {
    const group = this.track(name);
    if (!group || !(group.topics.has(topic) || this.filter.topic(topic))) return;
    group.heard = true;
    // Kafka stores any number that a client commits, and reads a negative one as no commit.
    if (offset < 0) group.forget(topic, partition);
    else group.window(topic, partition).commit(offset, time, position);
  }

  tombstone(name: string, topic: string, partition: number): void {
    const group = this.groups.get(name);
    group?.forget(topic, partition);
    if (group) group.needsAsking = true;
  }

  groupChanged(name: string): void {
    const group = this.track(name);
    if (group) group.needsAsking = true;
  }

  /** Ends the interval for every group. */
  close(now: number): void {
    this.partitions = 0;
    for (const group of this.groups.values()) {
      group.close(now);
      for (const windows of group.topics.values()) this.partitions += windows.size;
    }
    if (Math.max(this.partitions, this.groups.size) < this.maxPartitions) this.overflowed = false;
  }
}
