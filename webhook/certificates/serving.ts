import { readFileSync } from 'node:fs';
import type { Server, ServerOptions } from 'node:https';
import { createSecureContext, type TLSSocket } from 'node:tls';
import { messageOf, UserError } from '../../core/user-error.ts';
import type { Logger } from '../../service/log.ts';
import { reloadOnChange } from '../../service/reload.ts';
import type { Flags } from '../flags.ts';
import type { KeyPair } from './issue.ts';
import { expiryOf } from './stored.ts';

function readKeyPair(certFile: string, keyFile: string): KeyPair {
  try {
    const pair = { cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
    createSecureContext(pair);
    expiryOf(pair.cert);
    return pair;
  } catch (error) {
    throw new UserError(`${certFile} and ${keyFile} are not a certificate and its key: ${messageOf(error)}`);
  }
}

export function httpsOptions({ clientCa }: Flags): ServerOptions {
  return { requestCert: clientCa !== undefined, handshakeTimeout: 10_000 };
}

/** The server's certificate and the callers that it accepts. Both may change while it runs. */
export class ServingCertificate {
  /** Milliseconds since the epoch. Undefined until there is a certificate. */
  expiresAt: number | undefined;
  private pair: KeyPair | undefined;
  private clientAuthority: string | undefined;

  constructor(
    private readonly server: Server,
    private readonly log: Logger,
  ) {}

  serve(pair: KeyPair | undefined): void {
    this.pair = pair;
    if (!pair) return;
    this.server.setSecureContext({ cert: pair.cert, key: pair.key, ca: this.clientAuthority });
    this.expiresAt = expiryOf(pair.cert);
    this.log.info({ expires: new Date(this.expiresAt) }, 'Serving a certificate');
  }

  async followFiles(certFile: string, keyFile: string): Promise<void> {
    const load = (): KeyPair => readKeyPair(certFile, keyFile);
    const files = await reloadOnChange({
      what: 'certificate',
      files: [certFile, keyFile],
      load,
      onReload: (pair) => this.serve(pair),
      log: this.log,
    });
    this.serve(files.current);
  }

  /** A cluster's authority also signs for users and kubelets, so the name counts too. */
  async limitCallers(authorityFile: string, names: readonly string[]): Promise<void> {
    const load = (): string => {
      try {
        const authority = readFileSync(authorityFile, 'utf8');
        expiryOf(authority);
        return authority;
      } catch (error) {
        throw new UserError(`${authorityFile} is not a certificate: ${messageOf(error)}`);
      }
    };
    const trust = (authority: string): void => {
      this.clientAuthority = authority;
      this.serve(this.pair);
    };
    trust((await reloadOnChange({ what: 'client authority', files: [authorityFile], load, onReload: trust, log: this.log })).current);
    this.server.prependListener('secureConnection', (socket: TLSSocket) => {
      const name = /^CN=(.*)$/m.exec(socket.getPeerX509Certificate()?.subject ?? '')?.[1];
      if (name === undefined || !names.includes(name)) socket.destroy();
    });
  }
}
