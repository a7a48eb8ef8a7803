import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { known, unknown, valueOf, type Fact } from '../core/fact.ts';
import { append } from '../core/lists.ts';
import type { Neighbours, Reference } from '../core/neighbours.ts';
import { ObjectStore, referenceKey, referenceTo, scaleTarget } from '../core/object-store.ts';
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
  readonly #topics = new ObjectStore('');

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
    // Under its file's name, so that one environment's KafkaTopic does not replace another's.
    if (object.kind === 'KafkaTopic') this.#topics.put({ ...object, metadata: { ...object.metadata, namespace: `${file} ${key}` } });
  }

  layer(file: string, behind: Neighbours): Neighbours {
    return {
      get: (reference) => {
        const scopes = this.#definitions.get(referenceKey(reference));
        return scopes?.get(file) ?? scopes?.get(folderOf(file)) ?? scopes?.get(anywhere) ?? behind.get(reference);
      },
      kafkaTopics: (topic) => this.#topics.kafkaTopics(topic).concat(behind.kafkaTopics(topic)),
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
