import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { unknown, type Unknown } from '../core/fact.ts';
import { unknownFacts, type Credentials, type KafkaRequest, type KafkaTarget, type SaslSettings } from '../core/kafka.ts';
import { clusterFor, clusterName } from '../core/policy/lookup.ts';
import type { ClusterPolicy, Policy, PolicyCredentials } from '../core/policy/policy.ts';
import { messageOf } from '../core/user-error.ts';
import type { KafkaSource } from './evaluate.ts';
import type { KafkaPool, ReadOptions } from './kafka/pool.ts';

const rereadAfterMs = 2000;

function readCredentials(settings: PolicyCredentials): Credentials {
  const read = (file: string | undefined): string | undefined => file && readFileSync(file, 'utf8').trim();
  const { sasl: mechanism, awsRegion = '', oauthTokenEndpoint = '', oauthScopes = [], oauthExtensions = {} } = settings;
  const login = { username: read(settings.usernameFile) ?? settings.username ?? '', password: read(settings.passwordFile) ?? '' };
  let sasl: SaslSettings | undefined;
  if (mechanism === 'aws_msk_iam') sasl = { mechanism, region: awsRegion, identity: 'own' };
  else if (mechanism === 'oauthbearer')
    sasl = { mechanism, ...login, tokenEndpoint: oauthTokenEndpoint, scopes: oauthScopes, extensions: oauthExtensions };
  else if (mechanism) sasl = { mechanism, ...login };
  const useTls = settings.tls ?? (mechanism === 'aws_msk_iam' || (settings.caFile ?? settings.certFile) !== undefined);
  const tls = {
    ca: read(settings.caFile),
    cert: read(settings.certFile),
    key: read(settings.keyFile),
    keyPassword: read(settings.keyPasswordFile),
  };
  return { tls: useTls ? tls : undefined, sasl };
}

function readTarget(cluster: ClusterPolicy): KafkaTarget | Unknown {
  const name = clusterName(cluster);
  try {
    const credentials = typeof cluster.credentials === 'object' ? readCredentials(cluster.credentials) : {};
    return { name, brokers: cluster.connect ?? cluster.bootstrapServers, credentials };
  } catch (error) {
    const remedy = `Mount the files that the policy's credentials for cluster ${name} name.`;
    return unknown(`The policy's credentials cannot be read: ${messageOf(error)}.`, { stage: 'SASL', field: 'sasl', remedy });
  }
}

const targets = new WeakMap<ClusterPolicy, { readonly target: KafkaTarget | Unknown; readonly readAt: number }>();

/** A cluster with the policy's own credentials. Their files are read again every few seconds, so a rotation needs no restart. */
export function policyTarget(cluster: ClusterPolicy): KafkaTarget | Unknown {
  const last = targets.get(cluster);
  const now = performance.now();
  if (last && now - last.readAt < rereadAfterMs) return last.target;
  const fresh = readTarget(cluster);
  const target = last && isDeepStrictEqual(last.target, fresh) ? last.target : fresh;
  targets.set(cluster, { target, readAt: now });
  return target;
}

/** A cluster with the trigger's own credentials. */
export function triggerTarget(cluster: ClusterPolicy, { credentials }: KafkaRequest): KafkaTarget | Unknown {
  if (credentials.state !== 'known') {
    const remedy = 'Give this cluster credentials of its own in the policy.';
    return unknown(credentials.state === 'unknown' ? credentials.reason : 'The credentials are missing.', {
      stage: 'SASL',
      field: 'sasl',
      remedy,
    });
  }
  const { sasl } = credentials.value;
  if (sasl?.mechanism === 'oauthbearer' && !cluster.oauthTokenEndpoints?.includes(sasl.tokenEndpoint)) {
    const remedy = "Add it to the cluster's oauthTokenEndpoints in the policy.";
    return unknown("The policy does not list the trigger's OAuth token endpoint.", {
      stage: 'not listed',
      field: 'oauthTokenEndpointUri',
      remedy,
    });
  }
  return { name: clusterName(cluster), brokers: cluster.connect ?? cluster.bootstrapServers, credentials: credentials.value };
}

const notListed = unknown('The policy lists no such Kafka for this namespace.', {
  stage: 'not listed',
  field: 'bootstrapServers',
  remedy: "Correct bootstrapServers, or have the cluster added to the policy's clusters.",
});

const noAddress = unknown("The trigger's bootstrap servers are not known.", {
  stage: 'not listed',
  field: 'bootstrapServers',
  remedy: 'Write bootstrapServers in the trigger.',
});

/** The allow-list. Only the policy's addresses are ever dialled: a trigger's own merely select an entry. */
export function route(policy: Policy, request: KafkaRequest): KafkaTarget | Unknown {
  const cluster = clusterFor(policy, request.bootstrapServers, request.namespace);
  if (!cluster) return request.bootstrapServers.length === 0 ? noAddress : notListed;
  return cluster.credentials === 'trigger' ? triggerTarget(cluster, request) : policyTarget(cluster);
}

/** Live facts from the policy's clusters, and from no other. */
export function policySource(pool: Pick<KafkaPool, 'read'>, policy: Policy, options?: ReadOptions): KafkaSource {
  return (request) => {
    const target = route(policy, request);
    return 'state' in target ? unknownFacts(request, target) : pool.read(target, request, options);
  };
}
