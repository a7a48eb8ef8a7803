import { isDeepStrictEqual } from 'node:util';
import { canonicalAddress } from '../../core/address.ts';
import { unknown, valueOf } from '../../core/fact.ts';
import type { KafkaRequest } from '../../core/kafka.ts';
import type { Neighbours } from '../../core/neighbours.ts';
import { resolveObject, type ResolvedObject } from '../../core/resolve/object.ts';
import { kafkaRequest } from '../../core/subject.ts';
import { evaluate, type Input } from '../../facts/evaluate.ts';
import { scalerKinds } from '../names.ts';
import type { ClusterView } from './cluster.ts';

const withheld = unknown('It is in a Secret of the cluster.');

/** A file can name any Secret and any broker. This tells whether asking for it would take a Secret of the cluster somewhere new. */
export class ClusterSecrets {
  readonly #stored = new Map<string | undefined, Promise<KafkaRequest[]>>();

  constructor(readonly cluster: ClusterView) {}

  async wouldSpread(request: KafkaRequest, about: ResolvedObject, brokers: readonly string[]): Promise<boolean> {
    if (about.origin === 'cluster' || !this.#drawsOnCluster(request, about)) return false;
    const carried = ({ credentials, secretNames, topics, group }: KafkaRequest): unknown[] => [credentials, secretNames && [topics, group]];
    return !(await this.#storedRequests(request.namespace)).some((stored) => {
      const reached = stored.bootstrapServers.map(canonicalAddress);
      return brokers.every((broker) => reached.includes(canonicalAddress(broker))) && isDeepStrictEqual(carried(stored), carried(request));
    });
  }

  /** It does if the request comes out otherwise once the cluster's Secrets are hidden. */
  #drawsOnCluster(request: KafkaRequest, { object, origin, neighbours, surroundings }: ResolvedObject): boolean {
    const ofCluster = this.cluster.world.neighbours;
    const blind: Neighbours = {
      get(reference) {
        const fact = neighbours.get(reference);
        return reference.kind === 'Secret' && fact.state === 'known' && fact.value === valueOf(ofCluster?.get(reference)) ? withheld : fact;
      },
      kafkaTopics: (topic) => neighbours.kafkaTopics(topic),
      scalers: (...target) => neighbours.scalers(...target),
    };
    const resolved = resolveObject(object, origin, blind, surroundings);
    return !resolved.triggers.some((trigger) => isDeepStrictEqual(kafkaRequest(resolved, trigger), request));
  }

  #storedRequests(namespace: string | undefined): Promise<KafkaRequest[]> {
    const requests = this.#stored.get(namespace) ?? this.#readStored(namespace);
    this.#stored.set(namespace, requests);
    return requests;
  }

  async #readStored(namespace: string | undefined): Promise<KafkaRequest[]> {
    const { client, world } = this.cluster;
    const lists = await Promise.all(scalerKinds.map((kind) => client.list({ kind, namespace }).catch(() => [])));
    const evaluations = await evaluate(
      lists.flat().map((object): Input => ({ object, origin: 'cluster' })),
      world,
    );
    return evaluations.flatMap(({ subject }) => subject.triggers.map((trigger) => trigger.request));
  }
}
