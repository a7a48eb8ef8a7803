import { clustersNamed } from '../../core/address.ts';
import type { Unknown } from '../../core/fact.ts';
import { mapFailures, unknownFacts, type KafkaFacts, type KafkaRequest, type KafkaTarget } from '../../core/kafka.ts';
import { defaultKedaNamespace } from '../../core/policy/lookup.ts';
import type { Policy } from '../../core/policy/policy.ts';
import type { ResolvedObject } from '../../core/resolve/object.ts';
import { UserError } from '../../core/user-error.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import type { KafkaSource, World } from '../../facts/evaluate.ts';
import { KafkaClient } from '../../facts/kafka/client.ts';
import { listGroups } from '../../facts/kafka/log/group-list.ts';
import { KafkaPool } from '../../facts/kafka/pool.ts';
import { policyTarget } from '../../facts/routes.ts';
import type { ScopeFlags } from '../flags.ts';
import { ClusterSecrets } from './cluster-secrets.ts';
import type { ClusterView } from './cluster.ts';
import { Consent } from './consent.ts';
import { Dialer } from './dialer.ts';
import { routeTrigger, unreadCredentials, type Permissions } from './routing.ts';

const day = 86_400_000;

/** Live Kafka facts, from wherever the user's flags, the policies and the user's answers allow. */
export class LiveKafka {
  readonly pool: KafkaPool;
  readonly #timeoutMs: number;
  #permissions: Permissions;

  constructor(flags: ScopeFlags, policy: Policy, client: ClusterClient | undefined) {
    const consent = new Consent(flags.allowHost);
    const dialer = new Dialer(client, consent, flags.tunnel !== false);
    this.#permissions = { override: flags.bootstrapServer, policy, published: {}, consent, dialer, secrets: undefined };
    this.#timeoutMs = (flags.kafkaTimeout ?? 10) * 1000;
    this.pool = new KafkaPool({ maxAgeMs: day, timeoutMs: this.#timeoutMs, dial: (...address) => dialer.dial(...address) });
  }

  /** Facts read from now on, each once. */
  source({ policy }: World, cluster: ClusterView | undefined): KafkaSource {
    this.#permissions = { ...this.#permissions, published: cluster?.published ?? {}, secrets: cluster && new ClusterSecrets(cluster) };
    this.#permissions.dialer.kedaNamespace = policy.kedaNamespace ?? defaultKedaNamespace;
    const notBefore = performance.now();
    const secretTopics = new Set<string>();
    return async (request, about) => {
      if (request.secretNames) for (const topic of request.topics) secretTopics.add(topic);
      const facts = await this.read(request, about, notBefore);
      // Every trigger has asked by now, so "did you mean" cannot give away a name that another keeps in a Secret.
      return facts.topicNames ? { ...facts, topicNames: facts.topicNames.filter((topic) => !secretTopics.has(topic)) } : facts;
    };
  }

  route(request: KafkaRequest, about: ResolvedObject): Promise<KafkaTarget | Unknown> {
    return routeTrigger(request, about, this.#permissions);
  }

  /** From a read that began at or after `notBefore`, a time of `performance.now()`. */
  async read(request: KafkaRequest, about: ResolvedObject, notBefore: number): Promise<KafkaFacts> {
    const target = await this.route(request, about);
    if ('state' in target) return unknownFacts(request, target);
    const facts = await this.pool.read(target, { ...request, suggest: true }, { notBefore });
    if (request.credentials.state === 'known' || target.credentials.tls || target.credentials.sasl) return facts;
    // It was tried without the trigger's credentials, so a listener that wants some is no fault of the trigger.
    return mapFailures(facts, (failure) => (['TLS', 'SASL'].includes(failure.access?.stage ?? '') ? unreadCredentials(request) : failure));
  }

  /** The Kafka of --bootstrap-server, for questions that no trigger asks. Its credentials are those of the user's policy. */
  named(): KafkaTarget | undefined {
    const { override: brokers, policy, dialer } = this.#permissions;
    if (!brokers) return undefined;
    const [own] = clustersNamed(policy.clusters ?? [], brokers);
    const listed = own && policyTarget(own);
    if (listed && 'state' in listed) throw new UserError(listed.reason);
    return { name: dialer.register(brokers, 'as-here'), brokers, credentials: listed?.credentials ?? {} };
  }

  listGroups(target: KafkaTarget): ReturnType<typeof listGroups> {
    const client = new KafkaClient(target, {
      timeoutMs: this.#timeoutMs,
      dial: (host, port) => this.#permissions.dialer.dial(target, host, port),
    });
    return listGroups(client).finally(() => client.close());
  }

  close(): void {
    this.pool.close();
  }
}
