import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { clockSkewMs, issueAuthority, issueCertificate, type KeyPair } from './issue.ts';

/** What the replicas share through the Secret. */
export interface StoredCertificate extends KeyPair {
  /** The authority of `cert`, then those of earlier certificates that a replica may still be serving. */
  readonly bundle: string;
}

export interface Wanted {
  readonly hosts: readonly string[];
  readonly lifetimeMs: number;
}

const longestOverlapMs = 10 * 60_000;
const mostAuthorities = 4;

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).flatMap((block) => {
    try {
      return [new X509Certificate(block)];
    } catch {
      return [];
    }
  });
}

export function expiryOf(cert: string): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

/** The authority in the bundle that signed the certificate. */
export function authorityOf(cert: string, bundle: string): string | undefined {
  const [leaf] = certificatesIn(cert);
  return certificatesIn(bundle)
    .find((authority) => leaf?.verify(authority.publicKey))
    ?.toString();
}

/** Sound, for the wanted hosts, and with more than a third of its life ahead. */
function isGood({ cert, key, bundle }: StoredCertificate, { hosts, lifetimeMs }: Wanted, now: number): boolean {
  try {
    const leaf = new X509Certificate(cert);
    const ownLifetimeMs = expiryOf(cert) - Date.parse(leaf.validFrom) - clockSkewMs;
    return (
      leaf.checkPrivateKey(createPrivateKey(key)) &&
      hosts.every((host) => (isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host))) &&
      authorityOf(cert, bundle) !== undefined &&
      expiryOf(cert) - now > Math.min(lifetimeMs, ownLifetimeMs) / 3
    );
  } catch {
    return false;
  }
}

/**
 * What the Secret should hold next: the same object when nothing is due. `inUse` holds the authorities that replicas may be
 * relying on. Each certificate has an authority of its own, whose key is thrown away, so the Secret cannot sign anything.
 */
export async function nextStored(stored: StoredCertificate, inUse: string, wanted: Wanted, now = Date.now()): Promise<StoredCertificate> {
  if (isGood(stored, wanted, now)) {
    const ageMs = now - Date.parse(new X509Certificate(stored.cert).validFrom) - clockSkewMs;
    const own = authorityOf(stored.cert, stored.bundle) ?? stored.bundle;
    const overlapping = ageMs < Math.min(longestOverlapMs, wanted.lifetimeMs / 3);
    return overlapping || own === stored.bundle ? stored : { ...stored, bundle: own };
  }
  const authority = await issueAuthority({ subject: `CN=keda-kafka ${now}`, lifetimeMs: wanted.lifetimeMs });
  const pair = await issueCertificate({ subject: 'CN=keda-kafka-webhook', ...wanted }, authority);
  const current = certificatesIn(authority.cert + inUse).filter(({ validTo }) => Date.parse(validTo) > now);
  return { ...pair, bundle: [...new Set(current.map(String))].slice(0, mostAuthorities).join('') };
}
