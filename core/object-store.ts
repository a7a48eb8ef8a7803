import { absent, known, unknown, type Absent, type Fact, type Unknown } from './fact.ts';
import type { Neighbours, Reference } from './neighbours.ts';
import { asRecord, asText, dig, type KubeObject } from './objects.ts';

export function referenceKey({ kind, namespace = '', name = '' }: Reference): string {
  return `${kind}/${namespace}/${name}`;
}

export function referenceTo({ kind, metadata }: KubeObject): Reference {
  return { kind, namespace: asText(metadata.namespace), name: asText(metadata.name) };
}

/** The workload that a ScaledObject scales. */
export function scaleTarget(object: KubeObject): (Reference & { name: string }) | undefined {
  const target = asRecord(asRecord(object.spec).scaleTargetRef);
  const name = asText(target.name);
  if (!name) return undefined;
  return {
    kind: asText(target.kind) ?? 'Deployment',
    apiVersion: asText(target.apiVersion),
    namespace: asText(object.metadata.namespace),
    name,
  };
}

/** The topic that a Strimzi KafkaTopic declares. */
export function declaredName({ spec, metadata }: KubeObject): string {
  return asText(dig(spec, 'topicName')) ?? asText(metadata.name) ?? '';
}

/** The key under which `kafkaTopics` or `scalers` finds an object. */
function lookupKey(object: KubeObject): string | undefined {
  if (object.kind === 'KafkaTopic') return `topic ${declaredName(object)}`;
  const target = object.kind === 'ScaledObject' ? scaleTarget(object) : undefined;
  return target && referenceKey(target);
}

const none: readonly KubeObject[] = [];

/** Objects in memory. What it lacks is unknown, unless `settle` says that it is absent. */
export class ObjectStore implements Neighbours {
  readonly #objects = new Map<string, KubeObject>();
  readonly #lookups = new Map<string, Set<KubeObject>>();
  readonly #scopes = new Map<string, Absent | Unknown>();
  readonly #fallback: Unknown;

  constructor(reason: string) {
    this.#fallback = unknown(reason);
  }

  put(object: KubeObject): void {
    const reference = referenceTo(object);
    this.delete(reference);
    this.#objects.set(referenceKey(reference), object);
    const key = lookupKey(object);
    if (key) this.#lookups.set(key, (this.#lookups.get(key) ?? new Set<KubeObject>()).add(object));
  }

  delete(reference: Reference): void {
    const object = this.#objects.get(referenceKey(reference));
    if (!object) return;
    this.#objects.delete(referenceKey(reference));
    const key = lookupKey(object) ?? '';
    const others = this.#lookups.get(key);
    if (others?.delete(object) && others.size === 0) this.#lookups.delete(key);
  }

  /** Says what a miss means for one object, a kind in a namespace, or a kind everywhere: absent, or unknown and why. */
  settle(scope: Reference, miss: Absent | Unknown = absent): void {
    this.#scopes.set(referenceKey(scope), miss);
  }

  get(reference: Reference & { name: string }): Fact<KubeObject> {
    const key = referenceKey(reference);
    const object = this.#objects.get(key);
    return object ? known(object) : (this.#scopes.get(key) ?? this.#miss(reference.kind, reference.namespace));
  }

  kafkaTopics(topic: string): readonly KubeObject[] {
    return this.#lookup(`topic ${topic}`);
  }

  scalers(namespace: string | undefined, kind: string, name: string): Fact<readonly KubeObject[]> {
    const miss = this.#miss('ScaledObject', namespace);
    return miss.state === 'unknown' ? miss : known(this.#lookup(referenceKey({ kind, namespace, name })));
  }

  #lookup(key: string): readonly KubeObject[] {
    const objects = this.#lookups.get(key);
    return objects ? [...objects] : none;
  }

  #miss(kind: string, namespace: string | undefined): Absent | Unknown {
    if (this.#scopes.size === 0) return this.#fallback;
    return this.#scopes.get(referenceKey({ kind, namespace })) ?? this.#scopes.get(referenceKey({ kind })) ?? this.#fallback;
  }
}
