import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import t from 'tap';
import { valueOf } from '../../core/fact.ts';
import { named } from '../../facts/cluster/client.ts';
import { connectToCluster } from '../../facts/cluster/connect.ts';
import { readPublishedSettings } from '../../facts/cluster/published-settings.ts';
import { readReports } from '../../facts/cluster/reports.ts';
import { ChartInstallation } from '../lab/chart.ts';
import { startKafka } from '../lab/kafka.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { deployment, labBootstrap, scaledObject } from '../lab/objects.ts';
import { waitUntil } from '../lab/processes.ts';

t.setTimeout(420_000);
const startingKafka = startKafka();
const kubernetes = await startKubernetes();
const admin = connectToCluster(kubernetes.kubeconfig);
await kubernetes.createNamespaces('orders', 'stream', 'dev-1', 'quiet');
await kubernetes.apply(...['audited', 'slipped', 'doomed'].map((name) => deployment(name)));
const kafka = await startingKafka;
await kafka.createTopics({ 'orders.v1': 24, 'doomed.v1': 24 });

const policy = {
  clusters: [{ name: 'main', bootstrapServers: [labBootstrap], connect: [kafka.bootstrap] }],
  warnOnly: { users: ['velero'] },
};
const values = {
  policy,
  webhook: { drain: '2s', timeoutSeconds: 10 },
  audit: { interval: '1s', leaseDuration: '4s' },
  tls: { lifetime: '45s' },
};
const chart = await ChartInstallation.install(kubernetes, values);
let replicas = await Promise.all([chart.startReplica(), chart.startReplica()]);
t.teardown(() => Promise.all([...replicas, kafka, kubernetes].map((server) => server.stop())));

const secretReference = { kind: 'Secret', namespace: 'keda-kafka', name: 'keda-kafka-tls' };
const configurationReference = { kind: 'ValidatingWebhookConfiguration', name: 'keda-kafka' };
const sleepsTooSoon = { minReplicaCount: 0, cooldownPeriod: 5 };

/** Creates an object, and says what became of it. An admitted one is deleted again unless it is to be kept. */
async function attempt(object, keep = false) {
  const request = { method: 'POST', path: `/apis/keda.sh/v1alpha1/namespaces/${object.metadata.namespace}/scaledobjects`, body: object };
  try {
    const warnings = await admin.transport.exchange(
      request,
      async (response) => (await text(response)) && (response.headers.warning ?? ''),
    );
    if (!keep) await admin.delete(named(object)).catch(() => undefined);
    return { outcome: 'admitted', said: warnings };
  } catch (error) {
    return { outcome: error.message.includes('denied the request') ? 'denied' : 'unanswered', said: error.message };
  }
}

let serial = 0;
const attemptNew = (options) => attempt(scaledObject(`stream-${++serial}`, { namespace: 'stream', ...options }));
const liveDenial = async () => (await attemptNew({ spec: { minReplicaCount: 30, maxReplicaCount: 30 } })).outcome === 'denied';

/** Applies good and bad objects from before `disturb` until after it. */
async function underStream(t, disturb) {
  const kinds = [
    { spec: {}, isRight: ({ outcome }) => outcome === 'admitted' },
    { spec: sleepsTooSoon, isRight: ({ outcome }) => outcome === 'denied' },
    {
      spec: { minReplicaCount: 30, maxReplicaCount: 30 },
      isRight: ({ outcome, said }) => outcome === 'denied' || said.includes('[kafka-access]'),
    },
  ];
  const wrong = [];
  let answered = 0;
  let streaming = true;
  const streams = kinds.map(async ({ spec, isRight }) => {
    for (; streaming; await sleep(100)) {
      const result = await attemptNew({ spec });
      if (result.outcome === 'unanswered') continue;
      answered++;
      if (!isRight(result)) wrong.push({ at: new Date(), spec, ...result });
    }
  });
  const someMore = (target = answered + 9) => waitUntil('applies to be answered', () => answered >= target);
  try {
    await someMore();
    await disturb();
    await someMore();
  } finally {
    streaming = false;
    await Promise.all(streams);
  }
  t.same(wrong, [], `all ${answered} applies were judged`);
}

async function served({ port }) {
  const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const { fingerprint256 } = socket.getPeerX509Certificate();
  socket.destroy();
  return fingerprint256;
}

const stored = async () => new X509Certificate(Buffer.from((await admin.get(secretReference)).data['tls.crt'], 'base64')).fingerprint256;
const everyReplica = async (probe) => (await Promise.all(replicas.map(probe))).every(Boolean);
const allServeOtherThan = (old) =>
  waitUntil('both replicas to serve the new certificate', async () => {
    const current = await stored();
    return current !== old && everyReplica(async (replica) => (await served(replica)) === current);
  });
const reportOn = async (name) => (await readReports(admin, 'orders')).find(({ subject }) => subject.name === name);
const reported = (name, rule) =>
  waitUntil(`${rule} in the Report`, async () => (await reportOn(name))?.findings.find((one) => one.rule === rule));
const eventsOn = async (name) =>
  (await admin.list({ kind: 'Event', namespace: 'orders' })).filter(({ involvedObject }) => involvedObject.name === name);
const leader = () =>
  waitUntil('a leader', async () => {
    for (const replica of replicas) if (replica.running() && (await replica.metric('keda_kafka_leader'))) return replica;
  });

async function moreAudits(count) {
  const auditor = await leader();
  const audits = () => auditor.log().split('"Audited"').length;
  const before = audits();
  await waitUntil('more audits', () => audits() >= before + count);
}

const firstCertificate = await stored();

await t.test('replicas that start together share one certificate, which the API server trusts', async (t) => {
  t.same(await Promise.all(replicas.map(served)), [firstCertificate, firstCertificate]);
  t.equal(replicas.filter((replica) => replica.log().includes('Issued a new serving certificate')).length, 1);
  await waitUntil('live rules', liveDenial);
  const { code, stderr } = await kubernetes.kubectl(['apply', '-f', '-'], JSON.stringify(scaledObject('bad', { spec: sleepsTooSoon })));
  t.equal(code, 1);
  t.match(stderr, '[scale-to-zero-cooldown]');
});

await t.test('objects without a Kafka trigger, in kube-system or in our namespace never reach us', async (t) => {
  const reviews = async () => (await Promise.all(replicas.map((replica) => replica.metric('keda_kafka_admissions_total')))).join();
  const before = await reviews();
  const objects = [
    scaledObject('cron', { spec: { ...sleepsTooSoon, triggers: [{ type: 'cron', metadata: {} }] } }),
    ...['kube-system', 'keda-kafka'].map((namespace) => scaledObject('bad', { namespace, spec: sleepsTooSoon })),
  ];
  for (const object of objects) t.same(await attempt(object), { outcome: 'admitted', said: '' });
  t.equal(await reviews(), before);
});

await t.test('the ServiceAccount has no right beyond its work', async (t) => {
  const account = await kubernetes.serviceAccount('keda-kafka', 'keda-kafka');
  const forbidden = [
    'get secrets -n orders',
    'get secrets/other -n keda-kafka',
    'create secrets -n keda-kafka',
    'list configmaps -n orders',
    'patch scaledobjects -n orders',
    'patch validatingwebhookconfigurations/keda-admission',
  ];
  for (const action of forbidden) t.match((await account.kubectl(['auth', 'can-i', ...action.split(' ')])).stdout, /^no/, action);
});

await t.test('a policy change takes effect per namespace, and any signed-in user can read it', async (t) => {
  const overrides = [
    { namespaces: ['dev-*'], mode: 'warn' },
    { namespaces: ['quiet'], mode: 'audit' },
  ];
  await underStream(t, async () => {
    await chart.upgrade({ ...values, policy: { ...policy, overrides } });
    await waitUntil('the reload', () => everyReplica((replica) => replica.log().includes('Reloaded the policy')));
  });
  t.match(await attemptNew({ namespace: 'dev-1', spec: sleepsTooSoon }), { outcome: 'admitted', said: '[scale-to-zero-cooldown]' });
  t.same(await attemptNew({ namespace: 'quiet', spec: sleepsTooSoon }), { outcome: 'admitted', said: '' });

  const anyone = connectToCluster((await kubernetes.user('anyone')).kubeconfig);
  await waitUntil('the settings', async () => valueOf(await readPublishedSettings(anyone))?.overrides);
  const { data } = await anyone.get({ kind: 'ConfigMap', namespace: 'kube-public', name: 'keda-kafka-settings' });
  t.match(JSON.parse(data['policy.json']), { overrides, clusters: [{ name: 'main', bootstrapServers: [labBootstrap] }] });
  t.notMatch(data['policy.json'], /127\.0\.0\.1|velero/);
});

await t.test('a bad policy leaves the last good one in force, and is reported', async (t) => {
  const refused = (value) =>
    waitUntil('the metric', () => everyReplica(async (replica) => (await replica.metric('keda_kafka_policy_refused')) === value));
  await underStream(t, async () => {
    await chart.upgrade({ ...values, policy: { mode: 'audit', clustres: [] } }, '--skip-schema-validation');
    await refused(1);
  });
  t.match(replicas[0].log(), /policy\.yaml:\d+: .*clustres.*was refused/);
  await chart.upgrade(values);
  await refused(0);
});

await t.test('through a Kafka restart', async (t) => {
  await underStream(t, async () => {
    await kafka.stop();
    await waitUntil('the warning', async () =>
      (await attemptNew({ metadata: { topic: `new-${serial}` } })).said.includes('[kafka-access]'),
    );
    t.ok(await everyReplica((replica) => replica.metric('keda_kafka_ready')), 'readiness does not depend on Kafka');
    await kafka.start();
    await waitUntil('live rules to return', liveDenial);
  });
});

await t.test('through a rotation of the certificate', async (t) => {
  await underStream(t, () => allServeOtherThan(firstCertificate));
});

await t.test('through a rolling restart', async (t) => {
  values.tls.lifetime = '2160h';
  await underStream(t, async () => {
    await chart.upgrade(values);
    for (const old of replicas) {
      replicas = [...replicas.filter((replica) => replica !== old), await chart.startReplica()];
      t.equal(await old.stop('SIGTERM'), 0);
      t.match(old.log(), 'Shutting down');
    }
  });
});

await t.test('a deleted Secret is made again, with overlap', async (t) => {
  const before = await stored();
  await underStream(t, async () => {
    await admin.delete(secretReference);
    await allServeOtherThan(before);
  });
});

await t.test('a wiped caBundle is repaired', async (t) => {
  const bundle = async () => (await admin.get(configurationReference)).webhooks[0].clientConfig.caBundle;
  const before = await bundle();
  await admin.patch(configurationReference, [{ op: 'remove', path: '/webhooks/0/clientConfig/caBundle' }]);
  t.equal(await waitUntil('the caBundle', bundle), before);
  await waitUntil('a denial', liveDenial);
});

await t.test('through a reapplied chart, which leaves the certificate alone', async (t) => {
  const before = await stored();
  await underStream(t, () => chart.upgrade(values));
  t.equal(await stored(), before);
});

await t.test('through an API server restart', async (t) => {
  await underStream(t, () => kubernetes.restartApiServer());
  await waitUntil('the watches', () => everyReplica(async (replica) => (await replica.metric('keda_kafka_watch_broken')) === 0));
});

await t.test('the emergency switch stops all checks, and the chart does not undo it', async (t) => {
  const switched = (value) =>
    waitUntil('the switch', () => everyReplica(async (replica) => (await replica.metric('keda_kafka_switched_off')) === value));
  await kubernetes.kubectlOrThrow(['-n', 'keda-kafka', 'create', 'configmap', 'keda-kafka-off']);
  await switched(1);
  await chart.upgrade(values);
  t.match(await attemptNew({ spec: sleepsTooSoon }), { outcome: 'admitted', said: 'switched off' });
  await kubernetes.kubectlOrThrow(['-n', 'keda-kafka', 'delete', 'configmap', 'keda-kafka-off']);
  await switched(0);
  t.equal((await attemptNew({ spec: sleepsTooSoon })).outcome, 'denied');
});

await t.test('a deleted topic shows in the next audit, with one Event', async (t) => {
  await kubernetes.apply(scaledObject('doomed', { metadata: { topic: 'doomed.v1' } }));
  await reported('doomed', 'tolerance-stall');
  await kafka.deleteTopic('doomed.v1');
  const auditor = await leader();
  // The audit in progress may have read Kafka before the deletion.
  await moreAudits(2);
  t.equal(await auditor.metric('keda_kafka_object_findings{kind="ScaledObject",namespace="orders",name="doomed",rule="topic-missing"'), 1);
  t.match(await reported('doomed', 'topic-missing'), { severity: 'error', path: ['spec', 'triggers', 0, 'metadata', 'topic'] });
  await moreAudits(1);
  t.match(
    (await eventsOn('doomed')).filter(({ reason }) => reason === 'KedaKafkaError'),
    { length: 1, 0: { message: '[topic-missing]' } },
  );
});

await t.test('a Report is written when a rule, path or severity changes, and not when a number does', async (t) => {
  await kubernetes.apply(scaledObject('audited', { spec: { maxReplicaCount: 30 } }));
  await reported('audited', 'max-over-partitions');
  await kubernetes.apply(scaledObject('audited', { spec: { maxReplicaCount: 31 } }));
  await moreAudits(3);
  t.match((await reported('audited', 'max-over-partitions')).message, /\b30\b/);

  await kubernetes.kubectlOrThrow(['-n', 'orders', 'delete', 'report', 'keda-kafka-scaledobject-audited']);
  t.match((await reported('audited', 'max-over-partitions')).message, /\b31\b/, 'a deleted Report comes back');
  await kubernetes.apply(scaledObject('audited', { spec: { triggers: [{ type: 'cron', metadata: {} }] } }));
  await waitUntil('the Report to go with the Kafka trigger', async () => !(await reportOn('audited')));
});

await t.test('killing the leader moves the audit, and repeats no Event', async (t) => {
  for (const event of await eventsOn('doomed')) await admin.delete(named(event));
  const dead = await leader();
  await dead.stop('SIGKILL');
  t.not(await leader(), dead);
  await moreAudits(2);
  t.same(
    (await eventsOn('doomed')).filter(({ message }) => message.includes('[topic-missing]')),
    [],
  );
});

await t.test('what slips through while both replicas are dead shows in the next audit', async (t) => {
  await Promise.all(replicas.map((replica) => replica.stop('SIGKILL')));
  t.same(await attempt(scaledObject('slipped', { spec: sleepsTooSoon }), true), { outcome: 'admitted', said: '' });
  replicas = await Promise.all([chart.startReplica(), chart.startReplica()]);
  t.equal((await reported('slipped', 'scale-to-zero-cooldown')).severity, 'error');
});

await t.test('a restore by a warnOnly user against an empty Kafka is never denied', async (t) => {
  await kubernetes.apply(scaledObject('audited'));
  const exported = await admin.list({ kind: 'ScaledObject', namespace: 'orders' });
  const items = exported.map(({ metadata: { name, namespace }, ...rest }) => ({ ...rest, metadata: { name, namespace } }));
  const backup = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  await kubernetes.kubectlOrThrow(['-n', 'orders', 'delete', 'scaledobjects', '--all']);
  await kafka.deleteTopic('orders.v1');
  t.same(await kafka.listTopics(), [], 'nothing was auto-created');
  await kubernetes.kubectlOrThrow(['create', 'clusterrolebinding', 'velero', '--clusterrole=cluster-admin', '--user=velero']);

  await waitUntil(
    'a denial for anyone else',
    async () => (await attempt(items.find(({ metadata }) => metadata.name === 'doomed'))).outcome === 'denied',
  );
  const { code, stdout, stderr } = await (await kubernetes.user('velero')).kubectl(['create', '-f', '-'], backup);
  t.equal(code, 0, stderr);
  t.equal(stdout.match(/created/g).length, 3);
  t.match(stderr, /Warning: .*\[scale-to-zero-cooldown\]/);
  t.match(stderr, /Warning: .*\[topic-missing\]/);
});

await t.test("the chart's rights were enough for everything", async (t) => {
  for (const replica of replicas) t.notMatch(replica.log(), /answered 403|no permission/);
});
