import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import { parseAllDocuments } from 'yaml';
import { broker, merge, scaledObject } from '../core/support.ts';
import { startKafka } from '../lab/kafka.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { run, waitUntil } from '../lab/processes.ts';
import { startWebhook } from '../lab/webhook.ts';

const [kafka, kubernetes] = await Promise.all([startKafka(), startKubernetes()]);
const { kubectl } = kubernetes;
await kubernetes.createNamespaces('orders', 'mirror');
await kafka.createTopics({ 'orders.v1': 24, growing: 24, ledger: 3 });
await kafka.produce('orders.v1', Array(24).fill(20));
await kafka.commit('orders', 'orders.v1', Array(24).fill(10));

const policy = { clusters: [{ name: 'lab', bootstrapServers: [broker], connect: [kafka.bootstrap] }] };
// The API server's deadline is 10 s and the lab's registration fails closed, so an answer that came late would fail the apply.
const webhook = await startWebhook({ kubernetes, policy, register: false, args: ['--facts-max-age=1h'] });
t.teardown(() => Promise.all([webhook.stop(), kafka.stop(), kubernetes.stop()]));

const examples = readdirSync('examples/manifests').map((name) => `examples/manifests/${name}`);
const objectsIn = (file) => parseAllDocuments(readFileSync(file, 'utf8')).map((document) => document.toJS());
const apply = (object, ...flags) => kubectl(['apply', ...flags, '-f', '-'], JSON.stringify(object));
const ruleIds = (text) => [...new Set([...text.matchAll(/: \[([a-z-]+)\] /g)].map(([, rule]) => rule))].sort();

async function check(...args) {
  const { stdout } = await run(
    process.execPath,
    ['dist/kubectl-keda_kafka.cjs', 'check', '-o', 'json', '--policy', webhook.policyFile, ...args],
    { env: kubernetes.env },
  );
  return JSON.parse(stdout).objects;
}

// Before the webhook exists: a copy of every example, and one object that is wrong in two ways.
await kubernetes.apply(
  ...examples.flatMap(objectsIn).map((object) => merge(object, { metadata: { namespace: 'mirror' } })),
  ...examples.flatMap(objectsIn).filter(({ kind }) => kind === 'Deployment'),
  scaledObject({
    name: 'legacy',
    spec: { scaleTargetRef: { name: 'legacy' }, minReplicaCount: 30, maxReplicaCount: 40, idleReplicaCount: 0, cooldownPeriod: 10 },
  }),
);
await webhook.register();
await waitUntil(
  'a first read of Kafka',
  async () => (await apply(objectsIn('examples/manifests/good.yaml')[1], '--dry-run=server')).stderr === '',
);

await t.test('the webhook, check --live and check on the stored object agree on every example', async (t) => {
  const live = await check('-f', 'examples/manifests', '--live');
  const stored = await check('-n', 'mirror');
  const essence = ({ findings }) => findings.map(({ rule, severity, path, message }) => ({ rule, severity, path, message }));
  for (const file of examples) {
    const fromFile = live.find((object) => object.file === file);
    t.same(essence(stored.find(({ name }) => name === fromFile.name)), essence(fromFile), `${file}: stored`);
    const shown = fromFile.findings.filter(({ severity }) => severity !== 'info');
    const { code, stderr } = await kubectl(['apply', '-f', file]);
    t.same(ruleIds(stderr), shown.map(({ rule }) => rule).sort(), `${file}: applied`);
    t.ok(
      shown.every(({ message }) => stderr.includes(message)),
      'in the same words',
    );
    t.equal(
      code !== 0,
      shown.some(({ severity }) => severity === 'error'),
    );
  }
});

await t.test('a denial names the rule, the numbers and the fix, and the repaired object is admitted', async (t) => {
  const cases = {
    'min-too-high': [
      /\[min-over-partitions\] minReplicaCount is 30 on 24 partitions.*\n.*Set minReplicaCount to 24/,
      { minReplicaCount: 24 },
    ],
    'idle-consumers': [/\[idle-consumers\] .* 60 replicas on 24 partitions.*\n.*Set maxReplicaCount to 24/, { maxReplicaCount: 24 }],
    'slow-threshold': [
      /\[lag-threshold-slo\] .*160s .* 2000 .* 80ms.* 30s.\n.*Set lagThreshold to "300"/,
      { triggers: [{ metadata: { lagThreshold: '300' } }] },
    ],
    'short-cooldown': [/\[scale-to-zero-cooldown\] .* 30s .* 60s.\n.*Set cooldownPeriod to 300/, { cooldownPeriod: 300 }],
    'misspelt-topic': [
      /\[topic-missing\] Topic "order.v1" does not exist.*\n.*Correct the name/,
      { triggers: [{ metadata: { topic: 'orders.v1' } }] },
    ],
  };
  for (const [name, [denial, repair]] of Object.entries(cases)) {
    const [, object] = objectsIn(`examples/manifests/${name}.yaml`);
    const denied = await apply(object);
    t.match(denied, { code: 1, stderr: denial }, name);
    t.notMatch(denied.stderr, /Did you mean/, 'a denial names no other topic');
    t.match(await apply(merge(object, { spec: repair })), { code: 0, stderr: /^$/ });
  }
  t.match(await apply(scaledObject({ name: 'wide', spec: { maxReplicaCount: 30 } })), {
    code: 0,
    stderr: /Warning: spec.maxReplicaCount: \[max-over-partitions\]/,
  });

  const { triggers } = scaledObject({ trigger: { type: 'apache-kafka' }, metadata: { excludePersistentLag: 'true' } }).spec;
  const job = {
    ...scaledObject({ name: 'job' }),
    kind: 'ScaledJob',
    spec: { jobTargetRef: { template: {} }, maxReplicaCount: 24, triggers },
  };
  t.match(await apply(job), { code: 1, stderr: /\[persistent-lag-blind\]/ }, 'a ScaledJob');
});

await t.test('the very next apply sees a topic that has grown', async (t) => {
  const object = scaledObject({ name: 'grown', spec: { minReplicaCount: 30, maxReplicaCount: 30 }, metadata: { topic: 'growing' } });
  t.match(await apply(object), { code: 1, stderr: /30 on 24 partitions/ });
  await kafka.growTopic('growing', 32);
  t.match(await apply(object), { code: 0 });
});

await t.test('an admit from warm facts reads nothing', async (t) => {
  const before = await webhook.metric('keda_kafka_kafka_reads_total');
  t.match(await apply(scaledObject({ name: 'warm' })), { code: 0 });
  t.equal(await webhook.metric('keda_kafka_kafka_reads_total'), before);
});

await t.test("the lag equals that of Kafka's own tool, also under an open transaction", async (t) => {
  await kafka.produce('ledger', [50, 60, 70]);
  await kafka.commit('books', 'ledger', [10, 20, 30]);
  await kubernetes.apply(scaledObject({ name: 'books', metadata: { topic: 'ledger', consumerGroup: 'books' } }));
  const both = async () => {
    const [[{ triggers }], rows] = await Promise.all([check('books', '-n', 'orders'), kafka.describeGroup('books')]);
    return [triggers[0].lag, rows.reduce((sum, { lag }) => sum + lag, 0)];
  };
  t.same(await both(), [120, 120]);
  const transaction = await kafka.openTransaction('ledger', [5, 0, 7]);
  t.same(await both(), [132, 132]);
  await transaction.abort();
});

await t.test('a bad object from before the webhook is not trapped', async (t) => {
  const legacy = (verb, ...args) => kubectl([verb, '-n', 'orders', 'scaledobject', 'legacy', ...args]);
  const patch = (changes) => legacy('patch', '--type=merge', '-p', JSON.stringify(changes));
  t.match(await legacy('label', 'scaledobject.keda.sh/name=legacy'), { code: 0, stderr: /Warning: .*\[min-over-partitions\]/ });
  t.match(await legacy('annotate', 'autoscaling.keda.sh/paused=true'), { code: 0 });
  t.match(await patch({ metadata: { finalizers: ['keda.sh/finalizer'] }, spec: { advanced: { scalingModifiers: {} } } }), { code: 0 });
  t.match(await patch({ spec: { minReplicaCount: 28, cooldownPeriod: 20 } }), { code: 0 });
  t.match(await patch({ spec: { minReplicaCount: 29 } }), { code: 1, stderr: /denied.*\n.*\[min-over-partitions\]/ });
  t.match(await patch({ spec: { cooldownPeriod: 19 } }), { code: 1, stderr: /denied.*\n.*\[scale-to-zero-cooldown\]/ });
  t.match(await legacy('delete', '--wait=false'), { code: 0 });
  t.match(await patch({ metadata: { finalizers: null } }), { code: 0, stderr: /^$/ });
  t.match(await legacy('get'), { code: 1, stderr: /NotFound/ });
});

await t.test('a topic that is yet to come', async (t) => {
  const early = scaledObject({ name: 'early', metadata: { topic: 'to-come' } });
  t.match(await apply(early, '--dry-run=server'), { code: 0, stderr: /Warning: .*\[topic-missing\] The real apply would be denied/ });
  t.match(await apply(early), { code: 1 });
  const declaration = {
    apiVersion: 'kafka.strimzi.io/v1beta2',
    kind: 'KafkaTopic',
    metadata: { name: 'to-come', namespace: 'mirror' },
    spec: { partitions: 24 },
  };
  t.match(await apply({ apiVersion: 'v1', kind: 'List', items: [declaration, early] }), {
    code: 0,
    stderr: /\[topic-missing\] .* declared by a KafkaTopic/,
  });
});

for (const [outage, end] of [
  ['freeze', 'thaw'],
  ['stop', 'start'],
]) {
  await t.test(`through a ${outage} of Kafka`, async (t) => {
    const tooMany = (name) => scaledObject({ name: `${outage}-${name}`, spec: { minReplicaCount: 40, maxReplicaCount: 40 } });
    await kafka[outage]();
    t.match(
      await apply(tooMany('unchecked')),
      { code: 0, stderr: /Warning: .*\[kafka-access\] Live rules did not run/ },
      'the cached count denies nothing',
    );
    const sleepy = scaledObject({ name: 'sleepy', spec: { minReplicaCount: 0, cooldownPeriod: 30 }, metadata: { consumerGroup: outage } });
    t.match(await apply(sleepy), { code: 1, stderr: /\[scale-to-zero-cooldown\]/ });
    await kafka[end]();
    let attempt = 0;
    const denial = await waitUntil('live rules to return', async () => {
      const { code, stderr } = await apply(tooMany(attempt++));
      return code !== 0 && stderr;
    });
    t.match(denial, /\[min-over-partitions\]/);
  });
}

await t.test('reading created nothing in Kafka, with auto-creation on', async (t) => {
  t.same(await kafka.listTopics(), ['growing', 'ledger', 'orders.v1']);
  t.same(await kafka.listGroups(), ['books', 'orders']);
  t.equal(await webhook.metric('keda_kafka_admissions_total{verdict="fault"'), 0);
});
