import { Command, InvalidArgumentError, Option } from 'commander';
import { parseAddress, type Address } from '../core/address.ts';
import { UserError } from '../core/user-error.ts';
import { collect, parsed, parseHttpUrl, parseListenAddress, parseMilliseconds, parsePeriod } from '../service/flags.ts';
import { logLevels } from '../service/log.ts';
import type { FilterLists } from './stream/filter.ts';

/** Durations are in milliseconds. */
export interface Flags extends FilterLists {
  readonly bootstrapServer?: readonly string[];
  readonly policy?: string;
  readonly listen: Address;
  readonly tokenFile?: string;
  readonly interval: number;
  readonly window: number;
  readonly maxPartitions: number;
  readonly kubeconfig?: string;
  readonly watchlist?: string;
  readonly watchAll?: boolean;
  readonly alertmanager?: readonly URL[];
  readonly alertHook?: readonly URL[];
  readonly alertTokenFile?: string;
  readonly alertAfter: number;
  readonly maxLagAge?: number;
  readonly summaryTopic?: string;
  readonly sessionTimeout: number;
  readonly checkpointTopic?: string;
  readonly checkpointCluster?: string;
  readonly logLevel: string;
}

export function parseServers(text: string): string[] {
  const servers = text.split(',').map((server) => server.trim());
  if (!servers.every((server) => parseAddress(server)?.host))
    throw new InvalidArgumentError('Expected HOST:PORT, or several with commas between.');
  return servers;
}

function whole(least: number, most: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most) throw new InvalidArgumentError(`Expected ${least} to ${most}.`);
    return Number(text);
  };
}

function parseInterval(text: string): number {
  const milliseconds = parseMilliseconds(text);
  if (milliseconds < 100 || milliseconds > 3_600_000) throw new InvalidArgumentError('Expected 100ms to 1h.');
  return milliseconds;
}

const collectUrl = (text: string, earlier: readonly URL[] = []): URL[] => [...earlier, parseHttpUrl(text)];

function describeCommand(): Command {
  return new Command('keda-kafka-monitor')
    .description('Watches Kafka consumer groups: lag, rates, statuses and alerts.')
    .option('--bootstrap-server <host:port>', 'watch this Kafka, as the cluster "default"', parseServers)
    .option('--policy <file>', "watch the policy's clusters, with its credentials; reloaded on change")
    .addOption(parsed('--listen <host:port>', 'serve /metrics, /v3/kafka and /v1/groups', parseListenAddress, '127.0.0.1:8000'))
    .option('--token-file <file>', 'require this bearer token; reloaded on change')
    .addOption(new Option('--log-level <level>', 'the least level that is logged').choices(logLevels).default('info'))
    .optionsGroup('What is read (patterns such as team-*; each may be repeated):')
    .option('--allow-group <pattern>', 'only these groups', collect)
    .option('--deny-group <pattern>', 'never these groups', collect)
    .option('--allow-topic <pattern>', 'only these topics', collect)
    .option('--deny-topic <pattern>', 'never these topics', collect)
    .optionsGroup('Observing:')
    .addOption(parsed('--interval <duration>', 'the pause between readings of end offsets', parseInterval, '10s'))
    .addOption(parsed('--window <count>', 'the commits, and the least intervals, that a status rests on', whole(3, 100), '10'))
    .addOption(parsed('--max-partitions <count>', 'take on no new group beyond this many committed partitions', whole(1, 1e8), '500000'))
    .option('--kubeconfig <file>', "watch the groups of this cluster's ScaledObjects; by default the pod's own cluster")
    .addOption(new Option('--watchlist <file>', 'watch the groups in this file instead; reloaded on change').conflicts('kubeconfig'))
    .option('--watch-all', 'watch every other group too')
    .optionsGroup('Alerts:')
    .option('--alertmanager <url>', 'send alerts to this Alertmanager; may be repeated', collectUrl)
    .option('--alert-hook <url>', 'POST alerts here as they open and resolve; may be repeated', collectUrl)
    .option('--alert-token-file <file>', 'a bearer token for those')
    .addOption(parsed('--alert-after <duration>', 'how long a fault must last', parseMilliseconds, '5m'))
    .option('--max-lag-age <duration>', 'the oldest that lag may be, where no drain-time says', parsePeriod)
    .optionsGroup('Topics that it writes, and replicas:')
    .option('--summary-topic <name>', "keep each group's latest report and open alerts in this compacted topic")
    .option('--replica-group <name>', 'share the work with the other members of this consumer group')
    .addOption(parsed('--session-timeout <duration>', 'how long the others wait for a replica that died', parsePeriod, '15s'))
    .option('--checkpoint-topic <name>', 'copy committed offsets to this compacted topic')
    .option('--checkpoint-cluster <name|host:port>', "where that topic is: one of the policy's clusters, or an address");
}

export function parseFlags(argv: readonly string[]): Flags {
  const flags = describeCommand()
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse(argv)
    .opts<Flags>();
  if (!flags.bootstrapServer && flags.policy === undefined)
    throw new UserError('Give --bootstrap-server, or a --policy that lists clusters.');
  if (flags.replicaGroup && !flags.summaryTopic)
    throw new UserError("--replica-group needs --summary-topic, where replicas read each other's results.");
  if (!flags.checkpointTopic !== !flags.checkpointCluster) throw new UserError('--checkpoint-topic and --checkpoint-cluster go together.');
  return flags;
}
