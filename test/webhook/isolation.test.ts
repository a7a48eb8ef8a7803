import { randomBytes } from 'node:crypto';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import pLimit from 'p-limit';
import t from 'tap';
import { parse } from 'yaml';
import { newAuthority } from '../lab/authority.ts';
import { ChartInstallation, chartDirectory } from '../lab/chart.ts';
import { startStandIn } from '../lab/kafka-stand-ins.ts';
import { kafkaUsers, startKafka } from '../lab/kafka.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { deployment, labBootstrap, scaledObject } from '../lab/objects.ts';
import { run, scratchDirectory, waitUntil } from '../lab/processes.ts';
import { postReview, reviewOf } from '../lab/reviews.ts';
import { launchWebhook, webhookProgram } from '../lab/webhook.ts';

t.setTimeout(420_000);
const [kafka, kubernetes] = await Promise.all([startKafka({ secured: true }), startKubernetes()]);
await kafka.createTopic('orders.v1', 24);
const unlisted = await startStandIn();
const silent = await startStandIn();
const garbage = await startStandIn((socket) => socket.on('data', () => socket.write(randomBytes(512))));

const secret = (namespace, name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace }, stringData });
const login = (name, parameters) => [
  secret('orders', name, parameters),
  {
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'TriggerAuthentication',
    metadata: { name, namespace: 'orders' },
    spec: { secretTargetRef: Object.keys(parameters).map((key) => ({ parameter: key, name, key })) },
  },
];
const { reader } = kafkaUsers;
await kubernetes.createNamespaces('keda-kafka', 'orders', 'other');
await kubernetes.apply(
  deployment('app', 'orders', { env: [{ name: 'BROKERS', value: unlisted.address }] }),
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'callers', namespace: 'keda-kafka' },
    data: { 'ca.crt': kubernetes.authority.cert },
  },
  secret('keda-kafka', 'keda-kafka', { password: 'before-the-rotation' }),
  secret('keda-kafka', 'my-cluster-cluster-ca-cert', { 'ca.crt': kafka.authority.cert }),
  secret('keda-kafka', 'confluent', { key: reader.username, secret: reader.password }),
  ...login('right', { sasl: 'scram_sha512', ...reader }),
  ...login('wrong', { sasl: 'scram_sha512', username: reader.username, password: 'wrong-s3cret' }),
  ...login('elsewhere', { bootstrapServers: unlisted.address }),
  ...login('token', { sasl: 'oauthbearer', ...reader, oauthTokenEndpointUri: `http://${unlisted.address}/token` }),
);

// The shipped examples, dialling the lab's broker instead of theirs.
const example = (name) => parse(readFileSync(join(chartDirectory, '../examples', `${name}.yaml`), 'utf8'));
const examples = ['strimzi-scram-tls', 'confluent-cloud'].map(example);
const [strimzi, confluent] = examples.map(({ policy }) => ({ ...policy.clusters[0], connect: [kafka.address('saslTls')] }));
strimzi.credentials.username = reader.username;
confluent.credentials.caFile = strimzi.credentials.caFile;

const clusters = [
  strimzi,
  confluent,
  { name: 'main', bootstrapServers: [labBootstrap], connect: [kafka.bootstrap] },
  { name: 'tenant', bootstrapServers: ['tenant.kafka:9092'], connect: [kafka.address('sasl')], credentials: 'trigger' },
  { name: 'theirs', bootstrapServers: ['theirs.kafka:9092'], connect: [unlisted.address], namespaces: ['other'] },
  { name: 'silent', bootstrapServers: ['silent.kafka:9092'], connect: [silent.address] },
  { name: 'garbage', bootstrapServers: ['garbage.kafka:9092'], connect: [garbage.address] },
];
const chart = await ChartInstallation.install(kubernetes, {
  policy: { clusters, warnOnly: { users: ['restorer'] } },
  credentialSecrets: examples.flatMap(({ credentialSecrets }) => credentialSecrets),
  webhook: { clientCAConfigMap: 'callers', clientNames: ['kube-apiserver'], timeoutSeconds: 10 },
  audit: { interval: '1s' },
});
const replicas = await Promise.all([chart.startReplica(), chart.startReplica()]);
const [replica] = replicas;
t.teardown(() => Promise.all([...replicas, kafka, kubernetes].map((server) => server.stop())));

const caller = ({ cert, key } = {}) => ({ cert, key, rejectUnauthorized: false });
const agent = new Agent({ keepAlive: true, ...caller(await kubernetes.authority.client('kube-apiserver')) });
const post = (body) => postReview(replica.port, body, { agent });
const review = async (object) => JSON.parse((await post(reviewOf(object))).body).response;
const on = (bootstrapServers, { authentication, spec } = {}) =>
  scaledObject('app', { spec, metadata: { bootstrapServers }, trigger: authentication && { authenticationRef: { name: authentication } } });
const tooMany = { minReplicaCount: 30, maxReplicaCount: 30 };
const deniedOnLiveFacts = (object) =>
  waitUntil('a live denial', async () => (await review(object)).status?.message.includes('[min-over-partitions]'));
const warnsOf = (object, pattern) =>
  waitUntil(`${pattern}`, async () => (await review(object)).warnings?.find((warning) => pattern.test(warning)));

await t.test('only the API server may ask for a review', async (t) => {
  const strangers = [undefined, await kubernetes.authority.client('kubelet'), await (await newAuthority()).client('kube-apiserver')];
  for (const keys of strangers) await t.rejects(postReview(replica.port, reviewOf(on(labBootstrap)), caller(keys)));
  const apply = () => kubernetes.kubectl(['apply', '--dry-run=server', '-f', '-'], JSON.stringify(on(labBootstrap, { spec: tooMany })));
  t.ok(await waitUntil('the API server to be served', async () => (await apply()).stderr.includes('[min-over-partitions]')));
});

await t.test('the example values read Kafka, and rotated credentials need no restart', async (t) => {
  t.ok(await deniedOnLiveFacts(on(confluent.bootstrapServers[0], { spec: tooMany })));
  const onStrimzi = on(strimzi.bootstrapServers[0], { spec: tooMany });
  t.ok(await warnsOf(onStrimzi, /\[kafka-access\].*SASL/));
  await kubernetes.apply(secret('keda-kafka', 'keda-kafka', { password: reader.password }));
  await chart.syncVolumes();
  t.ok(await deniedOnLiveFacts(onStrimzi));
});

await t.test("a trigger's own credentials are tested, and one trigger's facts never serve another's", async (t) => {
  t.ok(await deniedOnLiveFacts(on('tenant.kafka:9092', { authentication: 'right', spec: tooMany })));
  const wrong = on('tenant.kafka:9092', { authentication: 'wrong', spec: tooMany });
  t.ok(await warnsOf(wrong, /\[kafka-access\].*SASL/));
  t.match(await review(wrong), { allowed: true });
});

await t.test('a listener that the policy does not list gets no connection, from admission or from the audit', async (t) => {
  const objects = [
    on(unlisted.address),
    on(`${unlisted.address},${labBootstrap}`),
    on('theirs.kafka:9092'),
    on(undefined, { authentication: 'elsewhere' }),
    on('tenant.kafka:9092', { authentication: 'token' }),
    scaledObject('app', { metadata: { bootstrapServers: undefined, bootstrapServersFromEnv: 'BROKERS' } }),
  ].map((object, index) => ({ ...object, metadata: { ...object.metadata, name: `stray-${index}` } }));
  for (const object of objects.toSpliced(1, 1)) t.ok(await warnsOf(object, /\[kafka-access\].*not listed/), object.metadata.name);
  await (await kubernetes.user('restorer', ['system:masters'])).apply(...objects);
  const audited = async () => (await Promise.all(replicas.map((one) => one.metric('keda_kafka_audit_objects')))).includes(objects.length);
  await waitUntil('the audit', audited);
  t.equal(unlisted.accepted(), 0);
  await kubernetes.kubectlOrThrow(['-n', 'orders', 'delete', 'scaledobjects', '--all']);
});

await t.test('a broker that answers garbage, or never answers, costs one warning', async (t) => {
  for (const [name, broker] of Object.entries({ silent, garbage })) {
    const { code, stderr } = await kubernetes.kubectl(['apply', '--dry-run=server', '-f', '-'], JSON.stringify(on(`${name}.kafka:9092`)));
    t.equal(code, 0);
    t.match(stderr.trim().split('\n'), { length: 1, 0: /^Warning: .*\[kafka-access\]/ }, name);
    t.ok(broker.accepted() > 0);
  }
});

await t.test('oversized, deeply nested and malformed requests are refused', async (t) => {
  const oversized = await postReview(replica.port, '', { agent, headers: { 'content-length': 8 * 2 ** 20 } });
  t.match(oversized, { status: 413, body: 'larger than' }, 'on its header alone');
  t.match(await post('['.repeat(3_000_000)), { status: 400, body: 'nests deeper' });
  for (const body of ['', '{"request":', 'null', reviewOf({ metadata: {} })]) t.match(await post(body), { status: 400 }, body);
  t.equal(await replica.metric('keda_kafka_refused_requests_total'), 6);
  t.match(await review(on(labBootstrap)), { allowed: true });
});

await t.test('10,000 reviews that each name a new topic or broker leave memory and sockets bounded', async (t) => {
  const limit = pLimit(64);
  const named = (index) =>
    index % 2 ? { topic: `topic-${index}`, consumerGroup: `group-${index}` } : { bootstrapServers: `broker-${index}.invalid:9092` };
  const sockets = () => replica.metric('nodejs_active_resources{type="TCPSocketWrap"');
  const before = await sockets();
  const answers = await Promise.all(
    Array.from({ length: 10_000 }, (_, index) => limit(() => review(scaledObject('app', { metadata: named(index) })))),
  );
  t.equal(
    answers.filter(({ allowed, warnings }) => allowed && !warnings?.join().includes('[kafka-access]')).length,
    0,
    'none passed in silence',
  );
  agent.destroy();
  await waitUntil('the sockets to be as few as before', async () => (await sockets()) <= before + 5);
  const mebibytes = (await replica.metric('process_resident_memory_bytes')) / 2 ** 20;
  t.ok(mebibytes < 256, `${mebibytes} MiB`);
  t.same([await kafka.listTopics(), await kafka.listGroups()], [['orders.v1'], []]);
});

await t.test('no password reached a log, a metric, a Report or an Event', async (t) => {
  const written = await kubernetes.kubectlOrThrow(['get', 'reports,events,configmaps', '-A', '-o', 'json']);
  const exposed = await Promise.all(replicas.map(async (one) => one.log() + (await (await fetch(`${one.metricsUrl}/metrics`)).text())));
  t.match(written, 'kafka-access');
  t.notMatch(written + exposed.join(), /s3cret|before-the-rotation/);
});

await t.test('mounted certificate files are reloaded, and a bad pair is not', async (t) => {
  const [first, second] = await Promise.all([newAuthority(), newAuthority()]);
  const [mounted, renewed] = await Promise.all([first.server(), second.server()]);
  const webhook = await launchWebhook([`--tls-cert=${mounted.certFile}`, `--tls-key=${mounted.keyFile}`]);
  t.teardown(() => webhook.stop());
  const trusting = ({ cert }) => postReview(webhook.port, reviewOf(on(labBootstrap)), { ca: cert, agent: false });
  copyFileSync(renewed.certFile, mounted.certFile);
  await webhook.waitUntil('the refusal', () => webhook.log().includes('was refused'));
  t.match(await trusting(first), { status: 200 });
  copyFileSync(renewed.keyFile, mounted.keyFile);
  t.match(await waitUntil('the new certificate', () => trusting(second)), { status: 200 });
});

await t.test('a start that cannot work says why, with no stack trace', async (t) => {
  const { certFile, keyFile } = await kubernetes.authority.server();
  const tls = [`--tls-cert=${certFile}`, `--tls-key=${keyFile}`];
  const policy = join(scratchDirectory('policy'), 'policy.yaml');
  writeFileSync(policy, JSON.stringify({ clusters: [{ bootstrapServers: [labBootstrap], credentials: 'trigger' }] }));
  const cases = [
    [[], /Give --tls-cert/],
    [[...tls, `--policy=${policy}`], /needs callers limited to the API server/],
    [[...tls, '--audit-interval=1m'], /need a cluster/],
    [[...tls, `--kubeconfig=${keyFile}.missing`], /not a usable kubeconfig/],
    [[`--tls-cert=${keyFile}`, `--tls-key=${keyFile}`], /not a certificate and its key/],
    [[...tls, `--listen=${silent.address}`], /EADDRINUSE/],
    [[...tls, '--drain=soon'], /Expected a duration/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await run(process.execPath, [webhookProgram, ...args], { env: { KUBERNETES_SERVICE_HOST: undefined } });
    t.match({ code, stderr }, { code: 2, stderr: message });
    t.notMatch(stderr, /^\s+at /m);
  }
});
