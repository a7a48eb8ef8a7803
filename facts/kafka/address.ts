export interface Address {
  /** An IPv6 literal has no brackets. */
  readonly host: string;
  readonly port: number;
}

/** Reads `host:port` and `[::1]:port`. */
export function parseAddress(text: string): Address | undefined {
  const [, bracketed, plain, digits] = /^(?:\[([\w:.%]+)\]|([\w.-]+)):(\d+)$/.exec(text.trim()) ?? [];
  const host = bracketed ?? plain;
  const port = Number(digits);
  return host !== undefined && port >= 1 && port <= 65535 ? { host, port } : undefined;
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
