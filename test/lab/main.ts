// `npm run lab`: real Kafka and Kubernetes with the webhook in front, until Ctrl-C.
import { symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../core/user-error.ts';
import { installKafka } from './kafka-install.ts';
import { startKafka, type LabKafka } from './kafka.ts';
import { startKubernetes } from './kubernetes.ts';
import { scratchDirectory } from './processes.ts';
import { program } from './programs.ts';
import { startWebhook, webhookProgram } from './webhook.ts';

async function createExampleTopics(kafka: LabKafka): Promise<void> {
  await kafka.createTopics({ 'orders.v1': 24, 'payments.v1': 12, 'reports.v1': 6 });
  for (const [group, partitions, lag] of [
    ['orders', 24, 10],
    ['payments', 12, 50],
    ['reports', 6, 0],
  ] as const) {
    await kafka.produce(`${group}.v1`, Array<number>(partitions).fill(100 + lag));
    await kafka.commit(group, `${group}.v1`, Array<number>(partitions).fill(100));
  }
}

async function startLab(): Promise<string> {
  // One at a time, so that their progress can be read.
  for (const name of ['etcd', 'kube-apiserver', 'java'] as const) await program(name);
  await installKafka();
  console.error('Starting Kafka, etcd and kube-apiserver...');
  const [kafka, kubernetes] = await Promise.all([startKafka(), startKubernetes()]);
  await Promise.all([createExampleTopics(kafka), kubernetes.createNamespaces('orders', 'payments', 'reports')]);
  const policy = { clusters: [{ name: 'lab', bootstrapServers: ['kafka-bootstrap.kafka:9092'], connect: [kafka.bootstrap] }] };
  const webhook = await startWebhook({ kubernetes, policy, args: ['--audit-interval=10s', '--publish-settings'] });

  const bin = scratchDirectory('bin');
  symlinkSync(await program('kubectl'), join(bin, 'kubectl'));
  symlinkSync(join(dirname(webhookProgram), 'kubectl-keda_kafka.cjs'), join(bin, 'kubectl-keda_kafka'));
  return `
The lab is running. Ctrl-C stops it and leaves nothing behind.
It has no KEDA and runs no pods, so nothing scales, and an audit reports KEDA as unhealthy.

  Kafka    ${kafka.bootstrap}, standing in for kafka-bootstrap.kafka:9092
  Topics   orders.v1 (24 partitions), payments.v1 (12) and reports.v1 (6), read by the groups orders, payments and reports
  Policy   ${webhook.policyFile} (edit it: it is reloaded)
  Log      ${webhook.logFile}
  Metrics  ${webhook.metricsUrl}/metrics

In another terminal, in this folder:

  export KUBECONFIG=${kubernetes.kubeconfig} PATH=${bin}:$PATH
  kubectl apply -f examples/manifests/
  kubectl keda-kafka check -f examples/manifests/ --live --bootstrap-server ${kafka.bootstrap}
  kubectl keda-kafka check -A --bootstrap-server ${kafka.bootstrap}
  kubectl keda-kafka explain order-consumer -n orders --bootstrap-server ${kafka.bootstrap}
  kubectl keda-kafka audit --bootstrap-server ${kafka.bootstrap} -o html > audit.html
  kubectl get reports,events -A    # from the webhook's audit, which runs every 10s
`;
}

try {
  console.log(await startLab());
  setInterval(() => undefined, 2 ** 30);
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
