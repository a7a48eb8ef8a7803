import type { Evaluation } from '../core/evaluation.ts';
import type { Problem } from '../core/finding.ts';
import { hasKafkaTrigger } from '../core/objects.ts';
import type { Policy } from '../core/policy/policy.ts';
import { snapshotSource } from '../core/snapshot.ts';
import { plural, quote } from '../core/text.ts';
import { UserError } from '../core/user-error.ts';
import { evaluateInto, kedaOf, type Input, type KafkaSource, type World } from '../facts/evaluate.ts';
import { readManifests, type Manifest, type Manifests } from '../facts/files/manifests.ts';
import { manifestInputs } from '../facts/manifest-inputs.ts';
import { fromFiles, type ScopeFlags } from './flags.ts';
import type { ClusterView, LiveCluster } from './live/cluster.ts';
import type { LiveKafka } from './live/kafka.ts';
import { isNamedBy, parseName } from './names.ts';
import { progress } from './terminal.ts';

/** The objects that a command works on, and where facts about them come from, as of one moment. */
export interface Scope {
  readonly inputs: readonly Input[];
  readonly world: World;
  /** Every object of the files, as written. Empty for stored objects. */
  readonly manifests: readonly Manifest[];
  /** What kept input from being read. */
  readonly problems: readonly Problem[];
  /** What was looked at, in a few words. */
  readonly description: string;
  /** From --policy, before the published settings are added. */
  readonly ownPolicy: Policy | undefined;
  readonly cluster: ClusterView | undefined;
  /** Set when Kafka is dialled. */
  readonly kafka: LiveKafka | undefined;
  /** What could not be seen, by the evaluations so far. */
  notes(): string[];
  /** The scope's own inputs by default. Facts are read once, so a second call judges against the same ones. */
  evaluate(inputs?: readonly Input[]): Promise<Evaluation[]>;
  /** Keeps only a part of each evaluation of its own inputs. */
  evaluateInto<T>(keep: (evaluation: Evaluation) => T): Promise<T[]>;
  /** Reads objects and facts again, over the same connections. */
  reload(): Promise<Scope>;
}

/** What outlives a scope. */
interface Sources {
  readonly policy: Policy | undefined;
  readonly snapshot: KafkaSource | undefined;
  readonly cluster: LiveCluster | undefined;
  readonly kafka: LiveKafka | undefined;
}

const noCluster = 'There is no kubeconfig, so workloads, credentials and settings were not read from a cluster.';
const nothingRead = 'No Kubernetes object was read, Kustomize patches apart. If that is expected, add --allow-empty.';

async function openSources(flags: ScopeFlags): Promise<Sources> {
  const settingsFiles = (flags.policy ?? flags.snapshot) === undefined ? undefined : await import('../facts/settings-files.ts');
  const policy = flags.policy === undefined ? undefined : settingsFiles?.readPolicy(flags.policy);
  const recorded = flags.snapshot === undefined ? undefined : settingsFiles?.readSnapshot(flags.snapshot);
  const live = !fromFiles(flags) || flags.live === true;
  const cluster = live ? (await import('./live/cluster.ts')).openCluster(flags, policy) : undefined;
  if (!cluster && !fromFiles(flags)) throw new UserError('No kubeconfig names a cluster. Set KUBECONFIG, or name manifests with -f.');
  const dials = !recorded && (live || flags.bootstrapServer !== undefined);
  const kafka = dials ? new (await import('./live/kafka.ts')).LiveKafka(flags, policy ?? {}, cluster?.client) : undefined;
  return { policy, snapshot: recorded && snapshotSource(recorded, true), cluster, kafka };
}

async function readFiles({ filename = [], kustomize, exclude, allowEmpty }: ScopeFlags): Promise<Manifests> {
  progress('Reading manifests');
  const found = await readManifests({ files: filename, kustomize, exclude });
  // A `helm template` that failed, or a wrong folder, must not pass.
  if (found.manifests.length + found.problems.length === 0 && !allowEmpty) found.problems.push({ message: nothingRead });
  return found;
}

function chosenFromFiles(all: Input[], names: readonly string[], problems: Problem[]): Input[] {
  const wanted = names.map(parseName);
  for (const name of wanted.filter((each) => !all.some(({ object }) => isNamedBy(each, object)))) {
    problems.push({ message: `The files hold no object named ${quote(name.name)} with a Kafka trigger.` });
  }
  return names.length === 0 ? all : all.filter(({ object }) => wanted.some((name) => isNamedBy(name, object)));
}

function versionNotes(world: World): string[] {
  const { version = '', releases, support } = kedaOf(world);
  const nearest = releases[0]?.version ?? '';
  return support === 'supported' ? [] : [`KEDA ${version} is not a version that we know, so triggers were read as for ${nearest}.`];
}

async function loadScope(names: readonly string[], flags: ScopeFlags, sources: Sources): Promise<Scope> {
  const files = fromFiles(flags) ? await readFiles(flags) : undefined;
  const cluster = await sources.cluster?.view(files ? undefined : names);
  const { manifests = [], problems = [] } = files ?? {};
  problems.push(...(cluster?.problems ?? []));
  const inputs = files
    ? chosenFromFiles(manifestInputs(manifests, cluster?.namespace ?? flags.namespace), names, problems)
    : (cluster?.objects ?? []).filter(hasKafkaTrigger).map((object): Input => ({ object, origin: 'cluster' }));

  const base = cluster?.world ?? { policy: sources.policy ?? {} };
  const known = { ...base, kedaVersion: flags.kedaVersion ?? base.kedaVersion };
  const measures = cluster ?? flags.monitor ?? flags.observe;
  const measured = measures
    ? await (await import('./live/measured.ts')).measuredSource(flags, cluster?.client, sources.kafka, problems)
    : undefined;
  const world: World = { ...known, measured, kafka: sources.snapshot ?? sources.kafka?.source(known, cluster) };
  const paths = [...(flags.filename ?? []), ...(flags.kustomize === undefined ? [] : [flags.kustomize])];
  const fileNames =
    paths.length > 3 ? plural(paths.length, 'path') : paths.map((path) => (path === '-' ? 'standard input' : path)).join(', ');
  const run = <T>(chosen: readonly Input[], keep: (evaluation: Evaluation) => T): Promise<T[]> => {
    progress(`${flags.observe ? 'Observing' : 'Checking'} ${plural(chosen.length, 'object')}${sources.kafka ? ' against Kafka' : ''}`);
    return evaluateInto(chosen, world, keep).finally(() => progress());
  };
  return {
    inputs,
    world,
    manifests,
    problems,
    cluster,
    kafka: sources.kafka,
    ownPolicy: sources.policy,
    description: files ? fileNames : (cluster?.description ?? ''),
    notes: () => [...(cluster?.notes() ?? (flags.live ? [noCluster] : [])), ...versionNotes(world)],
    evaluate: (chosen = inputs) => run(chosen, (evaluation) => evaluation),
    evaluateInto: (keep) => run(inputs, keep),
    reload: () => loadScope(names, flags, sources),
  };
}

/** The one way from the flags of `addScopeFlags` to objects and facts. Connections are closed when `work` ends. */
export async function withScope<T>(names: readonly string[], flags: ScopeFlags, work: (scope: Scope) => Promise<T>): Promise<T> {
  const sources = await openSources(flags);
  try {
    return await work(await loadScope(names, flags, sources));
  } finally {
    progress();
    sources.kafka?.close();
    sources.cluster?.client.close();
  }
}
