import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { known, unknown, valueOf, type Fact } from '../core/fact.ts';
import { append } from '../core/lists.ts';
import type { Neighbours, Reference } from '../core/neighbours.ts';
import { declaredName, referenceKey, referenceTo, scaleTarget } from '../core/object-store.ts';
import { asText, hasKafkaTrigger, type KubeObject } from '../core/objects.ts';
import type { Input } from './evaluate.ts';
import { isScalerKind, type Manifest } from './files/objects.ts';

const ambiguous = unknown('Several files define it differently.');

const anywhere = '';
const folderOf = (file: string): string => `${dirname(file)}/`;

/** Objects that name no namespace are rivals only within a folder. */
function targetKey(target: Reference, file: string): string {
  return target.namespace === undefined ? folderOf(file) + referenceKey(target) : referenceKey(target);
}

/** A tree often holds one name many times, once for each environment, so the nearest definition counts. */
class ManifestIndex {
  /** By reference, then by file, by folder with a slash at its end, and `anywhere`. */
  readonly #definitions = new Map<string, Map<string, Fact<KubeObject>>>();
  readonly #scalers = new Map<string, KubeObject[]>();
  #scalerKeys: Set<string> | undefined;
  /** By the topic that they declare. */
  readonly #topics = new Map<string, KubeObject[]>();

  add(object: KubeObject, file: string): void {
    const target = object.kind === 'ScaledObject' && scaleTarget(object);
    if (target) append(this.#scalers, targetKey(target, file), object);
    if (isScalerKind(object.kind)) return;
    const key = referenceKey(referenceTo(object));
    const scopes = this.#definitions.get(key) ?? new Map<string, Fact<KubeObject>>();
    this.#definitions.set(key, scopes);
    for (const scope of [file, folderOf(file), anywhere]) {
      const earlier = scopes.get(scope);
      scopes.set(scope, !earlier || isDeepStrictEqual(valueOf(earlier), object) ? known(object) : ambiguous);
    }
    if (object.kind === 'KafkaTopic') append(this.#topics, declaredName(object), object);
  }

  #nearest(reference: Reference, file: string): Fact<KubeObject> | undefined {
    const scopes = this.#definitions.get(referenceKey(reference));
    return scopes?.get(file) ?? scopes?.get(folderOf(file)) ?? scopes?.get(anywhere);
  }

  /** Each as its nearest definition has it or, where none is nearest, as all do. Files replace what is stored. */
  #kafkaTopics(topic: string, file: string, behind: Neighbours): readonly KubeObject[] {
    const stored = behind.kafkaTopics(topic);
    const written = this.#topics.get(topic)?.map((object) => valueOf(this.#nearest(referenceTo(object), file)) ?? object);
    if (!written) return stored;
    const unreplaced = stored.filter((object) => !this.#nearest(referenceTo(object), file));
    return [...written.filter((object) => declaredName(object) === topic), ...unreplaced];
  }

  layer(file: string, behind: Neighbours): Neighbours {
    return {
      get: (reference) => this.#nearest(reference, file) ?? behind.get(reference),
      kafkaTopics: (topic) => this.#kafkaTopics(topic, file, behind),
      scalers: (namespace, kind, name) => {
        const inFiles = this.#scalers.get(targetKey({ kind, namespace, name }, file)) ?? [];
        const stored = valueOf(behind.scalers(namespace, kind, name))?.filter((object) => !this.#replaces(object));
        return known(stored?.length ? [...inFiles, ...stored] : inFiles);
      },
    };
  }

  #replaces(stored: KubeObject): boolean {
    this.#scalerKeys ??= new Set([...this.#scalers.values()].flat().map((object) => referenceKey(referenceTo(object))));
    return this.#scalerKeys.has(referenceKey(referenceTo(stored)));
  }
}

/** Makes manifests each other's neighbours. `namespace` is given to those that name none, as kubectl would. */
export function manifestInputs(manifests: readonly Pick<Manifest, 'object' | 'source'>[], namespace?: string): Input[] {
  const index = new ManifestIndex();
  const inputs: Input[] = [];
  for (const { object: written, source } of manifests) {
    const clusterWide = written.kind === 'ClusterTriggerAuthentication';
    const placed = clusterWide ? undefined : asText(written.metadata.namespace) || namespace;
    const object = placed === written.metadata.namespace ? written : { ...written, metadata: { ...written.metadata, namespace: placed } };
    index.add(object, source.file);
    if (hasKafkaTrigger(object)) inputs.push({ object, origin: 'file', source, layer: (behind) => index.layer(source.file, behind) });
  }
  return inputs;
}
