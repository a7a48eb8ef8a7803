import type { ComponentHealth, KedaComponent } from '../../core/keda/health.ts';
import { condition } from '../../core/conditions.ts';
import { asInteger, asList, asText, dig, type KubeObject } from '../../core/objects.ts';
import { defaultKedaNamespace } from '../../core/policy/lookup.ts';
import { messageOf } from '../../core/user-error.ts';
import type { ClusterClient } from './client.ts';

export interface KedaInstallation {
  readonly namespace: string;
  /** Major and minor, such as `2.19`. Undefined when it could not be read. */
  readonly version?: string;
  readonly health: readonly ComponentHealth[];
}

type Health = Omit<ComponentHealth, 'component'>;

const externalMetricsApi = 'v1beta1.external.metrics.k8s.io';

const containersOf = (deployment: KubeObject): readonly unknown[] => asList(dig(deployment, 'spec', 'template', 'spec', 'containers'));
const runsOperator = (container: unknown): boolean =>
  dig(container, 'name') === 'keda-operator' || dig(container, 'command', 0) === '/keda';

/** The image comes first: a chart's label keeps its own version when the image's tag is overridden. */
function versionOf(operator: KubeObject): string | undefined {
  const image = asText(dig(containersOf(operator).find(runsOperator), 'image')) ?? '';
  const label = operator.metadata.labels?.['app.kubernetes.io/version'] ?? '';
  return (/:v?(2\.\d+)[^/]*$/.exec(image) ?? /^v?(2\.\d+)/.exec(label))?.[1];
}

function operatorHealth(operator: KubeObject | undefined, namespace: string): Health {
  if (!operator)
    return { state: 'unhealthy', detail: `No KEDA operator was found in namespace ${namespace}; see the policy's kedaNamespace.` };
  const ready = asInteger(dig(operator, 'status', 'readyReplicas')) ?? 0;
  if (ready === 0)
    return { state: 'unhealthy', detail: `KEDA's operator in namespace ${namespace} has no ready replica, so nothing scales.` };
  return { state: 'healthy', detail: `KEDA's operator is ready (replicas: ${ready}).` };
}

function metricsApiHealth(apiService: KubeObject | undefined): Health {
  const available = condition(apiService, 'Available');
  if (available.status === 'True') return { state: 'healthy', detail: 'The external metrics API is available.' };
  const cause = apiService ? (asText(available.reason) ?? 'no status yet') : 'not registered';
  return { state: 'unhealthy', detail: `The external metrics API is down (${cause}), so no HPA can read Kafka's lag.` };
}

async function admissionWebhookHealth(client: ClusterClient): Promise<Health> {
  const configuration = await client.get({ kind: 'ValidatingWebhookConfiguration', name: 'keda-admission' });
  if (!configuration) return { state: 'not installed', detail: "KEDA's admission webhook is not installed." };
  const service = dig(configuration, 'webhooks', 0, 'clientConfig', 'service');
  const [namespace, name] = [asText(dig(service, 'namespace')), asText(dig(service, 'name'))];
  if (!name) return { state: 'unknown', detail: "KEDA's admission webhook is not behind a Service." };
  const slices = await client.list({ kind: 'EndpointSlice', namespace, labelSelector: `kubernetes.io/service-name=${name}` });
  const ready = slices.some((slice) => asList(slice.endpoints).some((endpoint) => dig(endpoint, 'conditions', 'ready') !== false));
  if (ready) return { state: 'healthy', detail: "KEDA's admission webhook has a ready endpoint." };
  return {
    state: 'unhealthy',
    detail: "KEDA's admission webhook has no ready endpoint. Scaling goes on, but KEDA's own checks do not run.",
  };
}

async function healthOf(component: KedaComponent, reading: Promise<Health>): Promise<ComponentHealth> {
  return { component, ...(await reading.catch((error: unknown): Health => ({ state: 'unknown', detail: messageOf(error) }))) };
}

/** Another adapter may serve the external metrics API, and then it says nothing about where KEDA is. */
function namespaceServing(apiService: KubeObject | undefined): string | undefined {
  const service = dig(apiService, 'spec', 'service');
  return asText(dig(service, 'name'))?.includes('keda') ? asText(dig(service, 'namespace')) : undefined;
}

/** Never fails: what cannot be read is unknown. Without `kedaNamespace`, KEDA is looked for where its metrics API runs. */
export async function readKedaInstallation(client: ClusterClient, kedaNamespace?: string): Promise<KedaInstallation> {
  const apiService = client.get({ kind: 'APIService', name: externalMetricsApi });
  const metricsApi = healthOf('metrics-api', apiService.then(metricsApiHealth));
  const admissionWebhook = healthOf('admission-webhook', admissionWebhookHealth(client));
  const namespace = kedaNamespace ?? (await apiService.then(namespaceServing, () => undefined)) ?? defaultKedaNamespace;
  const operator = client.list({ kind: 'Deployment', namespace }).then((all) => all.find((one) => containersOf(one).some(runsOperator)));
  const ofOperator = operator.then((found) => operatorHealth(found, namespace));
  const health = await Promise.all([healthOf('operator', ofOperator), metricsApi, admissionWebhook]);
  const version = await operator.then((found) => found && versionOf(found)).catch(() => undefined);
  return { namespace, version, health };
}
