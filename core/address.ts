import { append } from './lists.ts';

export interface Address {
  /** Without the brackets of an IPv6 literal. */
  readonly host: string;
  readonly port: number;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127\.\d+\.\d+\.\d+|::1|\[::1\])$/i.test(host);
}

export function parseAddress(text: string): Address | undefined {
  const match = /^(?:\[([^\s\]]+)\]|([^\s:/@=[\]]*)):(\d{1,5})$/.exec(text);
  const port = Number(match?.[3]);
  return match && port <= 65535 ? { host: match[1] ?? match[2] ?? '', port } : undefined;
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** One spelling for the forms of a Service's name, so that `a.ns`, `a.ns.svc` and `a.ns.svc.cluster.local` compare equal. */
export function canonicalAddress(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/(\.svc(\.cluster\.local)?)?\.?(?=:\d+$)/, '');
}

interface Listed {
  readonly bootstrapServers: readonly string[];
}

const indexes = new WeakMap<readonly Listed[], Map<string, Listed[]>>();

/** The entries of a policy or snapshot that list any of a trigger's servers. */
export function clustersNamed<Cluster extends Listed>(clusters: readonly Cluster[], servers: readonly string[]): readonly Cluster[] {
  let index = indexes.get(clusters);
  if (!index) {
    indexes.set(clusters, (index = new Map<string, Listed[]>()));
    for (const cluster of clusters) {
      for (const server of new Set(cluster.bootstrapServers.map(canonicalAddress))) append(index, server, cluster);
    }
  }
  for (const server of servers) {
    const found = index.get(server) ?? index.get(canonicalAddress(server));
    if (found) return found as Cluster[];
  }
  return [];
}

/** Services that accept only TLS. */
export function requiresTls(server: string): boolean {
  return /\.(confluent\.cloud|servicebus\.windows\.net)(:\d+)?$/i.test(server);
}
