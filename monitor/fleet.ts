import { isDeepStrictEqual } from 'node:util';
import type { KafkaRequest, KafkaTarget } from '../core/kafka.ts';
import { clustersNamed } from '../core/address.ts';
import { clusterFor, clusterName } from '../core/policy/lookup.ts';
import type { ClusterPolicy, Policy } from '../core/policy/policy.ts';
import { listOf, quote } from '../core/text.ts';
import { UserError } from '../core/user-error.ts';
import { KafkaClient } from '../facts/kafka/client.ts';
import { LogWriter } from '../facts/kafka/log/writer.ts';
import { policyTarget } from '../facts/routes.ts';
import type { Logger } from '../service/log.ts';
import { AlertBook, type Alert } from './act/alerts.ts';
import { Checkpoints } from './act/checkpoints.ts';
import type { Receiver } from './act/receivers.ts';
import { ClusterMonitor, kafkaTimeoutMs } from './cluster-monitor.ts';
import { parseServers, type Flags } from './flags.ts';
import { watchlistFor, type WatchEntry, type Watchlist } from './observe/watchlist.ts';

export const defaultCluster = 'default';

export interface Watched {
  readonly settings: ClusterPolicy;
  readonly monitor: ClusterMonitor;
}

interface Running extends Watched {
  /** What it was started with: its own target, and that of the checkpoints. */
  readonly targets: readonly (KafkaTarget | undefined)[];
  readonly checkpointClient: KafkaClient | undefined;
}

/** An address from a flag, with the credentials of the policy's entry for it. */
function atAddress(name: string, servers: readonly string[], { clusters = [] }: Policy): ClusterPolicy {
  const [listed] = clustersNamed(clusters, servers);
  return { name, bootstrapServers: servers, connect: listed?.connect, credentials: listed?.credentials };
}

export interface Plan {
  readonly policy: Policy;
  readonly clusters: readonly ClusterPolicy[];
  readonly checkpoints: ClusterPolicy | undefined;
}

/** Throws when the flags and the policy leave nothing to do. */
export function planFor(policy: Policy, { bootstrapServer, checkpointCluster }: Flags): Plan {
  const listed = (policy.clusters ?? []).filter(({ credentials }) => credentials !== 'trigger');
  const clusters = bootstrapServer ? [atAddress(defaultCluster, bootstrapServer, policy)] : listed;
  if (clusters.length === 0)
    throw new UserError('The policy lists no cluster that the monitor can read: it has no trigger to take credentials from.');
  if (new Set(clusters.map(clusterName)).size < clusters.length)
    throw new UserError("Give each of the policy's clusters a name of its own.");
  const named = listed.find((cluster) => clusterName(cluster) === checkpointCluster);
  if (checkpointCluster === undefined || named) return { policy, clusters, checkpoints: named };
  try {
    return { policy, clusters, checkpoints: atAddress('checkpoints', parseServers(checkpointCluster), policy) };
  } catch {
    throw new UserError("--checkpoint-cluster must be the name of one of the policy's clusters, or HOST:PORT.");
  }
}

/** A monitor for each cluster, started anew when its address or credentials change. Alerts outlast that. */
export class Fleet {
  private readonly running = new Map<string, Running>();
  private readonly books = new Map<string, AlertBook>();
  private readonly watchlists = new Map<string, Watchlist>();

  constructor(
    private readonly flags: Flags,
    readonly receivers: readonly Receiver[],
    private readonly log: Logger,
  ) {}

  get clusters(): Watched[] {
    return [...this.running.values()];
  }

  cluster(name: string): Watched | undefined {
    return this.running.get(name);
  }

  openAlerts(): Alert[] {
    return [...this.books.values()].flatMap((book) => book.allOpen());
  }

  /** The name of the cluster that a trigger reads. */
  clusterOf(policy: Policy, { bootstrapServers, namespace }: KafkaRequest): string | undefined {
    const cluster = clusterFor(policy, bootstrapServers, namespace);
    return this.flags.bootstrapServer ? defaultCluster : cluster && clusterName(cluster);
  }

  /** Rejects when some credentials cannot be read or an entry's cluster is unknown, having done the rest. */
  async follow({ clusters, checkpoints }: Plan, entries: readonly WatchEntry[] | undefined, everyGroup: boolean): Promise<void> {
    const failures: string[] = [];
    const targetOf = (cluster: ClusterPolicy | undefined): KafkaTarget | undefined => {
      const target = cluster && policyTarget(cluster);
      return target && 'state' in target ? void failures.push(target.reason) : target;
    };
    for (const name of this.running.keys()) {
      if (clusters.some((cluster) => clusterName(cluster) === name)) continue;
      await this.stopCluster(name);
      for (const { group } of this.books.get(name)?.allOpen() ?? []) this.books.get(name)?.groupGone(group);
    }
    for (const settings of clusters) {
      const name = clusterName(settings);
      this.watchlists.set(name, watchlistFor(name, entries, everyGroup));
      const [target, checkpointTarget] = [targetOf(settings), settings === checkpoints ? undefined : targetOf(checkpoints)];
      const running = this.running.get(name);
      if (running && (!target || isDeepStrictEqual(running.targets, [target, checkpointTarget])))
        this.running.set(name, { ...running, settings });
      else if (target) await this.startCluster(settings, target, checkpointTarget);
    }
    const names = clusters.map(clusterName);
    const stray = entries?.find(({ cluster }) => cluster !== undefined && !names.includes(cluster));
    if (stray) failures.push(`Group ${quote(stray.group)} is not watched: its cluster must be ${listOf(names, 'or')}.`);
    if (failures.length > 0) throw new UserError(failures.join(' '));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.running.keys()].map((name) => this.stopCluster(name)));
  }

  private async startCluster(settings: ClusterPolicy, target: KafkaTarget, checkpointTarget: KafkaTarget | undefined): Promise<void> {
    const { flags, receivers } = this;
    const { name } = target;
    await this.stopCluster(name);
    const log = this.log.child({ cluster: name });
    const notify = (alert: Alert): void => {
      log.warn({ alert: alert.name, group: alert.group, topic: alert.topic, resolved: alert.endsAt !== undefined }, alert.message);
      for (const receiver of receivers) receiver.send(alert);
    };
    const alerts = this.books.get(name) ?? new AlertBook({ afterMs: flags.alertAfter, maxLagAgeMs: flags.maxLagAge, notify });
    this.books.set(name, alerts);
    const checkpointClient = checkpointTarget && new KafkaClient(checkpointTarget, { timeoutMs: kafkaTimeoutMs });
    const monitor = new ClusterMonitor({
      target,
      flags,
      log,
      alerts,
      watchlist: () => this.watchlists.get(name) ?? watchlistFor(name, undefined, false),
      wasDelivered: (alert) => !receivers.some((receiver) => receiver.awaits(alert)),
      actions: checkpointClient && flags.checkpointTopic ? [new Checkpoints(new LogWriter(checkpointClient, flags.checkpointTopic))] : [],
    });
    this.running.set(name, { settings, monitor, targets: [target, checkpointTarget], checkpointClient });
  }

  private async stopCluster(name: string): Promise<void> {
    const running = this.running.get(name);
    await running?.monitor.stop();
    running?.checkpointClient?.close();
    this.running.delete(name);
  }
}
