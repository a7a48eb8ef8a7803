import * as x509 from '@peculiar/x509';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';

/** PEM text. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface CertificateRequest {
  /** A distinguished name, such as `CN=alice, O=developers`. */
  readonly subject: string;
  readonly hosts?: readonly string[];
  readonly lifetimeMs: number;
}

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
/** Certificates are valid from this long before they are issued. */
export const clockSkewMs = 3600_000;

x509.cryptoProvider.set(webcrypto);

async function sign(request: CertificateRequest, extensions: x509.Extension[], authority?: KeyPair): Promise<KeyPair> {
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const authorityKey = authority && createPrivateKey(authority.key).export({ type: 'pkcs8', format: 'der' });
  const authorityCert = authority && new x509.X509Certificate(authority.cert);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: request.subject,
    issuer: authorityCert?.subjectName ?? request.subject,
    notBefore: new Date(Date.now() - clockSkewMs),
    notAfter: new Date(Date.now() + request.lifetimeMs),
    signingAlgorithm: algorithm,
    publicKey,
    signingKey: authorityKey ? await webcrypto.subtle.importKey('pkcs8', authorityKey, algorithm, false, ['sign']) : privateKey,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(authorityCert?.publicKey ?? publicKey),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key: KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString() };
}

export function issueAuthority(request: CertificateRequest): Promise<KeyPair> {
  return sign(request, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ]);
}

/** A server certificate when the request names hosts, else a client certificate. */
export function issueCertificate(request: CertificateRequest, authority: KeyPair): Promise<KeyPair> {
  const names = request.hosts?.map((value): x509.JsonGeneralName => ({ type: isIP(value) ? 'ip' : 'dns', value }));
  const extensions = [
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([names ? x509.ExtendedKeyUsage.serverAuth : x509.ExtendedKeyUsage.clientAuth]),
    ...(names ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ];
  return sign(request, extensions, authority);
}
