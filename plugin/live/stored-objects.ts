import type { Problem } from '../../core/finding.ts';
import { hasKafkaTrigger, type KubeObject } from '../../core/objects.ts';
import { quote } from '../../core/text.ts';
import { messageOf, UserError } from '../../core/user-error.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import { hasStatus } from '../../facts/cluster/transport.ts';
import type { ScopeFlags } from '../flags.ts';
import { parseName, scalerKinds } from '../names.ts';

export interface StoredObjects {
  /** Of any trigger type. */
  readonly objects: KubeObject[];
  /** Undefined for all. */
  readonly namespace: string | undefined;
  /** `objects` holds every ScaledObject of the namespace. */
  readonly complete: boolean;
  readonly problems: Problem[];
  readonly notes: string[];
}

async function getNamed(client: ClusterClient, text: string, namespace: string): Promise<KubeObject[] | Problem> {
  const { name, kinds } = parseName(text);
  const answers = await Promise.allSettled(kinds.map((kind) => client.get({ kind, namespace, name })));
  const found = answers.flatMap((answer) => (answer.status === 'fulfilled' ? (answer.value ?? []) : []));
  if (found.some(hasKafkaTrigger)) return found;
  if (found[0]) return { message: `${found[0].kind} ${quote(name)} has no Kafka trigger.` };
  const failure = answers.find((answer) => answer.status === 'rejected');
  if (failure) return { message: messageOf(failure.reason) };
  const hint = /\.(ya?ml|json)$/.test(name) ? ' Name a file with -f.' : '';
  return { message: `Namespace ${namespace} has no ${kinds.join(' or ')} named ${quote(name)}.${hint}` };
}

async function listAll(client: ClusterClient, namespace: string | undefined, labelSelector: string | undefined): Promise<StoredObjects> {
  const stored: StoredObjects = { objects: [], namespace, complete: !labelSelector, problems: [], notes: [] };
  const [objects, jobs] = await Promise.allSettled(scalerKinds.map((kind) => client.list({ kind, namespace, labelSelector })));
  if (objects?.status !== 'fulfilled') throw objects?.reason;
  if (jobs?.status === 'fulfilled') return { ...stored, objects: objects.value.concat(jobs.value) };
  if (hasStatus(jobs?.reason, 403)) stored.notes.push('ScaledJobs were not checked: there is no permission to list them.');
  else if (!hasStatus(jobs?.reason, 404)) stored.problems.push({ message: messageOf(jobs?.reason) });
  return { ...stored, objects: objects.value };
}

async function listAllowed(client: ClusterClient, namespace: string | undefined, selector: string | undefined): Promise<StoredObjects> {
  try {
    return await listAll(client, namespace, selector);
  } catch (error) {
    if (hasStatus(error, 404)) throw new UserError('The cluster has no ScaledObject resource, so KEDA is not installed there.');
    if (namespace !== undefined || !hasStatus(error, 403)) throw error;
    const own = await listAll(client, client.namespace, selector);
    own.problems.push({
      message: `There is no permission to list ScaledObjects across the cluster. Only namespace ${client.namespace} was checked.`,
    });
    return own;
  }
}

/** What NAME..., -n, -A and -l select. */
export async function readStoredObjects(client: ClusterClient, names: readonly string[], flags: ScopeFlags): Promise<StoredObjects> {
  const { allNamespaces, selector, namespace = client.namespace } = flags;
  if (names.length > 0) {
    if (allNamespaces ?? selector) throw new UserError('Names cannot be combined with -A or -l.');
    const answers = await Promise.all([...new Set(names)].map((name) => getNamed(client, name, namespace)));
    const objects = [
      ...new Map(
        answers
          .filter((answer) => Array.isArray(answer))
          .flat()
          .map((object) => [object.metadata.uid, object]),
      ).values(),
    ];
    return { objects, namespace, complete: false, problems: answers.flatMap((answer) => (Array.isArray(answer) ? [] : answer)), notes: [] };
  }

  const stored = await listAllowed(client, allNamespaces ? undefined : namespace, selector);
  if (stored.namespace === undefined || stored.objects.some(hasKafkaTrigger)) return stored;
  // A list succeeds in a namespace that does not exist, so a typing mistake would pass.
  const exists = await client.get({ kind: 'Namespace', name: stored.namespace }).then(Boolean, () => true);
  if (!exists) stored.problems.push({ message: `Namespace ${quote(stored.namespace)} does not exist.` });
  else stored.notes.push(`Only namespace ${stored.namespace} was looked at. Choose another with -n, or all with -A.`);
  return stored;
}
