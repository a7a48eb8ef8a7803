import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { known, unknown, valueOf, type Fact } from '../core/fact.ts';
import { append } from '../core/lists.ts';
import type { Neighbours } from '../core/neighbours.ts';
import { ObjectStore, referenceKey, referenceTo, scaleTarget } from '../core/object-store.ts';
import { asText, hasKafkaTrigger, type KubeObject } from '../core/objects.ts';
import type { Source } from '../core/source.ts';
import type { Input } from './evaluate.ts';

interface Manifest {
  readonly object: KubeObject;
  readonly source: Source;
}

const ambiguous = unknown('Several files define it differently.');

/** A tree often holds one name many times, once for each environment, so the nearest definition counts. */
class ManifestIndex {
  readonly #definitions = new Map<string, Fact<KubeObject>>();
  readonly #scalers = new Map<string, KubeObject[]>();
  readonly #topics = new ObjectStore('');

  add(object: KubeObject, file: string): void {
    const key = referenceKey(referenceTo(object));
    const folder = dirname(file);
    for (const scope of [`file ${file} ${key}`, `folder ${folder} ${key}`, key]) {
      const earlier = this.#definitions.get(scope);
      this.#definitions.set(scope, !earlier || isDeepStrictEqual(valueOf(earlier), object) ? known(object) : ambiguous);
    }
    // Under its file's name, so that one environment's KafkaTopic does not replace another's.
    if (object.kind === 'KafkaTopic') this.#topics.put({ ...object, metadata: { ...object.metadata, namespace: `${file} ${key}` } });
    const target = object.kind === 'ScaledObject' && scaleTarget(object);
    if (target) append(this.#scalers, `${target.namespace === undefined ? folder : ''} ${referenceKey(target)}`, object);
  }

  layer(file: string, behind: Neighbours): Neighbours {
    const folder = dirname(file);
    return {
      get: (reference) => {
        const key = referenceKey(reference);
        const definitions = this.#definitions;
        return (
          definitions.get(`file ${file} ${key}`) ??
          definitions.get(`folder ${folder} ${key}`) ??
          definitions.get(key) ??
          behind.get(reference)
        );
      },
      kafkaTopics: (topic) => [...this.#topics.kafkaTopics(topic), ...behind.kafkaTopics(topic)],
      scalers: (namespace, kind, name) => {
        const inFiles = this.#scalers.get(`${namespace === undefined ? folder : ''} ${referenceKey({ kind, namespace, name })}`) ?? [];
        // A stored object that the files replace no longer counts.
        const stored = valueOf(behind.scalers(namespace, kind, name))?.filter(
          (object) => !this.#definitions.has(referenceKey(referenceTo(object))),
        );
        return known(stored?.length ? [...inFiles, ...stored] : inFiles);
      },
    };
  }
}

/** Makes manifests each other's neighbours. `namespace` is given to those that name none, as kubectl would. */
export function manifestInputs(manifests: readonly Manifest[], namespace?: string): Input[] {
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
