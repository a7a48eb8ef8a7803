import { absent, known, unknown, type Fact } from '../../core/fact.ts';
import { asText, dig } from '../../core/objects.ts';
import type { Policy } from '../../core/policy/policy.ts';
import { messageOf } from '../../core/user-error.ts';
import { checkPolicy } from '../settings-files.ts';
import type { ClusterClient } from './client.ts';

const namespace = 'kube-public';
const name = 'keda-kafka-settings';
export const settingsConfigMap = { kind: 'ConfigMap', namespace, name };
const key = 'policy.json';

/** What decides findings. Credentials, file paths, where the webhook dials and who may bypass it are left out. */
function publicPart({ mode, kedaVersion, kedaNamespace, rules, overrides, forbidExemptions, baseline, clusters }: Policy): Policy {
  return {
    apiVersion: 'keda-kafka/v1',
    kind: 'Policy',
    ...{ mode, kedaVersion, kedaNamespace, rules, overrides, forbidExemptions, baseline },
    clusters: clusters?.map(({ name, bootstrapServers, namespaces, rules }) => ({ name, bootstrapServers, namespaces, rules })),
  };
}

/** Writing the same settings again changes nothing. */
export async function publishSettings(client: ClusterClient, policy: Policy): Promise<void> {
  const data = { [key]: JSON.stringify(publicPart(policy)) };
  await client.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data });
}

/** The webhook's policy, with the KEDA version and namespace that it found. Absent when no webhook has published one. */
export async function readPublishedSettings(client: ClusterClient): Promise<Fact<Policy>> {
  try {
    const text = asText(dig(await client.get(settingsConfigMap), 'data', key));
    return text === undefined ? absent : known(publicPart(checkPolicy(JSON.parse(text), `${namespace}/${name}`)));
  } catch (error) {
    return unknown(`The webhook's settings could not be read. ${messageOf(error)}`);
  }
}
