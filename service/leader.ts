import { asInteger, asRecord, asText, type KubeObject } from '../core/objects.ts';
import { named, type ClusterClient } from '../facts/cluster/client.ts';
import { hasStatus } from '../facts/cluster/transport.ts';
import type { Logger } from './log.ts';
import { repeat } from './repeat.ts';

export interface ElectionOptions {
  readonly client: ClusterClient;
  /** The Lease, in the client's namespace. */
  readonly name: string;
  readonly identity: string;
  readonly leaseMs: number;
  /** Starts the leader's work, which must end when the signal aborts. */
  readonly lead: (signal: AbortSignal) => void;
  readonly log: Logger;
}

export interface Election {
  isLeader(): boolean;
  /** Gives up the Lease, so that another replica need not wait for it to expire. */
  resign(): Promise<void>;
}

// A Lease's times must have exactly six decimals.
const microTime = (): string => new Date().toISOString().replace('Z', '000Z');

/** Expiry is measured on our own clock, from when we last saw the Lease change, so replicas need not agree on the time. */
export function electLeader({ client, name, identity, leaseMs, lead, log }: ElectionOptions): Election {
  const blank: KubeObject = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name, namespace: client.namespace } };
  let seen = { resourceVersion: '', at: 0 };
  let term: { readonly ending: AbortController; readonly expiry: NodeJS.Timeout } | undefined;

  function stepDown(): void {
    if (!term) return;
    clearTimeout(term.expiry);
    term.ending.abort();
    term = undefined;
    log.info('No longer the leader');
  }

  async function campaign(): Promise<void> {
    const stored = await client.getOrCreate(blank);
    const now = performance.now();
    const { resourceVersion = '' } = stored.metadata;
    if (resourceVersion !== seen.resourceVersion) seen = { resourceVersion, at: now };
    const spec = asRecord(stored.spec);
    const holder = asText(spec.holderIdentity);
    if (holder !== identity) stepDown();
    if (holder && holder !== identity && now - seen.at < 1000 * (asInteger(spec.leaseDurationSeconds) ?? 0)) return;

    const acquireTime = holder === identity ? spec.acquireTime : microTime();
    const claim = { holderIdentity: identity, leaseDurationSeconds: Math.ceil(leaseMs / 1000), acquireTime, renewTime: microTime() };
    await client.update({ ...stored, spec: claim });
    const elected = !term;
    clearTimeout(term?.expiry);
    // We stop before any other replica may start.
    const expiry = setTimeout(stepDown, leaseMs * 0.8 - (performance.now() - now)).unref();
    term = { ending: term?.ending ?? new AbortController(), expiry };
    if (!elected) return;
    log.info({ identity }, 'Elected leader');
    lead(term.ending.signal);
  }

  const campaigning = repeat({ what: 'take part in the leader election', everyMs: leaseMs / 5, log }, () =>
    campaign().catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    }),
  );

  return {
    isLeader: () => term !== undefined,
    async resign() {
      await campaigning.stop();
      if (!term) return;
      stepDown();
      // Not by resourceVersion, which a starting replica also changes.
      const release = [
        { op: 'test', path: '/spec/holderIdentity', value: identity },
        { op: 'replace', path: '/spec', value: {} },
      ];
      await client.patch(named(blank), release).catch((error: unknown) => {
        if (!hasStatus(error, 422)) throw error;
      });
    },
  };
}
