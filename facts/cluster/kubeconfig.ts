import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { getProxyForUrl } from 'proxy-from-env';
import { isLoopback } from '../../core/address.ts';
import { asList, asRecord, asText, dig, isRecord } from '../../core/objects.ts';
import { quote } from '../../core/text.ts';
import { UserError } from '../../core/user-error.ts';
import { parseDocuments } from '../files/documents.ts';
import { readText } from '../files/text.ts';
import { ClusterClient } from './client.ts';
import { connectToCluster } from './connect.ts';
import { execLogin } from './exec-login.ts';

/** kubectl's flags of the same names. */
export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly cluster?: string;
  readonly user?: string;
  readonly server?: string;
  readonly token?: string;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  readonly asUid?: string;
  readonly certificateAuthority?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly tlsServerName?: string;
  readonly insecureSkipTlsVerify?: boolean;
  /** Seconds. */
  readonly requestTimeout?: number;
}

type Entry = Record<string, unknown>;
const sections = ['context', 'cluster', 'user'] as const;
type Section = (typeof sections)[number];

/** Several kubeconfig files as one. The first file to define a name or a current context wins; in the library, the last does. */
export class Kubeconfigs {
  currentContext: string | undefined;
  readonly entries: Readonly<Record<Section, Map<string, Entry>>> = { context: new Map(), cluster: new Map(), user: new Map() };

  constructor(named: string | undefined) {
    const listed = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter);
    for (const file of named ? [named] : listed.filter((path) => existsSync(path))) this.#add(file);
  }

  find(section: Section, name: string | undefined): Entry {
    const entry = name ? this.entries[section].get(name) : {};
    if (!entry) throw new UserError(`The kubeconfig has no ${section} ${quote(name ?? '')}.`);
    return entry;
  }

  #add(file: string): void {
    const [document] = parseDocuments(readText(file));
    // The parser's message could quote a credential.
    if (document && ('error' in document || !isRecord(document.value))) throw new UserError(`${file} is not a usable kubeconfig.`);
    const config = asRecord(document?.value);
    this.currentContext ||= asText(config['current-context']);
    for (const section of sections) {
      for (const item of asList(config[`${section}s`])) {
        const name = asText(dig(item, 'name')) ?? '';
        if (!this.entries[section].has(name))
          this.entries[section].set(name, withAbsolutePaths(asRecord(dig(item, section)), dirname(file)));
      }
    }
  }
}

function withAbsolutePaths(written: Readonly<Entry>, folder: string): Entry {
  const entry = { ...written };
  for (const key of ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile']) {
    const path = asText(entry[key]);
    if (path) entry[key] = resolve(folder, path);
  }
  const command = asText(dig(entry.exec, 'command'));
  if (command && /[/\\]/.test(command)) entry.exec = { ...asRecord(entry.exec), command: resolve(folder, command) };
  return entry;
}

function chosenCluster(stored: Entry, flags: ConnectionFlags): Entry | undefined {
  const address = flags.server ?? asText(stored.server);
  if (!address) return undefined;
  const server = address.includes('://') ? address : `https://${address}`;
  if (!URL.canParse(server)) throw new UserError(`${quote(address)} is not the address of an API server.`);
  const { protocol, hostname } = new URL(server);
  const { certificateAuthority, insecureSkipTlsVerify } = flags;
  const trust = {
    'certificate-authority': certificateAuthority,
    'certificate-authority-data': undefined,
    'insecure-skip-tls-verify': insecureSkipTlsVerify,
  };
  return {
    ...stored,
    ...((certificateAuthority ?? insecureSkipTlsVerify) && trust),
    // The library wants this said of plain HTTP, which `kubectl proxy` serves.
    ...(protocol === 'http:' && { 'insecure-skip-tls-verify': true }),
    server,
    'tls-server-name': flags.tlsServerName ?? (flags.server ? undefined : stored['tls-server-name']),
    'proxy-url': stored['proxy-url'] ?? (isLoopback(hostname) ? undefined : getProxyForUrl(server)),
  };
}

function chosenUser(stored: Entry, flags: ConnectionFlags): Entry {
  const tokenFile = asText(stored.tokenFile);
  return {
    ...stored,
    token: flags.token ?? (tokenFile ? readText(tokenFile).trim() : stored.token),
    'client-certificate': flags.clientCertificate ?? stored['client-certificate'],
    'client-key': flags.clientKey ?? stored['client-key'],
  };
}

/** The cluster that kubectl would talk to. Undefined when there is none: unlike kubectl, it does not try localhost:8080. */
export function connectLikeKubectl(flags: ConnectionFlags): ClusterClient | undefined {
  const files = new Kubeconfigs(flags.kubeconfig);
  const context = files.find('context', flags.context ?? files.currentContext);
  const cluster = chosenCluster(files.find('cluster', flags.cluster ?? asText(context.cluster)), flags);
  const storedUser = flags.user ? files.find('user', flags.user) : (files.entries.user.get(asText(context.user) ?? '') ?? {});
  const { exec, ...user } = chosenUser(storedUser, flags);
  const groups = flags.asGroup ?? asList(user['as-groups']).map(String);
  const impersonate = { user: flags.as ?? asText(user.as), groups, uid: flags.asUid ?? asText(user['as-uid']) };
  if (!impersonate.user && (groups.length > 0 || impersonate.uid)) throw new UserError('--as-group and --as-uid need --as.');
  const options = { impersonate, timeoutMs: flags.requestTimeout && flags.requestTimeout * 1000 };
  if (!cluster) return connectToCluster(undefined, options);

  const name = 'chosen';
  const config = new KubeConfig();
  if (isRecord(exec) && !user.token) config.addAuthenticator(execLogin(exec, cluster));
  const contexts = [{ name, context: { cluster: name, user: name, namespace: context.namespace } }];
  config.loadFromString(JSON.stringify({ clusters: [{ name, cluster }], users: [{ name, user }], contexts, 'current-context': name }));
  return new ClusterClient(config, options);
}
