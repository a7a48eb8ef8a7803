import { createPrivateKey } from 'node:crypto';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import type { TlsSettings } from '../../core/kafka.ts';
import { codeOf, KafkaFailure } from './failure.ts';

const failure = (field: string, reason: string, remedy: string): KafkaFailure => new KafkaFailure('TLS', field, reason, remedy);

const contexts = new WeakMap<TlsSettings, SecureContext>();

function checkKey({ key, keyPassword }: TlsSettings): void {
  if (!key) return;
  try {
    createPrivateKey({ key, passphrase: keyPassword ?? '' });
  } catch {
    if (!key.includes('ENCRYPTED')) throw failure('key', 'The client key is not a PEM private key.', 'Set key to the PEM text of the key.');
    const reason = keyPassword
      ? 'keyPassword does not decrypt the client key.'
      : 'The client key is encrypted, and keyPassword is not set.';
    throw failure('keyPassword', reason, 'Set keyPassword to the password of the key.');
  }
}

/** Throws when the settings themselves are unusable. */
export function secureContext(settings: TlsSettings): SecureContext {
  let context = contexts.get(settings);
  if (context) return context;
  checkKey(settings);
  try {
    const { cert, key, keyPassword: passphrase } = settings;
    context = createSecureContext(cert && key ? { cert, key, passphrase } : {});
  } catch (error) {
    const reason = codeOf(error).includes('MISMATCH') ? 'does not belong to the key' : 'is not a usable PEM certificate';
    throw failure('cert', `The client certificate ${reason}.`, 'Set cert and key to a matching pair in PEM.');
  }
  // KEDA trusts `ca` as well as the system's roots. Node's `ca` option would replace them.
  if (settings.ca) (context.context as { addCACert(pem: string): void }).addCACert(settings.ca);
  contexts.set(settings, context);
  return context;
}

export function startTls(socket: Duplex, host: string, settings: TlsSettings): TLSSocket {
  const servername = isIP(host) ? undefined : host;
  return connect({ socket, host, servername, secureContext: secureContext(settings), rejectUnauthorized: !settings.insecure });
}

export function clientCertificateFailure(broker: string, settings: TlsSettings): KafkaFailure {
  return settings.cert && settings.key
    ? failure('cert', `${broker} refused the client certificate.`, 'Set cert and key to a current pair from a CA that the broker trusts.')
    : failure('cert', `${broker} requires a client certificate.`, 'Set cert and key.');
}

export function tlsRequired(broker: string, evidence: string): KafkaFailure {
  return failure('tls', `${broker} ${evidence}, and TLS is off.`, 'Set tls to enable, or use the port of a plaintext listener.');
}

/** Explains an error from a TLS socket that has carried no answer yet. */
export function tlsFailure(error: unknown, broker: string, settings: TlsSettings): KafkaFailure {
  const code = codeOf(error);
  if (/ALERT_.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) return clientCertificateFailure(broker, settings);
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return failure('bootstrapServers', `The certificate of ${broker} is for another name.`, 'Use a host name that the certificate lists.');
  }
  if (/CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/.test(code)) {
    return failure(
      'ca',
      `The certificate of ${broker}, or its CA, is outside its dates of validity.`,
      'Renew the certificate, and update ca.',
    );
  }
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)|CERT_(UNTRUSTED|SIGNATURE)|INVALID_CA/.test(code)) {
    return failure(
      'ca',
      `The certificate of ${broker} is from a CA that is not trusted.`,
      "Set ca to the PEM certificate of the cluster's CA.",
    );
  }
  if (/^$|ECONNRESET|EPIPE|WRONG_VERSION_NUMBER|PACKET_LENGTH/.test(code)) {
    return failure('tls', `${broker} does not answer in TLS, and TLS is on.`, 'Set tls to disable, or use the port of a TLS listener.');
  }
  const remedy = "Check the listener's TLS versions, and whether it needs cert and key.";
  return failure('tls', `The TLS handshake with ${broker} failed (${code}).`, remedy);
}
