import type { Fact } from '../../core/fact.ts';
import type { GroupFacts } from '../../core/kafka.ts';
import type { Owners } from '../../core/observe/group-observer.ts';
import type { Owner } from '../../core/observe/report.ts';
import type { KafkaClient } from '../../facts/kafka/client.ts';
import type { Description } from '../../facts/kafka/group-protocol.ts';
import { readGroups } from '../../facts/kafka/groups.ts';
import { readAssignment } from '../../facts/kafka/log/assignment.ts';
import { listGroups } from '../../facts/kafka/log/group-list.ts';
import type { CommitStream } from '../stream/commit-stream.ts';
import type { Filter } from '../stream/filter.ts';
import type { GroupStore, TrackedGroup } from './group-store.ts';
import type { Watchlist } from './watchlist.ts';

const groupsPerRequest = 500;

function ownersOf({ members }: Description): Owners {
  const owners = new Map<string, Map<number, Owner>>();
  for (const { memberId, clientId, clientHost, memberAssignment } of members) {
    const owner = { memberId, clientId, host: clientHost };
    for (const [topic, partitions] of Buffer.isBuffer(memberAssignment) ? readAssignment(memberAssignment) : (memberAssignment ?? [])) {
      const byPartition = owners.get(topic) ?? new Map<number, Owner>();
      owners.set(topic, byPartition);
      for (const partition of partitions) byPartition.set(partition, owner);
    }
  }
  return owners;
}

/** Asks the coordinators what the stream cannot tell: which groups were there before it, their members, and the commits of quiet ones. */
export class GroupFetcher {
  /** How many times a group has been asked about. */
  asked = 0;
  trouble: string | undefined;
  private listedAt: string | undefined;

  constructor(
    private readonly client: KafkaClient,
    private readonly store: GroupStore,
    private readonly stream: CommitStream,
    private readonly filter: Filter,
    private readonly quietMs: number,
  ) {}

  /** Returns the groups that turned out to be gone. */
  async fetch(watchlist: Watchlist, now: number): Promise<string[]> {
    const { store, stream } = this;
    const polling = stream.pollingBecause !== undefined;
    await this.discover(polling, watchlist);
    const gone: string[] = [];
    const due: string[] = [];
    for (const [name, group] of store.groups) {
      if (group.heard) [group.heard, group.currentAt] = [false, now];
      const watched = watchlist.get(name) !== undefined;
      if (polling && !watched && watchlist.known) gone.push(name);
      else if (polling || group.needsAsking || (watched && now - group.currentAt >= this.quietMs)) due.push(name);
    }
    this.trouble = undefined;
    for (let from = 0; from < due.length; from += groupsPerRequest) {
      const names = due.slice(from, from + groupsPerRequest);
      // Cleared first, so that news which comes during the read is not lost.
      for (const name of names) Object.assign(store.groups.get(name) ?? {}, { needsAsking: false });
      await readGroups(this.client, names, {
        set: (name, fact, description) => {
          const group = store.groups.get(name);
          if (group && !this.take(group, fact, description, now)) gone.push(name);
        },
      });
    }
    this.asked += due.length;
    for (const name of gone) store.groups.delete(name);
    return gone;
  }

  /** Lists the groups when the stream may have missed something, and always when there is no stream. */
  private async discover(polling: boolean, watchlist: Watchlist): Promise<void> {
    const { store, stream } = this;
    const state = `${stream.openings} ${stream.tally.corrupt} ${store.overflowed}`;
    if (!polling && state === this.listedAt) return;
    const { names, complete } = await listGroups(this.client);
    for (const name of names) if (stream.owns(name) && (!polling || watchlist.get(name))) store.groupChanged(name);
    if (complete) this.listedAt = state;
  }

  /** False when the group is gone. */
  private take(group: TrackedGroup, fact: Fact<GroupFacts>, description: Description | undefined, now: number): boolean {
    if (fact.state === 'unknown') {
      this.trouble ??= fact.reason;
      group.needsAsking = true;
      return true;
    }
    if (fact.state === 'absent') return group.heard;
    const offsets = new Map([...fact.value.offsets].filter(([topic]) => this.filter.topic(topic)));
    // A kind of group that we cannot describe, such as a streams group, is called Dead.
    const described = fact.value.members !== undefined && fact.value.state !== 'Dead' && description?.errorCode === 0;
    group.polled(described ? { ...fact.value, offsets } : { offsets }, now, described ? ownersOf(description) : undefined);
    group.currentAt = group.askedAt = now;
    // A rebalance that ends writes a record, but one that is under way shows no owners.
    if (described && /Rebalance|Reconciling|Assigning/.test(description.state)) group.needsAsking = true;
    return true;
  }
}
