import pLimit from 'p-limit';
import { absent, known, unknown, type Fact } from '../../core/fact.ts';
import { append } from '../../core/lists.ts';
import type { Reference } from '../../core/neighbours.ts';
import { ObjectStore, referenceKey } from '../../core/object-store.ts';
import type { KubeObject } from '../../core/objects.ts';
import { messageOf } from '../../core/user-error.ts';
import type { NeighbourSource } from '../neighbour-source.ts';
import type { Named } from './client.ts';
import { concurrentReads, type Reader } from './shared-reads.ts';
import { hasStatus } from './transport.ts';

export interface NeighbourOptions {
  /** Whether Secrets may be read at all. */
  readonly secrets: boolean;
}

export const secretsNotRead = unknown('Secrets are not read.');

/** From this many objects of a kind, one list is quicker than a read of each. */
const listFrom = 20;
/** Large, and most of them none of our business. */
const neverListed = new Set(['Secret', 'ConfigMap']);

export function isNamed(reference: Reference): reference is Named {
  return reference.name !== undefined;
}

/** Names no object, so that one reason covers all that share its cause. */
function whyUnread({ kind, namespace }: Reference, error: unknown): string {
  const where = namespace === undefined ? 'across the cluster' : `in namespace ${namespace}`;
  return hasStatus(error, 403) ? `There is no permission to read ${kind}s ${where}.` : `${kind}s could not be read. ${messageOf(error)}`;
}

export async function readNeighbour(client: Reader, reference: Named): Promise<Fact<KubeObject>> {
  try {
    const object = await client.get(reference);
    return object ? known(object) : absent;
  } catch (error) {
    return unknown(whyUnread(reference, error));
  }
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string | undefined): T[][] {
  const groups = new Map<string | undefined, T[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return [...groups.values()];
}

/** Reads each neighbour from the cluster when it is first needed, and never again. */
export class LiveNeighbours extends ObjectStore implements NeighbourSource {
  /** What could not be read, a sentence for each cause. */
  readonly unseen = new Set<string>();
  private readonly settled = new Set<string>();
  private readonly limit = pLimit(concurrentReads);

  constructor(
    private readonly client: Reader,
    { secrets }: NeighbourOptions,
  ) {
    super('The cluster was not asked.');
    if (!secrets) this.record({ kind: 'Secret' }, secretsNotRead);
  }

  /** Takes a complete list that the caller already has, so that it is not read again. */
  provide(scope: Reference, objects: readonly KubeObject[]): void {
    for (const object of objects) this.put(object);
    this.record(scope, absent);
  }

  async load(references: readonly Reference[]): Promise<void> {
    const wanted = references.filter((reference) => !this.isSettled(reference));
    await Promise.all(groupBy(wanted, ({ kind, apiVersion }) => `${apiVersion ?? ''} ${kind}`).map((ofKind) => this.loadKind(ofKind)));
  }

  /** Lists the whole cluster, else each namespace, else reads one by one: whichever is first both worthwhile and allowed. */
  private async loadKind(references: readonly Reference[]): Promise<void> {
    const byNamespace = groupBy(references, ({ namespace }) => namespace);
    if (byNamespace.length > 1 && (await this.tryList(references, undefined))) return;
    await Promise.all(
      byNamespace.map(async (inNamespace) => {
        if (!(await this.tryList(inNamespace, inNamespace[0]?.namespace))) await Promise.all(inNamespace.map((one) => this.read(one)));
      }),
    );
  }

  private async tryList(references: readonly Reference[], namespace: string | undefined): Promise<boolean> {
    const [first] = references;
    if (!first || references.length < listFrom || neverListed.has(first.kind)) return false;
    return this.readList({ kind: first.kind, apiVersion: first.apiVersion, namespace }).then(
      () => true,
      () => false,
    );
  }

  private async readList(scope: Reference): Promise<void> {
    const objects = await this.limit(() => this.client.list(scope)).catch((error: unknown) => {
      if (hasStatus(error, 404)) return [];
      throw error;
    });
    this.provide(scope, objects);
  }

  private async read(reference: Reference): Promise<void> {
    const fact = isNamed(reference)
      ? await this.limit(() => readNeighbour(this.client, reference))
      : await this.readList(reference).catch((error: unknown) => unknown(whyUnread(reference, error)));
    if (!fact) return;
    if (fact.state === 'unknown') this.unseen.add(fact.reason);
    this.record(reference, fact);
  }

  private record(reference: Reference, fact: Fact<KubeObject>): void {
    this.settled.add(referenceKey(reference));
    if (fact.state === 'known') this.put(fact.value);
    else this.settle(reference, fact);
  }

  private isSettled(reference: Reference): boolean {
    const { kind, namespace } = reference;
    return [reference, { kind, namespace }, { kind }].some((scope) => this.settled.has(referenceKey(scope)));
  }
}

export function liveNeighbours(client: Reader, options: NeighbourOptions): LiveNeighbours {
  return new LiveNeighbours(client, options);
}
