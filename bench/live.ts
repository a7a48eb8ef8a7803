// 1,000 objects on 1,000 topics and groups of a real Kafka: admission with cold facts, and `audit` against Kafka's own tool.
import type { KubeObject } from '../core/objects.ts';
import { startProxy, type KafkaProxy } from '../test/lab/kafka-stand-ins.ts';
import { startKafka } from '../test/lab/kafka.ts';
import { startKubernetes } from '../test/lab/kubernetes.ts';
import { run } from '../test/lab/processes.ts';
import { reviewOf } from '../test/lab/reviews.ts';
import { startWebhook } from '../test/lab/webhook.ts';
import { built, figure, median, printTable, verdict } from './harness.ts';
import { Fleet, fleetBroker, fleetNamespaces, workloadOf } from './support/fleet.ts';
import { applyLoad, type Load } from './support/load.ts';
import { store } from './support/store.ts';

const fleet = new Fleet(1000, [2, 3, 4]);
const objects = fleet.objects(1000, true);
let proxy!: KafkaProxy;
const advertise = async (_node: number, port: number): Promise<string> => (proxy = await startProxy(port)).address;
const [kafka, kubernetes] = await Promise.all([startKafka({ advertise }), startKubernetes()]);
await kubernetes.createNamespaces(...fleetNamespaces);
await Promise.all([fleet.createIn(kafka), store(kubernetes, [...objects, ...objects.map(workloadOf)])]);

/** Reviews the first object to open the connections, and then the others, whose facts are cold. */
async function cold(connect: string, [first, ...others]: readonly KubeObject[], connections: number): Promise<Load> {
  const webhook = await startWebhook({
    kubernetes,
    register: false,
    policy: { clusters: [{ bootstrapServers: [fleetBroker], connect: [connect] }] },
  });
  const send = (list: readonly KubeObject[], over: number): Promise<Load> =>
    applyLoad({ port: webhook.port, path: '/validate', ca: kubernetes.authority.cert, bodies: list.map(reviewOf), connections: over });
  await send(first ? [first] : [], 1);
  proxy.requests.length = 0;
  const load = await send(others, connections);
  await webhook.stop();
  if (load.unread > 0) throw new Error(`Kafka was not read for ${load.unread} reviews.`);
  return load;
}

const single = await cold(kafka.bootstrap, objects, 1);
const oneTopic = Array.from({ length: 1000 }, (_, index) => fleet.object(index * fleet.topicCount + 1, true));
await cold(proxy.address, [fleet.object(0), ...oneTopic], 1000);
printTable(
  'Admission, cold facts',
  ['Case', 'Result', 'Target'],
  [
    [
      '999 reviews in turn, each of a new topic and group',
      `p50 ${figure(single.p50)} ms, p99 ${figure(single.p99)} ms`,
      `p99 under 25 ms: ${verdict(single.p99 < 25)}`,
    ],
    [
      '1,000 reviews at once, of one new topic',
      `${proxy.requests.length} Kafka requests`,
      `a handful: ${verdict(proxy.requests.length <= 10)}`,
    ],
  ],
);

/** Not `runOnce`, which would block the proxy in this process. */
async function seconds(
  runs: number,
  [command, args]: readonly [string, readonly string[]],
  isWhole: (stdout: string) => boolean,
): Promise<number> {
  const times: number[] = [];
  while (times.length < runs) {
    const started = performance.now();
    const { code, stdout, stderr } = await run(command, args, { env: kubernetes.env });
    times.push((performance.now() - started) / 1000);
    // The audit exits with 1, since no KEDA runs here.
    if ((code !== 0 && code !== 1) || !isWhole(stdout)) throw new Error(`${command} gave no whole answer: ${stderr}`);
  }
  return median(times);
}

const audit = (server: string): Promise<number> =>
  seconds(
    5,
    [process.execPath, [built.plugin, 'audit', '-A', '-o', 'json', '--bootstrap-server', server]],
    (json) => json.split('"metric"').length > objects.length,
  );
const tool = await kafka.toolCommand('consumer.group.ConsumerGroupCommand', ['--describe', '--all-groups', '--timeout', '120000']);
const [ours, theirs] = [await audit(kafka.bootstrap), await seconds(3, tool, (table) => table.includes('topic-999 '))];
proxy.delayMs = 20;
const distant = await audit(proxy.address);
printTable(
  '`audit`, live, 1,000 objects on 1,000 topics and groups',
  ['Case', 'Seconds', 'Target'],
  [
    ['keda-kafka', ours, `${figure(theirs / ours)} × as fast; 5 ×: ${verdict(theirs / ours >= 5)}`],
    ['`kafka-consumer-groups --describe --all-groups`', theirs, ''],
    ['keda-kafka, with a simulated 20 ms on each round trip to Kafka', distant, `under 3 s: ${verdict(distant < 3)}`],
  ],
);
