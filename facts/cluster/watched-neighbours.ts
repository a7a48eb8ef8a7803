import { LRUCache } from 'lru-cache';
import { known, unknown, type Fact } from '../../core/fact.ts';
import type { Reference } from '../../core/neighbours.ts';
import { ObjectStore, referenceKey, referenceTo } from '../../core/object-store.ts';
import type { KubeObject } from '../../core/objects.ts';
import type { NeighbourSource } from '../neighbour-source.ts';
import type { ClusterClient, Named } from './client.ts';
import { isNamed, liveNeighbours, readNeighbour, secretsNotRead } from './live-neighbours.ts';
import { SharedReads } from './shared-reads.ts';
import { slim } from './slim.ts';
import { WatchedObjects } from './watched-objects.ts';

export interface WatchedNeighbourOptions {
  /** For reads that a request waits on, so with a short deadline. */
  readonly reader: ClusterClient;
  /** Asked at each use, since it follows the policy. */
  readonly secrets: () => boolean;
  /** How long an object that is not watched is remembered. */
  readonly maxAgeMs: number;
  readonly onState?: (kind: string, brokenBecause: string | undefined) => void;
}

const watchedKinds = [
  'ScaledObject',
  'ScaledJob',
  'TriggerAuthentication',
  'ClusterTriggerAuthentication',
  'Deployment',
  'StatefulSet',
  'HorizontalPodAutoscaler',
  'KafkaTopic',
];

const notRead = unknown('A referenced object could not be read in time.');
const failureAgeMs = 2000;

/**
 * Neighbours from memory. The usual kinds are watched. ConfigMaps, Secrets, workloads of other kinds, and any kind whose watch
 * is broken are read one by one when needed, and remembered briefly.
 */
export class WatchedNeighbours implements NeighbourSource {
  readonly watches = new Map<string, WatchedObjects>();
  private readonly store = new ObjectStore(notRead.reason);
  private readonly remembered: LRUCache<string, Fact<KubeObject>>;
  private readonly reader: SharedReads;

  constructor(
    client: ClusterClient,
    private readonly options: WatchedNeighbourOptions,
  ) {
    this.reader = new SharedReads(options.reader);
    const sizeCalculation = (fact: Fact<KubeObject>, key: string): number => JSON.stringify(fact).length + key.length + 200;
    this.remembered = new LRUCache({ maxSize: 16 * 2 ** 20, sizeCalculation, ttl: options.maxAgeMs });
    for (const kind of watchedKinds) {
      const watch = new WatchedObjects(
        client,
        { kind },
        {
          keep: slim,
          onChange: (before, after) => (after ? this.store.put(after) : before && this.store.delete(referenceTo(before))),
          onState: (brokenBecause) => {
            this.store.settle({ kind }, brokenBecause === undefined ? undefined : unknown(brokenBecause));
            options.onState?.(kind, brokenBecause);
          },
        },
      );
      this.watches.set(kind, watch);
    }
  }

  /** Resolves once every kind has been listed, or has failed to be. */
  async settled(): Promise<void> {
    await Promise.all([...this.watches.values()].map((watch) => watch.settled));
  }

  get(reference: Named): Fact<KubeObject> {
    if (this.isCurrent(reference.kind)) return this.store.get(reference);
    if (reference.kind === 'Secret' && !this.options.secrets()) return secretsNotRead;
    return this.remembered.get(referenceKey(reference)) ?? notRead;
  }

  kafkaTopics(topic: string): readonly KubeObject[] {
    return this.store.kafkaTopics(topic);
  }

  scalers(namespace: string | undefined, kind: string, name: string): Fact<readonly KubeObject[]> {
    return this.store.scalers(namespace, kind, name);
  }

  load(references: readonly Reference[]): Promise<void> | undefined {
    const unread = references.filter(isNamed).filter((reference) => this.get(reference) === notRead);
    return unread.length === 0 ? undefined : Promise.all(unread.map((reference) => this.read(reference))).then(() => undefined);
  }

  /** A source that reads everything anew, to confirm a denial. Rival ScaledObjects cause none, and are not listed again. */
  fresh(): NeighbourSource {
    const live = liveNeighbours(this.reader, { secrets: this.options.secrets() });
    return {
      get: (reference) => live.get(reference),
      kafkaTopics: (topic) => live.kafkaTopics(topic),
      scalers: (namespace, kind, name) => this.scalers(namespace, kind, name),
      load: (references) => live.load(references.filter((reference) => isNamed(reference) || reference.kind !== 'ScaledObject')),
    };
  }

  stop(): void {
    for (const watch of this.watches.values()) watch.stop();
  }

  private isCurrent(kind: string): boolean {
    const watch = this.watches.get(kind);
    return watch !== undefined && watch.brokenBecause === undefined;
  }

  private async read(reference: Named): Promise<void> {
    const fact = await readNeighbour(this.reader, reference);
    // What is missing may be applied at any moment.
    if (fact.state === 'known') this.remembered.set(referenceKey(reference), known(slim(fact.value)));
    else this.remembered.set(referenceKey(reference), fact, { ttl: failureAgeMs });
  }
}
