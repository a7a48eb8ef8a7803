import { setImmediate as breathe } from 'node:timers/promises';
import type { KafkaTarget } from '../core/kafka.ts';
import { outdated, type Commit, type GroupReport } from '../core/observe/report.ts';
import type { Pace } from '../core/observe/topic-history.ts';
import { messageOf } from '../core/user-error.ts';
import { KafkaClient } from '../facts/kafka/client.ts';
import { Membership, type Share } from '../facts/kafka/log/membership.ts';
import type { Logger } from '../service/log.ts';
import { repeat, type Repeating } from '../service/repeat.ts';
import type { Action, Findings } from './act/action.ts';
import type { Alert, AlertBook } from './act/alerts.ts';
import { SummaryTopic, type Summary } from './act/summary.ts';
import type { Flags } from './flags.ts';
import { GroupFetcher } from './observe/group-fetcher.ts';
import { GroupStore, type TrackedGroup } from './observe/group-store.ts';
import { TopicStore } from './observe/topic-store.ts';
import type { Watchlist } from './observe/watchlist.ts';
import { CommitStream } from './stream/commit-stream.ts';
import { createFilter } from './stream/filter.ts';
import { Troubles } from './troubles.ts';

export interface ClusterOptions {
  readonly target: KafkaTarget;
  readonly flags: Flags;
  readonly log: Logger;
  readonly watchlist: () => Watchlist;
  readonly alerts: AlertBook;
  /** Whether receivers have heard of an open alert, so that a successor need not tell them. */
  readonly wasDelivered: (alert: Alert) => boolean;
  readonly actions: readonly Action[];
}

export const kafkaTimeoutMs = 15_000;

/** One Kafka cluster through the three stages: stream, observe, act. */
export class ClusterMonitor {
  readonly name: string;
  readonly stream: CommitStream;
  readonly fetcher: GroupFetcher;
  readonly topicStore: TopicStore;
  readonly troubles: Troubles;
  readonly summary: SummaryTopic | undefined;
  /** This replica's own. */
  readonly reports = new Map<string, GroupReport>();
  /** When Kafka last answered, and whether it did so in the last interval. */
  readAt: number | undefined;
  up = false;
  intervals = 0;
  private readonly pace: Pace;
  private readonly store: GroupStore;
  private readonly membership: Membership | undefined;
  private readonly others = new Map<string, Pick<Summary, 'report' | 'alerts'>>();
  private readonly actions: readonly Action[];
  private readonly acting = new Map<Action, Promise<void>>();
  private readonly clients: KafkaClient[] = [];
  private readonly ticking: Repeating;
  private lastTickAt: number | undefined;

  constructor(private readonly options: ClusterOptions) {
    const { target, flags, log, alerts, wasDelivered } = options;
    const connect = (timeoutMs = kafkaTimeoutMs): KafkaClient => {
      const client = new KafkaClient(target, { timeoutMs });
      this.clients.push(client);
      return client;
    };
    const [filter, client] = [createFilter(flags), connect()];
    this.name = target.name;
    this.pace = { intervalMs: flags.interval, window: flags.window };
    this.troubles = new Troubles(log);
    this.store = new GroupStore(this.pace, filter, flags.maxPartitions);
    this.stream = new CommitStream(connect(), this.store, flags.interval);
    this.fetcher = new GroupFetcher(client, this.store, this.stream, filter, this.windowMs / 2);
    this.topicStore = new TopicStore(client, this.pace, filter);
    if (flags.summaryTopic)
      this.summary = new SummaryTopic(connect, flags.summaryTopic, (group) => alerts.open(group).filter(wasDelivered));
    this.actions = [alerts, ...(this.summary ? [this.summary] : []), ...options.actions];
    if (flags.replicaGroup) {
      const settings = { groupId: flags.replicaGroup, sessionMs: flags.sessionTimeout, count: () => this.stream.partitions };
      this.membership = new Membership(connect(flags.sessionTimeout + kafkaTimeoutMs), {
        ...settings,
        onShare: (share) => this.takeShare(share),
      });
    } else {
      this.stream.assign('all');
    }
    const started = this.stream.started();
    this.ticking = repeat({ what: 'observe the cluster', everyMs: flags.interval, log }, () => started.then(() => this.tick()));
  }

  groupNames(): string[] {
    return [...new Set([...this.reports.keys(), ...this.others.keys()])].sort();
  }

  /** From whichever replica watches the group. */
  group(name: string): GroupReport | undefined {
    const report = this.reports.get(name) ?? this.others.get(name)?.report;
    const staleAfterMs = this.reports.has(name) ? this.gapMs : Math.max(3 * this.pace.intervalMs, this.options.flags.sessionTimeout);
    return report && Date.now() - report.time > staleAfterMs ? outdated(report) : report;
  }

  groups(): GroupReport[] {
    return this.groupNames().flatMap((name) => this.group(name) ?? []);
  }

  /** Watched by name, but with no commit that lag could be counted from. */
  uncommittedGroups(): string[] {
    return this.up ? this.options.watchlist().named.filter((name) => !this.group(name)?.topics.length) : [];
  }

  /** Oldest first. Undefined when another replica holds them. */
  commits(group: string, topic: string, partition: number): Commit[] | undefined {
    const ring = this.store.groups.get(group)?.topics.get(topic)?.get(partition)?.commits;
    return ring && Array.from({ length: ring.size }, (_, index) => ring.commit(index));
  }

  async stop(): Promise<void> {
    const stopped = this.ticking.stop();
    await Promise.race([Promise.all(this.acting.values()), new Promise((resolve) => setTimeout(resolve, 2000).unref())]);
    await this.membership?.leave();
    this.stream.stop();
    this.summary?.stop();
    for (const client of this.clients) client.close();
    await stopped;
  }

  private get windowMs(): number {
    return this.pace.intervalMs * this.pace.window;
  }

  /** A pause longer than this is a break in what we have seen. */
  private get gapMs(): number {
    return 3 * this.pace.intervalMs + kafkaTimeoutMs;
  }

  private takeShare(share: Share): void {
    const { alerts, log } = this.options;
    this.stream.assign(share);
    log.info({ partitions: share.partitions.join(), of: share.count }, 'Took a share of the offsets topic');
    for (const name of this.store.groups.keys()) {
      if (this.stream.owns(name)) continue;
      const report = this.reports.get(name);
      if (report) this.others.set(name, { report, alerts: alerts.open(name) });
      alerts.replace(name, []);
      this.reports.delete(name);
      this.store.groups.delete(name);
    }
  }

  /** Reads what other replicas wrote, and takes over those of their groups that are now ours. */
  private readOthers(now: number): void {
    for (const [name, summary] of this.summary?.take() ?? []) {
      if (summary) this.others.set(name, summary);
      else this.others.delete(name);
    }
    for (const [name, { report, alerts }] of this.others) {
      if (!this.stream.owns(name)) continue;
      const group = this.store.track(name);
      if (!group) this.forget(name);
      else if (group.inherited !== report) {
        group.inherited = report;
        group.settlingUntil = now + this.windowMs;
        this.options.alerts.replace(name, [...this.options.alerts.open(name), ...alerts]);
      }
    }
  }

  private forget(name: string): void {
    this.reports.delete(name);
    this.others.delete(name);
    for (const action of this.actions) action.groupGone?.(name);
  }

  private async tick(): Promise<void> {
    const now = Date.now();
    const unbroken = Math.abs(now - (this.lastTickAt ?? now)) <= this.gapMs;
    this.lastTickAt = now;
    const watchlist = this.options.watchlist();
    this.readOthers(now);
    let failure: string | undefined;
    const fail = (error: unknown): undefined => void (failure = messageOf(error));
    for (const name of (await this.fetcher.fetch(watchlist, now).catch(fail)) ?? []) this.forget(name);
    // Commits first, so that lag is never negative.
    this.store.close(now);
    const topicTrouble = await this.topicStore.read(now).catch(fail);
    this.up = failure === undefined;
    if (this.up) this.readAt = now;

    const inCharge = this.membership?.current ?? true;
    let judged = 0;
    for (const group of this.store.groups.values()) {
      this.report(group, now, watchlist, unbroken && inCharge);
      if (++judged % 250 === 0) await breathe();
    }
    this.intervals++;
    this.noteTroubles(failure, topicTrouble);
    const lastCommit: Findings['lastCommit'] = (...key) => this.commits(...key)?.at(-1);
    if (inCharge)
      for (const action of this.actions) this.act(action, { cluster: this.name, now, reports: this.reports, watchlist, lastCommit });
  }

  private report(group: TrackedGroup, now: number, watchlist: Watchlist, trusted: boolean): void {
    const name = group.group;
    // Until its coordinator has answered, a part of its partitions could pass for all.
    if (group.askedAt === -Infinity && (group.inherited ?? group.topics.size === 0)) return;
    const expected = trusted ? this.stream.source(name) : 'none';
    const report = group.report({
      now,
      source: expected === 'poll' && group.askedAt !== now ? 'none' : expected,
      heldAtZero: watchlist.get(name)?.every((watch) => watch.heldAtZero) ?? false,
      history: (topic) => this.topicStore.topics.get(topic)?.history,
    });
    this.reports.set(name, now < group.settlingUntil ? outdated(report) : report);
    if (group.inherited === this.others.get(name)?.report) this.others.delete(name);
    group.inherited = undefined;
  }

  private act(action: Action, findings: Findings): void {
    if (this.acting.has(action)) return;
    const outcome = action.act(findings).catch((error: unknown) => `Could not ${action.what}. ${messageOf(error)}`);
    const done = outcome.then((trouble) => {
      this.acting.delete(action);
      this.troubles.note(action.what, trouble ?? undefined);
    });
    this.acting.set(action, done);
  }

  private noteTroubles(failure: string | undefined, topicTrouble: string | undefined): void {
    const { troubles, fetcher, membership } = this;
    const unless = (trouble: string | undefined, lead: string): string | undefined =>
      failure || !trouble ? undefined : `${lead} ${trouble}`;
    troubles.note('kafka', failure && `Kafka cannot be read. ${failure}`);
    if (!failure) troubles.note('stream', this.stream.trouble);
    troubles.note('topics', unless(topicTrouble, 'Some end offsets cannot be read.'));
    troubles.note('groups', unless(fetcher.trouble, 'Some groups cannot be asked about.'));
    troubles.note('replicas', unless(membership?.trouble, 'This replica has no share of the work.'));
    troubles.note('limit', this.store.overflowed ? 'Some groups are left out: raise --max-partitions, or narrow what is read.' : undefined);
  }
}
