import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseAddress } from '../core/address.ts';
import { parseDuration } from '../core/duration.ts';
import { versionRank } from '../core/keda/versions.ts';
import type { ConnectionFlags } from '../facts/cluster/kubeconfig.ts';
import { parseHttpUrl } from '../service/flags.ts';

/** The flags that say which objects a command works on, and where facts about them come from. */
export interface ScopeFlags extends ConnectionFlags {
  readonly filename?: readonly string[];
  readonly kustomize?: string;
  readonly exclude?: readonly string[];
  readonly allowEmpty?: boolean;
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly selector?: string;
  readonly live?: boolean;
  readonly bootstrapServer?: readonly string[];
  readonly allowHost?: readonly string[];
  readonly tunnel?: boolean;
  /** Seconds. */
  readonly kafkaTimeout?: number;
  readonly snapshot?: string;
  /** False for --no-monitor. */
  readonly monitor?: URL | false;
  readonly monitorTokenFile?: string;
  /** Seconds. */
  readonly observe?: number;
  readonly policy?: string;
  readonly kedaVersion?: string;
}

export function fromFiles({ filename, kustomize }: ScopeFlags): boolean {
  return filename !== undefined || kustomize !== undefined;
}

/** For commands that are about the whole cluster unless -n says otherwise. */
export function everyNamespaceByDefault<Flags extends ScopeFlags>(flags: Flags): Flags {
  return fromFiles(flags) || flags.namespace !== undefined ? flags : { ...flags, allNamespaces: true };
}

function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function commaSeparated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...value.split(',').map((item) => item.trim())];
}

function addresses(value: string, earlier?: readonly string[]): string[] {
  const all = commaSeparated(value, earlier);
  if (!all.every((address) => parseAddress(address)?.host)) throw new InvalidArgumentError('Write it as HOST:PORT.');
  return all;
}

function namespaceName(value: string): string {
  if (!/^[a-z0-9-]{1,63}$/.test(value))
    throw new InvalidArgumentError("A namespace's name has only lower-case letters, digits and hyphens.");
  return value;
}

function kedaVersion(value: string): string {
  if (Number.isNaN(versionRank(value))) throw new InvalidArgumentError('Write it as in 2.19.');
  return value;
}

/** A duration above zero, in seconds. As for kubectl, a bare number is seconds. */
export function seconds(value: string): number {
  const parsed = parseDuration(/^\d+$/.test(value) ? `${value}s` : value);
  if (!parsed || parsed > 86_400) throw new InvalidArgumentError('Write it as in 500ms, 30s or 1m30s, up to 24h.');
  return parsed;
}

/** For kubectl, 0 means no limit. */
const requestTimeout = (value: string): number => (/^0s?$/.test(value) ? 86_400 : seconds(value));

export function addConnectionFlags(command: Command): Command {
  return command
    .optionsGroup('Connection, as for kubectl:')
    .option('--kubeconfig <file>', 'the kubeconfig file to use')
    .option('--context <name>', 'the kubeconfig context to use')
    .option('--cluster <name>', 'the kubeconfig cluster to use')
    .option('--user <name>', 'the kubeconfig user to use')
    .option('-s, --server <url>', "the API server's address")
    .option('--token <token>', 'a bearer token for the API server')
    .option('--as <user>', 'the user to impersonate')
    .option('--as-group <group>', 'a group to impersonate (repeatable)', repeated)
    .option('--as-uid <uid>', 'the UID to impersonate')
    .option('--certificate-authority <file>', "the API server's certificate authority")
    .option('--client-certificate <file>', 'a client certificate for the API server')
    .option('--client-key <file>', 'the key of that certificate')
    .option('--tls-server-name <name>', "the name to expect in the API server's certificate")
    .option('--insecure-skip-tls-verify', "do not check the API server's certificate")
    .option('--request-timeout <duration>', 'how long the API server may take to answer (default: 30s)', requestTimeout);
}

/** Add a command's own flags first, so that its help starts with them. */
export function addScopeFlags(command: Command): Command {
  const stored = (flags: string, description: string): Option => new Option(flags, description).conflicts(['filename', 'kustomize']);
  command
    .optionsGroup('Objects:')
    .option('-f, --filename <path...>', 'manifest files or folders, or - for standard input')
    .addOption(new Option('-R, --recursive', 'folders are always read to any depth').hideHelp())
    .option('-k, --kustomize <dir>', 'a kustomization to render')
    .option('--exclude <glob>', 'leave these paths out (repeatable)', repeated)
    .option('--allow-empty', 'pass when the files hold no Kubernetes object at all')
    .option('-n, --namespace <name>', 'the namespace of stored objects, or of manifests that name none', namespaceName)
    .addOption(stored('-A, --all-namespaces', 'stored objects of every namespace'))
    .addOption(stored('-l, --selector <labels>', 'stored objects with these labels'))
    .optionsGroup('Facts:')
    .option('--live', 'with -f or -k: ask the cluster and Kafka too')
    .option('--bootstrap-server <host:port>', 'ask this Kafka, whatever the triggers name', addresses)
    .option('--allow-host <host[:port]>', 'dial this host when a trigger names it; * is a wildcard (repeatable)', commaSeparated)
    .option('--no-tunnel', "dial the cluster's Services directly, not through a port-forward")
    .option('--kafka-timeout <duration>', 'how long a broker may take to answer (default: 10s)', seconds)
    .addOption(new Option('--snapshot <file>', 'take Kafka facts from a file, and dial no Kafka').conflicts('bootstrapServer'))
    .option('--monitor <url>', "take measurements from this keda-kafka-monitor (default: the cluster's own)", parseHttpUrl)
    .option('--monitor-token-file <file>', 'its bearer token')
    .option('--no-monitor', "do not ask the cluster's monitor")
    .addOption(
      new Option('--observe <duration>', 'measure by sampling Kafka for this long, with no monitor')
        .argParser(seconds)
        .conflicts('snapshot'),
    )
    .option('--policy <file>', "rule settings and Kafka clusters (default: what the cluster's webhook publishes)")
    .option('--keda-version <version>', "judge for this KEDA, such as 2.19 (default: the policy's, else the cluster's)", kedaVersion);
  return addConnectionFlags(command);
}
