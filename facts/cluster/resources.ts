import { LRUCache } from 'lru-cache';
import type { Reference } from '../../core/neighbours.ts';
import { hasStatus, type Transport } from './transport.ts';

/** Where the API server keeps the objects of a kind. */
export interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

function resource(apiVersion: string, kind: string, namespaced = true): [string, Resource] {
  return [kind, { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced }];
}

const wellKnown = new Map([
  resource('keda.sh/v1alpha1', 'ScaledObject'),
  resource('keda.sh/v1alpha1', 'ScaledJob'),
  resource('keda.sh/v1alpha1', 'TriggerAuthentication'),
  resource('keda.sh/v1alpha1', 'ClusterTriggerAuthentication', false),
  resource('apps/v1', 'Deployment'),
  resource('apps/v1', 'StatefulSet'),
  resource('autoscaling/v2', 'HorizontalPodAutoscaler'),
  resource('v1', 'ConfigMap'),
  resource('v1', 'Secret'),
  resource('v1', 'Service'),
  resource('v1', 'Pod'),
  resource('v1', 'Event'),
  resource('v1', 'Namespace', false),
  resource('coordination.k8s.io/v1', 'Lease'),
  resource('discovery.k8s.io/v1', 'EndpointSlice'),
  resource('apiregistration.k8s.io/v1', 'APIService', false),
  resource('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', false),
]);

/** Kinds whose served version depends on the release that is installed. */
const groupOfKind = new Map([['KafkaTopic', 'kafka.strimzi.io']]);

// A scale target's apiVersion is a tenant's text, and becomes part of a path.
const apiVersionPattern = /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/;

const apiPath = (apiVersion: string): string => `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

/** False for text that cannot be an object's name or namespace, and would change the meaning of a path. */
export function isPathSegment(text: string | undefined): boolean {
  return text === undefined || (text.length <= 253 && !/^\.{0,2}$|[/%]/.test(text));
}

export function pathOf({ apiVersion, plural, namespaced }: Resource, namespace?: string, name?: string): string {
  const scope = namespaced && namespace !== undefined ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `${apiPath(apiVersion)}${scope}/${plural}${name === undefined ? '' : `/${encodeURIComponent(name)}`}`;
}

interface DiscoveryDocument {
  readonly preferredVersion?: { readonly groupVersion: string };
  readonly resources?: readonly { readonly name: string; readonly kind: string; readonly namespaced: boolean }[];
}

/** Finds the resource of a kind, asking the API server only about kinds that are not well known. */
export class Discovery {
  private readonly documents = new LRUCache<string, Promise<DiscoveryDocument>>({ max: 200, ttl: 10_000 });

  constructor(private readonly transport: Transport) {}

  /** Undefined when the cluster does not serve the kind. */
  async find({ kind, apiVersion }: Reference): Promise<Resource | undefined> {
    const known = wellKnown.get(kind);
    if (known && (apiVersion ?? known.apiVersion) === known.apiVersion) return known;
    const group = groupOfKind.get(kind);
    const version = apiVersion ?? (group && (await this.read(`/apis/${group}`)).preferredVersion?.groupVersion);
    if (!version || !apiVersionPattern.test(version)) return undefined;
    const served = (await this.read(apiPath(version))).resources?.find((entry) => entry.kind === kind && !entry.name.includes('/'));
    return served && { apiVersion: version, kind, plural: served.name, namespaced: served.namespaced };
  }

  private read(path: string): Promise<DiscoveryDocument> {
    const remembered = this.documents.get(path);
    if (remembered) return remembered;
    const document = this.transport.json<DiscoveryDocument>({ path }).catch((error: unknown) => {
      // Only what exists is remembered, so that a definition is seen as soon as it is installed.
      this.documents.delete(path);
      if (hasStatus(error, 404)) return {};
      throw error;
    });
    this.documents.set(path, document);
    return document;
  }
}
