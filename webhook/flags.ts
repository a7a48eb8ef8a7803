import { Command, Option } from 'commander';
import type { Address } from '../core/address.ts';
import { UserError } from '../core/user-error.ts';
import { collect, parsed, parseHttpUrl, parseListenAddress, parseMilliseconds, parsePeriod, parsePositive } from '../service/flags.ts';
import { logLevels } from '../service/log.ts';

/** Durations are in milliseconds. */
export interface Flags {
  readonly listen: Address;
  readonly metricsListen?: Address;
  readonly policy?: string;
  readonly snapshot?: string;
  readonly kubeconfig?: string;
  readonly monitor?: URL;
  readonly monitorTokenFile?: string;
  readonly factsMaxAge: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly tlsSecret?: string;
  readonly tlsHost?: readonly string[];
  readonly tlsLifetime: number;
  readonly webhookConfiguration?: string;
  readonly clientCa?: string;
  readonly clientName?: readonly string[];
  readonly networkLimitsCallers?: boolean;
  readonly auditInterval?: number;
  readonly auditWriteRate: number;
  readonly lease: string;
  readonly leaseDuration: number;
  readonly offSwitch?: string;
  readonly publishSettings?: boolean;
  readonly drain: number;
  readonly logLevel: string;
}

function describeCommand(): Command {
  return new Command('keda-kafka-webhook')
    .description('Checks KEDA Kafka triggers when they are applied, and audits the stored ones.')
    .addOption(parsed('--listen <host:port>', 'serve /validate, /healthz and /readyz over TLS', parseListenAddress, '127.0.0.1:8443'))
    .option('--metrics-listen <host:port>', 'serve /metrics, /healthz and /readyz over plain HTTP', parseListenAddress)
    .option('--policy <file>', 'the policy, reloaded on change')
    .option('--snapshot <file>', 'take Kafka facts from this file, and dial no Kafka')
    .option('--kubeconfig <file>', "the cluster; by default the pod's own, and none outside a pod")
    .addOption(parsed('--facts-max-age <duration>', 'how long facts may serve to admit; a denial reads them anew', parsePeriod, '30s'))
    .option('--monitor <url>', 'take measurements over time from this keda-kafka-monitor', parseHttpUrl)
    .option('--monitor-token-file <file>', 'its bearer token')
    .option('--off-switch <name>', 'check nothing while a ConfigMap of this name exists in our namespace')
    .option('--publish-settings', 'publish the rule settings in kube-public, for the plugin')
    .addOption(parsed('--drain <duration>', 'how long to go on serving after SIGTERM', parseMilliseconds, '0s'))
    .addOption(new Option('--log-level <level>', 'the least level that is logged').choices(logLevels).default('info'))
    .optionsGroup('Certificate:')
    .option('--tls-cert <file>', 'the serving certificate, reloaded on change')
    .option('--tls-key <file>', 'its key')
    .addOption(
      new Option('--tls-secret <name>', 'make and rotate a certificate, shared through this Secret').conflicts(['tlsCert', 'tlsKey']),
    )
    .option('--tls-host <host>', 'a name for that certificate; may be repeated', collect)
    .addOption(parsed('--tls-lifetime <duration>', 'its lifetime; it is replaced after two thirds', parsePeriod, '2160h'))
    .option('--webhook-configuration <name>', 'the ValidatingWebhookConfiguration that gets its caBundle')
    .optionsGroup('Limiting callers, which `credentials: trigger` needs:')
    .option('--client-ca <file>', 'serve only callers with a client certificate from this authority')
    .option('--client-name <name>', "the API server's common name in that certificate; may be repeated", collect)
    .option('--network-limits-callers', 'state that the network lets only the API server reach --listen')
    .optionsGroup('Audit:')
    .option('--audit-interval <duration>', 'recheck stored objects with this pause between rounds; no audit without it', parsePeriod)
    .addOption(parsed('--audit-write-rate <number>', 'Reports and Events written a second', parsePositive, '20'))
    .option('--lease <name>', 'the Lease that elects the auditing replica', 'keda-kafka')
    .addOption(parsed('--lease-duration <duration>', 'how long the others wait for a leader that died', parsePeriod, '15s'));
}

export function parseFlags(argv: readonly string[]): Flags {
  const flags = describeCommand()
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse(argv)
    .opts<Flags>();
  if (flags.tlsSecret ? !flags.tlsHost || !flags.webhookConfiguration : !flags.tlsCert || !flags.tlsKey) {
    throw new UserError('Give --tls-cert and --tls-key, or else --tls-secret, --tls-host and --webhook-configuration.');
  }
  if (!flags.clientCa !== !flags.clientName) throw new UserError('--client-ca and --client-name go together.');
  return flags;
}
