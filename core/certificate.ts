import { X509Certificate } from 'node:crypto';

const maxCertificates = 20;

function expiry(pem: string): number[] {
  try {
    return [Date.parse(new X509Certificate(`-----BEGIN CERTIFICATE-----${pem}`).validTo)];
  } catch {
    return [];
  }
}

/** When PEM text stops being usable: a client's chain with its first certificate, a bundle of CAs with its last. */
export function certificateExpiry(pem: string, use: 'ca' | 'cert'): number | undefined {
  const blocks = pem.split('-----BEGIN CERTIFICATE-----').slice(1);
  // A bundle this large is a system's trust store, which is never all expired.
  const dates = blocks.length > maxCertificates ? [] : blocks.flatMap(expiry);
  return use === 'ca' && dates.length > 0 ? Math.max(...dates) : dates[0];
}
