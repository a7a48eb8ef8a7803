import { isIP } from 'node:net';
import { isLoopback } from '../../core/address.ts';
import { asInteger, asList, asRecord, asText, dig, type KubeObject } from '../../core/objects.ts';
import { UserError } from '../../core/user-error.ts';
import type { ClusterClient } from './client.ts';
import type { PodPort } from './tunnel.ts';

type Pods = readonly [PodPort, ...PodPort[]];

/** A host name that the cluster's own DNS answers. */
export interface ClusterHost {
  readonly namespace: string;
  /** Its full name, for a process that is in the cluster's network. */
  readonly direct: string;
  /** The pods that take a connection to this port. Rejects with a sentence when there is none. */
  pods(port: number): Promise<Pods>;
}

interface ServiceName {
  readonly namespace: string;
  readonly service: string;
  readonly hostname?: string;
}

const label = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

/** True for a name that means nothing outside a cluster. */
export function isClusterName(host: string): boolean {
  return /\.(svc|(svc|pod)\.cluster\.local)\.?$/i.test(host);
}

/** The ways to read a name, in the order of a pod's DNS search list. */
function readings(host: string, home: string): ServiceName[] {
  const short = host.replace(/\.svc(\..*)?$/, '');
  const candidates = short === host ? [`${host}.${home}`, host] : [short];
  return candidates.flatMap((name) => {
    const labels = name.split('.').reverse();
    const [namespace, service, hostname] = labels;
    return namespace && service && labels.length <= 3 && labels.every((text) => label.test(text)) ? [{ namespace, service, hostname }] : [];
  });
}

/** Finds the pods behind the names that triggers and brokers use. Each name is looked up once, and its pods at every call. */
export class ClusterHosts {
  readonly #found = new Map<string, Promise<ClusterHost | undefined>>();

  constructor(readonly client: ClusterClient) {}

  /** Undefined for any other host, an ExternalName Service included. `home` is the namespace in which a short name is resolved. */
  find(host: string, home: string): Promise<ClusterHost | undefined> {
    const key = `${host} ${home}`;
    const found = this.#found.get(key) ?? this.#lookUp(host.toLowerCase().replace(/\.$/, ''), home);
    this.#found.set(key, found);
    return found;
  }

  async #lookUp(host: string, home: string): Promise<ClusterHost | undefined> {
    const [, dashed, namespace = home] = /^((?:\d+-){3}\d+)\.([\w-]+)\.pod\.cluster\.local$/.exec(host) ?? [];
    if (dashed ?? isIP(host)) return this.#podAt(dashed?.replaceAll('-', '.') ?? host, namespace);
    const names = readings(host, home);
    for (const name of names) {
      const service = await this.client.get({ kind: 'Service', namespace: name.namespace, name: name.service }).catch((error: unknown) => {
        // Having no rights in KEDA's namespace is usual, and says nothing about the next reading.
        if (name === names.at(-1)) throw error;
      });
      if (dig(service, 'spec', 'type') === 'ExternalName') return undefined;
      const direct = [name.hostname ?? [], name.service, name.namespace, 'svc'].flat().join('.');
      if (service) return { namespace: name.namespace, direct, pods: (port) => this.#podsOf(service, name, port) };
    }
    return undefined;
  }

  async #podAt(ip: string, namespace: string): Promise<ClusterHost | undefined> {
    if (isLoopback(ip)) return undefined;
    const pods = await this.client.list({ kind: 'Pod', namespace });
    const pod = pods.find((one) => dig(one, 'status', 'podIP') === ip && dig(one, 'status', 'phase') === 'Running')?.metadata.name;
    return pod === undefined ? undefined : { namespace, direct: ip, pods: (port) => Promise.resolve([{ namespace, pod, port }]) };
  }

  /** As `kubectl port-forward` does, by the Service's selector, which needs no right to read endpoints. */
  async #podsOf(service: KubeObject, { namespace, service: name, hostname }: ServiceName, port: number): Promise<Pods> {
    const what = `Service ${namespace}/${name}`;
    const labelSelector = Object.entries(asRecord(dig(service, 'spec', 'selector')))
      .map(([key, value]) => `${key}=${String(value)}`)
      .join();
    if (!labelSelector) throw new UserError(`${what} selects no pods.`);
    // The name of a headless Service, or of one of its pods, leads straight to the pod's own port.
    const straight = hostname !== undefined || dig(service, 'spec', 'clusterIP') === 'None';
    const servicePort = asList(dig(service, 'spec', 'ports')).find((entry) => dig(entry, 'port') === port);
    if (!straight && !servicePort) throw new UserError(`${what} has no port ${port}.`);
    const target = straight ? port : (dig(servicePort, 'targetPort') ?? port);

    const [first, ...others] = (await this.client.list({ kind: 'Pod', namespace, labelSelector }))
      .filter((pod) => dig(pod, 'status', 'phase') === 'Running')
      .filter((pod) => hostname === undefined || hostname === (asText(dig(pod, 'spec', 'hostname')) ?? pod.metadata.name))
      .sort((a, b) => Number(isReady(b)) - Number(isReady(a)))
      .flatMap((pod) => {
        const number = asInteger(target) ?? namedPort(pod, target);
        return number === undefined ? [] : [{ namespace, pod: pod.metadata.name ?? '', port: number }];
      });
    if (!first) throw new UserError(`${what} has no running pod${hostname ? ` named ${hostname}` : ''}.`);
    return [first, ...others];
  }
}

function isReady(pod: KubeObject): boolean {
  return asList(dig(pod, 'status', 'conditions')).some((entry) => dig(entry, 'type') === 'Ready' && dig(entry, 'status') === 'True');
}

function namedPort(pod: KubeObject, name: unknown): number | undefined {
  const ports = asList(dig(pod, 'spec', 'containers')).flatMap((container) => asList(dig(container, 'ports')));
  return asInteger(
    dig(
      ports.find((entry) => dig(entry, 'name') === name),
      'containerPort',
    ),
  );
}
