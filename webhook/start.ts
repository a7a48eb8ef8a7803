import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Policy } from '../core/policy/policy.ts';
import { UserError } from '../core/user-error.ts';
import { connectToCluster } from '../facts/cluster/connect.ts';
import type { World } from '../facts/evaluate.ts';
import { electLeader, type Election } from '../service/leader.ts';
import type { Logger } from '../service/log.ts';
import { createMetricsServer } from '../service/metrics.ts';
import { reloadOnChange } from '../service/reload.ts';
import { shutDownOnSignal } from '../service/shutdown.ts';
import { createAdmissionServer, type Reviewed } from './admission/server.ts';
import { runAudit, type AuditOptions } from './audit/loop.ts';
import { manageCertificate } from './certificates/managed.ts';
import { httpsOptions, ServingCertificate } from './certificates/serving.ts';
import { ClusterView } from './cluster-view.ts';
import type { Flags } from './flags.ts';
import { openKafkaFacts, type KafkaFor } from './kafka-facts.ts';
import { followMonitor } from './measured-facts.ts';
import { WebhookMetrics } from './metrics.ts';
import { loadPolicy } from './policy.ts';

interface Parts {
  readonly flags: Flags;
  readonly log: Logger;
  readonly metrics: WebhookMetrics;
  readonly kafkaFor: KafkaFor;
  readonly measured: World['measured'];
}

/** Rule ids and not messages, which are long and quote the object. */
function logReview(log: Logger, { request, verdict, findings, seconds, fault }: Reviewed): void {
  const { object, operation, dryRun, caller } = request;
  const line = {
    verdict,
    operation,
    kind: object?.kind,
    namespace: object?.metadata.namespace,
    name: object?.metadata.name,
    user: caller.username,
    dryRun: dryRun || undefined,
    rules: findings.length > 0 ? findings.map(({ rule }) => rule).join() : undefined,
    ms: Math.round(seconds * 1000),
  };
  if (verdict === 'fault') log.error({ ...line, err: fault }, 'Admitted unchecked');
  else log.info(line, 'Reviewed');
}

async function obtainCertificate(certificate: ServingCertificate, cluster: ClusterView | undefined, { flags, log }: Parts): Promise<void> {
  const { clientCa, clientName = [], tlsCert, tlsKey, tlsSecret: secretName, tlsHost: hosts = [], webhookConfiguration = '' } = flags;
  if (clientCa) await certificate.limitCallers(clientCa, clientName);
  if (tlsCert && tlsKey) await certificate.followFiles(tlsCert, tlsKey);
  if (!cluster || !secretName) return;
  const wanted = { secretName, hosts, configurationName: webhookConfiguration, lifetimeMs: flags.tlsLifetime };
  manageCertificate({ ...wanted, client: cluster.client, serve: (pair) => certificate.serve(pair), log });
}

function auditWhenElected(cluster: ClusterView, intervalMs: number, { flags, log, metrics, kafkaFor, measured }: Parts): Election {
  const { client, neighbours } = cluster;
  const audit: AuditOptions = {
    client,
    neighbours,
    intervalMs,
    writesPerSecond: flags.auditWriteRate,
    world(notBefore) {
      const { policy, metricsApiDown } = cluster;
      return { policy, metricsApiDown, neighbours, measured, kafka: kafkaFor(policy, { notBefore }) };
    },
    paused: () => cluster.switchedOff,
    onAudit: (result) => metrics.audited(result),
    onWrite: (what, outcome) => metrics.auditWrites.inc({ what, outcome }),
    log,
  };
  const lead = (signal: AbortSignal): void => {
    signal.addEventListener('abort', () => metrics.audited(undefined));
    void cluster.settled.then(() => runAudit(audit, signal));
  };
  const identity = `${hostname()}_${randomUUID()}`;
  const election = electLeader({ client, name: flags.lease, identity, leaseMs: flags.leaseDuration, lead, log });
  metrics.gauge('leader', '1 on the replica that audits.', () => election.isLeader());
  metrics.gauge('audit_interval_seconds', 'The pause between audits.', () => intervalMs / 1000);
  return election;
}

export async function startWebhook(flags: Flags, log: Logger): Promise<void> {
  const client = connectToCluster(flags.kubeconfig);
  if (!client && (flags.tlsSecret ?? flags.auditInterval ?? flags.offSwitch ?? flags.publishSettings)) {
    throw new UserError('--tls-secret, --audit-interval, --off-switch and --publish-settings need a cluster: give --kubeconfig.');
  }
  const metrics = new WebhookMetrics();
  const parts = { flags, log, metrics, kafkaFor: await openKafkaFacts(flags, metrics, log), measured: followMonitor(flags, metrics, log) };
  const files = flags.policy === undefined ? [] : [flags.policy];
  const onReload = (changed: Policy): void => cluster?.usePolicy(changed);
  const written = await reloadOnChange({ what: 'policy', files, load: () => loadPolicy(flags), onReload, log });
  const cluster = client && new ClusterView(client, written.current, flags, log);

  let clusterRead = !cluster;
  let draining = false;
  void cluster?.settled.then(() => (clusterRead = true));
  // Kafka has no say in this, and neither has the API server once it has been asked.
  const ready = (): boolean => certificate.expiresAt !== undefined && clusterRead && !draining;
  const freshNeighbours = cluster && (() => cluster.neighbours.fresh());
  const admission = createAdmissionServer({
    https: httpsOptions(flags),
    world() {
      const policy = cluster?.policy ?? written.current;
      return {
        policy,
        neighbours: cluster?.neighbours,
        freshNeighbours,
        measured: parts.measured,
        kafka: (options) => parts.kafkaFor(policy, options),
      };
    },
    ready,
    switchedOff: () => cluster?.switchedOff ?? false,
    onReview(reviewed) {
      metrics.reviewed(reviewed);
      logReview(log, reviewed);
    },
    onRefusal(message) {
      metrics.refusals.inc();
      log.warn({ error: message }, 'Refused a request');
    },
  });
  const certificate = new ServingCertificate(admission.server, log);
  await obtainCertificate(certificate, cluster, parts);

  cluster?.describeIn(metrics);
  metrics.gauge('ready', '1 while this replica takes reviews.', ready);
  metrics.gauge(
    'policy_refused',
    '1 while the policy file is invalid and an earlier one is in force.',
    () => written.failure !== undefined,
  );
  metrics.gauge(
    'certificate_expiry_timestamp_seconds',
    'When the serving certificate expires.',
    () => certificate.expiresAt && certificate.expiresAt / 1000,
  );
  const address = await admission.listen(flags.listen);
  if (flags.metricsListen) await createMetricsServer(metrics.registry, ready).listen(flags.metricsListen);
  const election = cluster && flags.auditInterval ? auditWhenElected(cluster, flags.auditInterval, parts) : undefined;

  const begin = async (): Promise<void> => {
    draining = true;
    await election?.resign();
  };
  shutDownOnSignal({ log, begin, drainMs: flags.drain, server: admission.server, close: () => admission.close() });
  log.info({ address, cluster: client?.transport.server.host }, 'Listening');
}
