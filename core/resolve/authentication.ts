import { unknown, type Unknown } from '../fact.ts';
import { asList, asRecord, asText, dig, type Path } from '../objects.ts';
import type { Environment } from './environment.ts';
import type { Value } from './value.ts';

/** What a trigger's TriggerAuthentication supplies. */
export interface Authentication {
  readonly parameters: ReadonlyMap<string, NonNullable<Value>>;
  /** Set when any parameter at all might be supplied. */
  readonly opaque?: Unknown;
  readonly podIdentity?: string;
}

const noAuthentication: Authentication = { parameters: new Map() };
const empty: NonNullable<Value> = { state: 'text', text: '', borrowed: true };

const externalStores = ['hashiCorpVault', 'azureKeyVault', 'gcpSecretManager', 'awsSecretManager'];

export function resolveAuthentication(reference: unknown, path: Path, environment: Environment, kedaNamespace: string): Authentication {
  const name = asText(dig(reference, 'name'));
  if (!name) return noAuthentication;
  const { lookup } = environment;
  const clusterWide = dig(reference, 'kind') === 'ClusterTriggerAuthentication';
  const found = clusterWide
    ? lookup.object({ kind: 'ClusterTriggerAuthentication', name }, path)
    : lookup.object({ kind: 'TriggerAuthentication', namespace: environment.namespace, name }, path);
  if (found.state !== 'known') return { ...noAuthentication, opaque: found.state === 'unknown' ? found : undefined };

  const spec = asRecord(found.value.spec);
  if (spec.filePath) return { ...noAuthentication, opaque: unknown("The credentials are in a file of KEDA's operator.") };
  const namespace = clusterWide ? kedaNamespace : environment.namespace;
  const parameters = new Map<string, NonNullable<Value>>();
  const take = (entries: unknown, read: (entry: unknown) => Value): void => {
    for (const entry of asList(entries)) {
      const parameter = asText(dig(entry, 'parameter'));
      if (parameter) parameters.set(parameter, read(entry) ?? empty);
    }
  };

  // In KEDA's order, where a later source replaces an earlier one.
  take(spec.env, (entry) => {
    const variable = asText(dig(entry, 'name')) ?? '';
    const value = environment.variable(variable, asText(dig(entry, 'containerName')), path);
    if (!value) return lookup.miss(path, `Variable ${JSON.stringify(variable)} of the workload`);
    // A credential stays hidden even when the workload spells it out.
    return value.state === 'text' ? { ...value, secret: value.secret ?? `<variable ${variable}>` } : value;
  });
  take(spec.configMapTargetRef, (entry) => lookup.data('ConfigMap', namespace, entry, path, false));
  take(spec.secretTargetRef, (entry) => lookup.data('Secret', namespace, entry, path, false));
  for (const store of externalStores)
    take(dig(spec, store, 'secrets'), () => unknown(`A credential is kept in ${store}, which only KEDA can read.`));
  take(spec.boundServiceAccountToken, () => unknown('A credential is a token that KEDA requests.'));
  return { parameters, podIdentity: asText(dig(spec, 'podIdentity', 'provider')) };
}
