import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { issueAuthority, issueCertificate, type KeyPair } from '../../webhook/certificates/issue.ts';
import { scratchDirectory } from './processes.ts';

export interface KeyFiles extends KeyPair {
  readonly certFile: string;
  readonly keyFile: string;
}

export interface Authority extends KeyFiles {
  /** A server certificate; for loopback unless other hosts are given. */
  server(hosts?: readonly string[]): Promise<KeyFiles>;
  client(user: string, groups?: readonly string[]): Promise<KeyFiles>;
}

const lifetimeMs = 30 * 86_400_000;

function save(pair: KeyPair): KeyFiles {
  const directory = scratchDirectory('tls');
  const files = { ...pair, certFile: join(directory, 'tls.crt'), keyFile: join(directory, 'tls.key') };
  writeFileSync(files.certFile, pair.cert);
  writeFileSync(files.keyFile, pair.key, { mode: 0o600 });
  return files;
}

/** A throwaway certificate authority. */
export async function newAuthority(): Promise<Authority> {
  const authority = await issueAuthority({ subject: 'CN=keda-kafka lab', lifetimeMs });
  return {
    ...save(authority),
    async server(hosts = ['127.0.0.1', 'localhost']) {
      return save(await issueCertificate({ subject: 'CN=server', hosts, lifetimeMs }, authority));
    },
    async client(user, groups = []) {
      const subject = [`CN=${user}`, ...groups.map((group) => `O=${group}`)].join(', ');
      return save(await issueCertificate({ subject, lifetimeMs }, authority));
    },
  };
}
