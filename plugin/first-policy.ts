import { parseAddress } from '../core/address.ts';
import type { Evaluation } from '../core/evaluation.ts';
import { valueOf } from '../core/fact.ts';
import { parameter } from '../core/keda/parse/input.ts';
import { clusterFor } from '../core/policy/lookup.ts';
import type { BaselineEntry, ClusterPolicy, Policy, PolicyCredentials } from '../core/policy/policy.ts';
import { isError } from '../core/policy/verdict.ts';
import type { Value } from '../core/resolve/value.ts';
import { rules } from '../core/rules/index.ts';
import type { Trigger } from '../core/subject.ts';
import { inOrder, kafkaClustersOf, type NamedKafka } from './kafka-clusters.ts';

/** Where the chart mounts each of `credentialSecrets`. */
const mounts = '/etc/keda-kafka/credentials';
const mechanisms = ['plaintext', 'scram_sha256', 'scram_sha512', 'oauthbearer', 'aws_msk_iam'] as const;

/** A value that may be written down. */
function publicText(value: Value): string | undefined {
  return value?.state === 'text' && !value.secret ? value.text : undefined;
}

/** The way in which the trigger signs in, with files of our own in place of its secrets. */
function credentialsLike({ parsed: { security }, input, request }: Trigger, secret: string): PolicyCredentials | 'none' {
  const sasl = mechanisms.find((mechanism) => mechanism === security.sasl);
  if (!sasl && !security.tls) return 'none';
  const file = (key: string, needed: boolean): string | undefined => (needed ? `${mounts}/${secret}/${key}` : undefined);
  const supplied = (name: string): boolean => security.tls && input.authentication.parameters.has(name);
  const signsIn = sasl !== undefined && sasl !== 'aws_msk_iam';
  const own = valueOf(request.credentials)?.sasl;
  return {
    sasl,
    usernameFile: file('username', signsIn),
    passwordFile: file('password', signsIn),
    awsRegion: sasl === 'aws_msk_iam' ? (publicText(input.metadata.get('awsRegion')) ?? 'REGION') : undefined,
    oauthTokenEndpoint:
      sasl === 'oauthbearer' ? (publicText(parameter(input, 'oauthTokenEndpointUri')) ?? 'https://TOKEN-ENDPOINT.invalid') : undefined,
    oauthScopes: own?.mechanism === 'oauthbearer' && publicText(parameter(input, 'scopes')) ? own.scopes : undefined,
    tls: security.tls,
    caFile: file('ca.crt', supplied('ca')),
    certFile: file('tls.crt', supplied('cert')),
    keyFile: file('tls.key', supplied('cert')),
  };
}

function describeCluster({ bootstrapServers, triggers }: NamedKafka, taken: Set<string | undefined>, inForce: Policy): ClusterPolicy {
  const host =
    parseAddress(bootstrapServers[0] ?? '')
      ?.host.toLowerCase()
      .replace(/\.svc(\..*)?$/, '') ?? '';
  const stem =
    host
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 40)
      .replace(/^-|-$/g, '') || 'kafka';
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  taken.add(name);
  // One that got an answer shows what the listener really wants.
  const model = triggers.find(({ group }) => group.state !== 'unknown') ?? triggers[0];
  const namespaces = [...new Set(triggers.flatMap(({ request }) => request.namespace ?? []))].sort();
  const credentials = model && credentialsLike(model, `keda-kafka-${name}`);
  return { name, bootstrapServers, namespaces, credentials, rules: clusterFor(inForce, bootstrapServers, namespaces[0])?.rules };
}

function baselineOf(evaluations: readonly Evaluation[], earlier: readonly BaselineEntry[]): BaselineEntry[] {
  const canDeny = new Set(rules.filter(({ notAtAdmission, id }) => !notAtAdmission && id !== 'kafka-access').map(({ id }) => id));
  const today = evaluations.flatMap(({ subject: { namespace = 'default', name }, findings }) =>
    findings.filter((finding) => isError(finding) && canDeny.has(finding.rule)).map(({ rule }) => ({ namespace, name, rule })),
  );
  return inOrder(new Map([...earlier, ...today].map((entry) => [`${entry.namespace} ${entry.name} ${entry.rule}`, entry]))).map(
    ([, entry]) => entry,
  );
}

/** The settings in force, with an entry for each Kafka that `own` lacks, and today's errors as the baseline. */
export function firstPolicy(evaluations: readonly Evaluation[], inForce: Policy, own: Policy = {}): Policy {
  const taken = new Set(own.clusters?.map(({ name }) => name));
  const unlisted = ({ request }: Trigger): boolean => !clusterFor(own, request.bootstrapServers, request.namespace);
  const found = kafkaClustersOf(evaluations)
    .map((cluster) => ({ ...cluster, triggers: cluster.triggers.filter(unlisted) }))
    .filter(({ triggers }) => triggers.length > 0)
    .map((cluster) => describeCluster(cluster, taken, inForce));
  // A version that was only detected is not pinned, so that the webhook follows an upgrade.
  const { clusters = [], kedaVersion } = own;
  const baseline = baselineOf(evaluations, inForce.baseline ?? []);
  return {
    apiVersion: 'keda-kafka/v1',
    kind: 'Policy',
    mode: 'enforce',
    ...inForce,
    kedaVersion,
    clusters: [...clusters, ...found],
    baseline,
  };
}

/** The keys that each Secret must have, by its name. */
export function credentialSecrets({ clusters = [] }: Policy): Map<string, string[]> {
  const secrets = new Map<string, string[]>();
  for (const path of clusters.flatMap(({ credentials }): unknown[] =>
    typeof credentials === 'object' ? Object.values(credentials) : [],
  )) {
    if (typeof path !== 'string' || !path.startsWith(`${mounts}/`)) continue;
    const [name = '', key = ''] = path.slice(mounts.length + 1).split('/');
    secrets.set(name, [...(secrets.get(name) ?? []), key]);
  }
  return secrets;
}
