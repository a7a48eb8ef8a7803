import { setTimeout as sleep } from 'node:timers/promises';
import { asList, asText, dig, type KubeObject } from '../../core/objects.ts';
import { named, type ClusterClient } from '../../facts/cluster/client.ts';
import { hasStatus } from '../../facts/cluster/transport.ts';
import { WatchedObjects } from '../../facts/cluster/watched-objects.ts';
import type { Logger } from '../../service/log.ts';
import { repeat } from '../../service/repeat.ts';
import type { KeyPair } from './issue.ts';
import { authorityOf, nextStored, type StoredCertificate, type Wanted } from './stored.ts';

export interface ManagedOptions extends Wanted {
  readonly client: ClusterClient;
  /** In the client's namespace. */
  readonly secretName: string;
  /** The ValidatingWebhookConfiguration that gets the caBundle. */
  readonly configurationName: string;
  readonly serve: (pair: KeyPair) => void;
  readonly log: Logger;
}

// API servers learn of a new caBundle through a watch of their own.
const bundleSpreadMs = 3000;

const decode = (value: unknown): string => Buffer.from(asText(value) ?? '', 'base64').toString();
const encode = (text: string): string => Buffer.from(text).toString('base64');

function bundlesOf(configuration: KubeObject | undefined): string[] {
  return asList(configuration?.webhooks).map((webhook) => decode(dig(webhook, 'clientConfig', 'caBundle')));
}

function storedIn({ data }: KubeObject): StoredCertificate {
  return { cert: decode(dig(data, 'tls.crt')), key: decode(dig(data, 'tls.key')), bundle: decode(dig(data, 'ca.crt')) };
}

/** Makes, shares, injects, repairs and rotates the serving certificate. Every replica does it all; preconditions settle their races. */
export function manageCertificate({ client, secretName, configurationName, serve, log, hosts, lifetimeMs }: ManagedOptions): void {
  const blankSecret: KubeObject = { apiVersion: 'v1', kind: 'Secret', metadata: { name: secretName, namespace: client.namespace } };
  const configurationReference = { kind: 'ValidatingWebhookConfiguration', name: configurationName };
  let serving: StoredCertificate | undefined;

  async function settleSecret(trusted: string): Promise<StoredCertificate> {
    const secret = await client.getOrCreate(blankSecret);
    const stored = storedIn(secret);
    const inUse = (serving && authorityOf(serving.cert, serving.bundle)) ?? '';
    const next = await nextStored(stored, inUse + trusted, { hosts, lifetimeMs });
    if (next === stored) return stored;
    await client.update({ ...secret, data: { 'tls.crt': encode(next.cert), 'tls.key': encode(next.key), 'ca.crt': encode(next.bundle) } });
    log.info(next.cert === stored.cert ? 'Retired the previous certificate authority' : 'Issued a new serving certificate');
    return next;
  }

  async function injectBundle(configuration: KubeObject, bundle: string): Promise<void> {
    const bundles = bundlesOf(configuration);
    if (bundles.every((injected) => injected === bundle)) return;
    await client.patch(configurationReference, [
      { op: 'replace', path: '/metadata/resourceVersion', value: configuration.metadata.resourceVersion },
      ...bundles.map((_, index) => ({ op: 'add', path: `/webhooks/${index}/clientConfig/caBundle`, value: encode(bundle) })),
    ]);
    log.info('Injected the caBundle');
  }

  async function reconcile(): Promise<void> {
    // Read before the Secret, so that its precondition stops a replica that holds an older bundle from writing it.
    const configuration = await client.get(configurationReference);
    const stored = await settleSecret(bundlesOf(configuration).join(''));
    if (configuration) await injectBundle(configuration, stored.bundle);
    if (stored.cert === serving?.cert) return;
    if (serving && authorityOf(serving.cert, stored.bundle)) await sleep(bundleSpreadMs);
    serve(stored);
    serving = stored;
  }

  const schedule = { what: 'keep the serving certificate current', everyMs: Math.min(60_000, lifetimeMs / 12), retryMs: 1000, log };
  const reconciling = repeat(schedule, () =>
    reconcile().catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
      // The other replica won. Adopt what it wrote.
      reconciling.wake();
    }),
  );
  for (const watched of [named(blankSecret), configurationReference]) {
    new WatchedObjects(client, watched, { onChange: () => reconciling.wake() });
  }
}
