import { clustersNamed } from '../../core/address.ts';
import { valueOf, type Fact } from '../../core/fact.ts';
import type { Problem } from '../../core/finding.ts';
import type { KubeObject } from '../../core/objects.ts';
import type { Policy } from '../../core/policy/policy.ts';
import { messageOf } from '../../core/user-error.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import { readKedaInstallation, type KedaInstallation } from '../../facts/cluster/keda-installation.ts';
import { connectLikeKubectl } from '../../facts/cluster/kubeconfig.ts';
import { liveNeighbours } from '../../facts/cluster/live-neighbours.ts';
import { readPublishedSettings } from '../../facts/cluster/published-settings.ts';
import { readReports, type StoredReport } from '../../facts/cluster/reports.ts';
import { hasStatus } from '../../facts/cluster/transport.ts';
import type { World } from '../../facts/evaluate.ts';
import type { ScopeFlags } from '../flags.ts';
import { progress } from '../terminal.ts';
import { readStoredObjects } from './stored-objects.ts';

/** The cluster at one moment. */
export interface ClusterView {
  readonly client: ClusterClient;
  /** From -n or the context. Undefined when stored objects of all namespaces were read. */
  readonly namespace: string | undefined;
  readonly description: string;
  /** The ScaledObjects and ScaledJobs that the flags select, of any trigger type. */
  readonly objects: readonly KubeObject[];
  readonly problems: readonly Problem[];
  readonly installation: KedaInstallation | undefined;
  /** What the webhook publishes. */
  readonly published: Policy;
  /** All but Kafka. Without neighbours when the cluster did not answer. */
  readonly world: World;
  notes(): string[];
  /** None when they cannot be read. */
  reports(): Promise<StoredReport[]>;
}

export interface LiveCluster {
  readonly client: ClusterClient;
  /** Without `names`, no stored object is selected. */
  view(names: readonly string[] | undefined): Promise<ClusterView>;
}

/** Each key of the user's policy replaces the published one, but the clusters of both are kept. */
function combined(published: Policy, own: Policy = {}): Policy {
  const theirs = published.clusters ?? [];
  const ours = own.clusters?.map((cluster) => ({
    ...cluster,
    rules: cluster.rules ?? clustersNamed(theirs, cluster.bootstrapServers)[0]?.rules,
  }));
  return { ...published, ...own, clusters: [...(ours ?? []), ...theirs] };
}

function settingsNotes(published: Fact<Policy>, own: Policy | undefined, kedaVersion: string | undefined): string[] {
  const notes: string[] = [];
  if (published.state === 'unknown') notes.push(`${published.reason} Findings may differ from the webhook's.`);
  if (published.state === 'absent' && !own) notes.push('No webhook has published its settings in this cluster, so the defaults apply.');
  if (!kedaVersion) notes.push("KEDA's version could not be read, so every supported version was considered. Set it with --keda-version.");
  return notes;
}

/** Undefined when the cluster answers. A refusal of this one request is an answer. */
async function whyUnusable(client: ClusterClient): Promise<string | undefined> {
  return client.transport.json({ path: '/api' }).then(
    () => undefined,
    (error: unknown) => (hasStatus(error, 403) && !/impersonate/.test(messageOf(error)) ? undefined : messageOf(error)),
  );
}

async function readView(
  client: ClusterClient,
  flags: ScopeFlags,
  own: Policy | undefined,
  names?: readonly string[],
): Promise<ClusterView> {
  progress('Reading the cluster');
  const namespace = flags.namespace ?? client.namespace;
  const view: ClusterView = {
    client,
    namespace,
    description: '',
    objects: [],
    problems: [],
    installation: undefined,
    published: {},
    world: { policy: own ?? {} },
    notes: () => [],
    reports: () => Promise.resolve([]),
  };
  // Files can still be checked without the cluster.
  const unusable = names ? undefined : await whyUnusable(client);
  if (unusable) return { ...view, problems: [{ message: unusable }] };

  const readSettings = async (): Promise<[Fact<Policy>, KedaInstallation]> => {
    const published = await readPublishedSettings(client);
    return [published, await readKedaInstallation(client, own?.kedaNamespace ?? valueOf(published)?.kedaNamespace)];
  };
  const [stored, [settings, installation]] = await Promise.all([names && readStoredObjects(client, names, flags), readSettings()]);
  const published = valueOf(settings) ?? {};
  const policy = { ...combined(published, own), kedaNamespace: installation.namespace };
  const kedaVersion = policy.kedaVersion ?? installation.version;
  const metricsApiDown = installation.health.some(({ component, state }) => component === 'metrics-api' && state === 'unhealthy');
  const neighbours = liveNeighbours(client, { secrets: true });
  if (stored?.complete) neighbours.provide({ kind: 'ScaledObject', namespace: stored.namespace }, stored.objects);
  const notes = [...(stored?.notes ?? []), ...settingsNotes(settings, own, flags.kedaVersion ?? kedaVersion)];
  const looked = stored ? stored.namespace : namespace;
  return {
    ...{ client, installation, published, namespace: looked, objects: stored?.objects ?? [], problems: stored?.problems ?? [] },
    description: `${client.transport.server.host}, ${looked === undefined ? 'all namespaces' : `namespace ${looked}`}`,
    world: { policy, kedaVersion, metricsApiDown, neighbours },
    notes: () => [...notes, ...neighbours.unseen],
    reports: () => readReports(client, looked).catch(() => []),
  };
}

/** Undefined when no kubeconfig names a cluster. `own` is the user's policy. */
export function openCluster(flags: ScopeFlags, own: Policy | undefined): LiveCluster | undefined {
  const client = connectLikeKubectl(flags);
  return client && { client, view: (names) => readView(client, flags, own, names) };
}
