// Admission with warm facts, against OPA and an empty route: each server on one core, the load on the other.
import { startKafka } from '../test/lab/kafka.ts';
import { startKubernetes } from '../test/lab/kubernetes.ts';
import { reviewOf } from '../test/lab/reviews.ts';
import { startWebhook } from '../test/lab/webhook.ts';
import { figure, median, printTable, verdict } from './harness.ts';
import { Fleet, fleetBroker, fleetNamespaces, workloadOf } from './support/fleet.ts';
import { applyLoad, type Load } from './support/load.ts';
import { pin, startEmptyWebhook, startOpa, type Endpoint } from './support/peers.ts';
import { store } from './support/store.ts';

const [rounds, seconds, connections] = [5, 3, 16];
const fleet = new Fleet(40);
const objects = fleet.objects(1000);
const bodies = objects.map(reviewOf);

const [kafka, kubernetes] = await Promise.all([startKafka(), startKubernetes()]);
await kubernetes.createNamespaces(...fleetNamespaces);
await Promise.all([fleet.createIn(kafka), store(kubernetes, objects.map(workloadOf))]);
const { authority } = kubernetes;
const policy = { clusters: [{ bootstrapServers: [fleetBroker], connect: [kafka.bootstrap] }] };
const webhook = await startWebhook({ kubernetes, policy, register: false });
const endpoints: Endpoint[] = [
  { server: webhook, port: webhook.port, path: '/validate' },
  await startOpa(fleet, authority),
  await startEmptyWebhook(authority),
];
for (const { server } of endpoints) pin(server.pid, 0);
pin(process.pid, 1);

async function measure(title: string): Promise<void> {
  const load = ({ port, path }: Endpoint): Promise<Load> => applyLoad({ port, path, ca: authority.cert, bodies, connections, seconds });
  const loads = endpoints.map((): Load[] => []);
  // The first round warms up.
  for (let round = 0; round <= rounds; round++)
    for (const [index, endpoint] of endpoints.entries()) loads[index]?.push(await load(endpoint));
  const [ours = [], opa = [], empty = []] = loads.map((all) => all.slice(1));
  if (ours.some(({ unread }) => unread > 0)) throw new Error('Kafka was not read, so live rules did not run.');
  const middle = (runs: readonly Load[], key: keyof Load): number => median(runs.map((run) => run[key]));
  const row = (name: string, runs: readonly Load[]): (string | number)[] => [
    name,
    ...(['perSecond', 'p50', 'p99'] as const).map((key) => middle(runs, key)),
    `${Math.round(middle(runs, 'deniedShare') * 100)}%`,
  ];
  printTable(
    title,
    ['Server', 'Reviews a second', 'p50 ms', 'p99 ms', 'Denied'],
    [row('keda-kafka', ours), row('OPA', opa), row('Empty Fastify route', empty)],
  );
  const ratio = middle(ours, 'perSecond') / middle(opa, 'perSecond');
  console.log(`\n${figure(ratio)} × OPA (target 3.5: ${verdict(ratio >= 3.5)}); p99 under 5 ms: ${verdict(middle(ours, 'p99') < 5)}.`);
}

await measure('Admission, warm facts');
await store(kubernetes, fleet.objects(10_000));
await measure('Admission, warm facts, 10,000 objects stored');
