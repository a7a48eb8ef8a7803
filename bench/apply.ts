// `kubectl apply` of 1,000 objects through a real API server: with our webhook, and with one that does nothing.
import { startKafka } from '../test/lab/kafka.ts';
import { startKubernetes } from '../test/lab/kubernetes.ts';
import { startWebhook } from '../test/lab/webhook.ts';
import { figure, median, printTable, verdict } from './harness.ts';
import { Fleet, fleetBroker, fleetNamespaces, workloadOf } from './support/fleet.ts';
import { startEmptyWebhook } from './support/peers.ts';
import { store } from './support/store.ts';

const rounds = 9;
const fleet = new Fleet(40);
const objects = fleet.objects(1000, true);
const file = fleet.writeStream(objects.length, true);

const [kafka, kubernetes] = await Promise.all([startKafka(), startKubernetes()]);
await kubernetes.createNamespaces(...fleetNamespaces);
await Promise.all([fleet.createIn(kafka), store(kubernetes, objects.map(workloadOf))]);
const webhook = await startWebhook({ kubernetes, policy: { clusters: [{ bootstrapServers: [fleetBroker], connect: [kafka.bootstrap] }] } });
const empty = await startEmptyWebhook(kubernetes.authority);
const reviews = async (): Promise<number> => (await webhook.metric('keda_kafka_admissions_total')) ?? 0;

async function secondsThrough(port: number): Promise<number> {
  const patch = [{ op: 'replace', path: '/webhooks/0/clientConfig/url', value: `https://127.0.0.1:${port}/validate` }];
  await kubernetes.kubectlOrThrow(['patch', 'validatingwebhookconfiguration', 'keda-kafka', '--type=json', '-p', JSON.stringify(patch)]);
  for (const namespace of fleetNamespaces)
    await kubernetes.kubectlOrThrow(['delete', '--raw', `/apis/keda.sh/v1alpha1/namespaces/${namespace}/scaledobjects`]);
  const [before, started] = [await reviews(), performance.now()];
  await kubernetes.kubectlOrThrow(['apply', '-f', file]);
  const seconds = (performance.now() - started) / 1000;
  if ((await reviews()) - before !== (port === webhook.port ? objects.length : 0)) throw new Error('The wrong webhook was called.');
  return seconds;
}

const times: [number, number][] = [];
// The first round warms up.
for (let round = 0; round <= rounds; round++) times.push([await secondsThrough(webhook.port), await secondsThrough(empty.port)]);
const [ours, floor] = [median(times.slice(1).map(([time]) => time)), median(times.slice(1).map(([, time]) => time))];
const slower = (ours / floor - 1) * 100;
printTable(
  '`kubectl apply` of 1,000 objects',
  ['keda-kafka, s', 'Empty webhook, s', 'Slower by', 'Target 15%'],
  [[ours, floor, `${figure(slower)}%`, verdict(slower <= 15)]],
);
