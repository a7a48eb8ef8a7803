import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { parseAddress } from '../../core/address.ts';
import type { KafkaTarget } from '../../core/kafka.ts';
import { messageOf } from '../../core/user-error.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import { hasStatus } from '../../facts/cluster/transport.ts';
import { ClusterHosts, isClusterName, type ClusterHost } from '../../facts/cluster/tunnel-targets.ts';
import type { PodPort } from '../../facts/cluster/tunnel.ts';
import { KafkaFailure } from '../../facts/kafka/failure.ts';
import type { Consent } from './consent.ts';

/**
 * How a Kafka's addresses are read.
 * - `services`: nobody named it, so only what is in the cluster is dialled, whatever its brokers advertise.
 * - `as-keda`: a name is a Service's if there is one, as it is for KEDA, and else this machine resolves it.
 * - `as-here`: the user gave addresses for this machine. Only a name that ends in .svc is the cluster's.
 */
export type Reach = 'services' | 'as-keda' | 'as-here';

const elsewhere = 'Or name another way to it, with --bootstrap-server or --no-tunnel.';

function runsInside({ transport: { server } }: ClusterClient): boolean {
  const host = process.env.KUBERNETES_SERVICE_HOST;
  return host !== undefined && (server.hostname.replace(/^\[|]$/g, '') === host || /^kubernetes\.default(\.|$)/.test(server.hostname));
}

function tunnelFailure(host: string, error: unknown): KafkaFailure {
  const remedy = hasStatus(error, 403)
    ? "Ask for get on services, list on pods, and get and create on pods/portforward, in Kafka's namespace."
    : 'Check bootstrapServers, and that the brokers are running.';
  return new KafkaFailure('TCP', 'bootstrapServers', `There is no tunnel to ${host}. ${messageOf(error)}`, `${remedy} ${elsewhere}`);
}

/** Takes each connection to Kafka where it belongs: through a port-forward, or straight to the host. */
export class Dialer {
  /** Where a bootstrap address without a namespace is resolved. */
  kedaNamespace = '';
  readonly #hosts: ClusterHosts | undefined;
  readonly #tunnels: boolean;
  readonly #reaches = new Map<string, Reach>();
  /** The namespace of each target's bootstrap Service, in which the names that its brokers advertise are resolved. */
  readonly #homes = new Map<string, string>();

  constructor(
    readonly client: ClusterClient | undefined,
    readonly consent: Consent,
    tunnel: boolean,
  ) {
    this.#hosts = client && new ClusterHosts(client);
    this.#tunnels = tunnel && client !== undefined && !runsInside(client);
  }

  /** A name for the target, by which `dial` knows it. */
  register(brokers: readonly string[], reach: Reach): string {
    const name = `${brokers.join()} (${reach})`;
    this.#reaches.set(name, reach);
    return name;
  }

  /** A name that ends in .svc counts even when its Service cannot be read, so that dialling it says why. */
  async isService(address: string): Promise<boolean> {
    const host = parseAddress(address)?.host ?? '';
    if (!this.#hosts || isIP(host) || host === 'localhost') return false;
    return isClusterName(host) || this.#hosts.find(host, this.kedaNamespace).then(Boolean, () => false);
  }

  /** Undefined leaves the connection to this machine's own network. */
  async dial({ name, brokers }: KafkaTarget, host: string, port: number): Promise<Duplex | undefined> {
    const reach = this.#reaches.get(name) ?? 'services';
    const isBootstrap = brokers.some((broker) => parseAddress(broker)?.host === host);
    const found = await this.#find(host, reach, isBootstrap ? undefined : this.#homes.get(name));
    if (found) {
      if (isBootstrap) this.#homes.set(name, found.namespace);
      return this.#connect(found, host, port);
    }
    if (this.#tunnels && isClusterName(host)) {
      const remedy = `Correct the name in bootstrapServers. ${elsewhere}`;
      throw new KafkaFailure('DNS', 'bootstrapServers', `${host} names no Service with pods in this cluster.`, remedy);
    }
    if (reach !== 'services' || this.consent.allowed(`${isIP(host) === 6 ? `[${host}]` : host}:${port}`)) return undefined;
    const reason = `Kafka has a broker at ${host}:${port}, which is outside the cluster and was not dialled.`;
    throw new KafkaFailure('not listed', 'bootstrapServers', reason, `To allow it, add --allow-host ${host}.`);
  }

  async #find(host: string, reach: Reach, home: string | undefined): Promise<ClusterHost | undefined> {
    if (host === 'localhost' || (isIP(host) && !home) || (!this.#tunnels && reach !== 'services')) return undefined;
    if (reach === 'as-here' && !home && !isClusterName(host)) return undefined;
    try {
      return await this.#hosts?.find(host, home ?? this.kedaNamespace);
    } catch (error) {
      // `kafka.prod` is more likely a Service than a host, and public DNS must not be the one to decide that.
      if (reach === 'services' || isClusterName(host) || host.split('.').length === 2) throw tunnelFailure(host, error);
      return undefined;
    }
  }

  async #connect(found: ClusterHost, host: string, port: number): Promise<Duplex> {
    if (!this.#tunnels || !this.client) {
      const socket = connect({ host: found.direct, port, noDelay: true });
      await once(socket, 'connect');
      return socket;
    }
    const { openTunnel } = await import('../../facts/cluster/tunnel.ts');
    const { transport } = this.client;
    const open = (to: PodPort): Promise<Duplex> => openTunnel(transport, to, tunnelFailure(host, `Pod ${to.pod} refused port ${to.port}.`));
    try {
      const [first, second] = await found.pods(port);
      return await open(first).catch((error: unknown) => {
        if (!second || hasStatus(error, 403)) throw error;
        return open(second);
      });
    } catch (error) {
      throw error instanceof KafkaFailure ? error : tunnelFailure(host, error);
    }
  }
}
