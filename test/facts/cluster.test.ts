import fc from 'fast-check';
import t from 'tap';
import { valueOf } from '../../core/fact.ts';
import { ClusterClient, named } from '../../facts/cluster/client.ts';
import { connectToCluster } from '../../facts/cluster/connect.ts';
import { readKedaInstallation } from '../../facts/cluster/keda-installation.ts';
import { liveNeighbours } from '../../facts/cluster/live-neighbours.ts';
import { publishSettings, readPublishedSettings } from '../../facts/cluster/published-settings.ts';
import { fromReport, readReports, servedReportKind, toReport } from '../../facts/cluster/reports.ts';
import { SharedReads } from '../../facts/cluster/shared-reads.ts';
import { WatchedNeighbours } from '../../facts/cluster/watched-neighbours.ts';
import { WatchedObjects } from '../../facts/cluster/watched-objects.ts';
import { evaluate } from '../../facts/evaluate.ts';
import { electLeader } from '../../service/leader.ts';
import { createLogger } from '../../service/log.ts';
import { crd, labCrds, policyReportCrd } from '../lab/crds.ts';
import { startStandIn } from '../lab/kafka-stand-ins.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { deployment, scaledObject } from '../lab/objects.ts';
import { waitUntil } from '../lab/processes.ts';

t.setTimeout(420_000);
const kubernetes = await startKubernetes();
const client = connectToCluster(kubernetes.kubeconfig);
t.teardown(() => kubernetes.stop());
await kubernetes.createNamespaces('orders', 'many', 'keda', 'elsewhere');

const object = (apiVersion, kind, namespace, name, rest = {}) => ({ apiVersion, kind, metadata: { name, namespace }, ...rest });
const configMap = (namespace, name, data = {}) => object('v1', 'ConfigMap', namespace, name, { data });
const setStatus = (kind, namespace, name, status) =>
  kubernetes.kubectlOrThrow([
    '-n',
    namespace,
    'patch',
    kind,
    name,
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  ]);

function counting(inner) {
  const calls = [];
  const note = (verb) => (reference) => calls.push(`${verb} ${reference.kind} ${reference.namespace ?? '*'}`) && inner[verb](reference);
  return { calls, get: note('get'), list: note('list') };
}

await t.test('there is no cluster without a kubeconfig or a pod', async (t) => {
  delete process.env.KUBERNETES_SERVICE_HOST;
  t.equal(connectToCluster(undefined), undefined);
});

await t.test('lists are paged, and requests reuse their connections', async (t) => {
  const names = Array.from({ length: 510 }, (_, index) => `c-${index}`);
  for (const name of names) await client.create(configMap('many', name));
  t.same(
    (await client.list({ kind: 'ConfigMap', namespace: 'many' })).map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort(),
    names.map((name) => `ConfigMap ${name}`).sort(),
  );
  const ports = new Set();
  const notePort = async (response) => ports.add(response.socket.localPort) && response.toArray();
  for (let count = 0; count < 5; count++) await client.transport.exchange({ path: '/version' }, notePort);
  t.equal(ports.size, 1);
});

await t.test("a tenant's text cannot change the path of a request", async (t) => {
  for (const name of ['..', '.', '', '../configmaps/c-1', 'c-1?x=', 'c%2D1'])
    t.equal(await client.get({ kind: 'ConfigMap', namespace: 'many', name }), undefined, name);
  t.equal(await client.get({ kind: 'ConfigMap', apiVersion: '../api/v1', namespace: 'many', name: 'c-1' }), undefined);
});

await t.test('a server that never answers meets the deadline', async (t) => {
  const silent = await startStandIn();
  t.teardown(() => silent.close());
  const { config } = connectToCluster(kubernetes.kubeconfig).transport;
  config.getCurrentCluster().server = `https://${silent.address}`;
  await t.rejects(new ClusterClient(config, { timeoutMs: 100 }).list({ kind: 'Pod' }), { status: 0, message: /no answer within 0.1s/ });
});

await t.test('live neighbours list a kind when many are wanted, and say what they could not see', async (t) => {
  const names = Array.from({ length: 25 }, (_, index) => `d-${index}`);
  await kubernetes.apply(...names.map((name) => deployment(name, 'many')));
  const wanted = [...names, 'missing'].map((name) => ({ kind: 'Deployment', namespace: 'many', name }));
  const foreign = { kind: 'Deployment', namespace: 'elsewhere', name: 'x' };
  const secret = { kind: 'Secret', namespace: 'many', name: 'x' };

  const asAdmin = counting(client);
  const all = liveNeighbours(asAdmin, { secrets: false });
  await all.load([...wanted, foreign, secret]);
  await all.load(wanted);
  t.same(asAdmin.calls, ['list Deployment *']);
  t.same(
    [wanted[0], wanted.at(-1), foreign, secret].map((reference) => all.get(reference).state),
    ['known', 'absent', 'absent', 'unknown'],
  );

  await kubernetes.kubectlOrThrow(['-n', 'many', 'create', 'role', 'reader', '--verb=get', '--resource=deployments']);
  await kubernetes.kubectlOrThrow(['-n', 'many', 'create', 'rolebinding', 'reader', '--role=reader', '--group=tenants']);
  const tenant = new ClusterClient(client.transport.config, { impersonate: { user: 'alice', groups: ['other', 'tenants'] } });
  await waitUntil('the role', () => tenant.get(wanted[0]));
  const some = liveNeighbours(tenant, { secrets: true });
  await some.load([...wanted, foreign, secret, { kind: 'KafkaTopic' }]);
  t.same(
    [wanted[0], wanted.at(-1), foreign, secret].map((reference) => some.get(reference).state),
    ['known', 'absent', 'unknown', 'unknown'],
  );
  t.same([...some.unseen].sort(), [
    'There is no permission to read Deployments in namespace elsewhere.',
    'There is no permission to read KafkaTopics across the cluster.',
    'There is no permission to read Secrets in namespace many.',
  ]);
});

await t.test('a burst shares reads, but never one that began before the question', async (t) => {
  const answers = [];
  const reads = new SharedReads({ get: () => new Promise((resolve) => answers.push(resolve)) });
  const reference = { kind: 'Deployment', name: 'x' };
  const first = reads.get(reference);
  await waitUntil('the first read', () => answers.length === 1);
  const later = Array.from({ length: 100 }, () => reads.get(reference));
  answers[0]('old');
  await waitUntil('the second read', () => answers.length === 2);
  answers[1]('new');
  t.same([await first, new Set(await Promise.all(later)), answers.length], ['old', new Set(['new']), 2]);
});

await t.test('the watch cache gives the findings that whole objects give', async (t) => {
  const env = [{ name: 'GROUP', valueFrom: { configMapKeyRef: { name: 'settings', key: 'group' } } }];
  const workload = deployment('app', 'orders', { env, envFrom: [{ secretRef: { name: 'login' } }] });
  Object.assign(workload.spec, { replicas: 2, strategy: { rollingUpdate: { maxSurge: 1 } } });
  const metadata = { consumerGroup: undefined, consumerGroupFromEnv: 'GROUP', allowIdleConsumers: 'true' };
  const app = scaledObject('app', { spec: { maxReplicaCount: 26 }, metadata, trigger: { authenticationRef: { name: 'login' } } });
  app.metadata.annotations = { 'keda-kafka/processing-time': '1s', 'keda-kafka/drain-time': '30s', unrelated: 'x' };
  const rival = scaledObject('rival', { spec: { scaleTargetRef: { name: 'app' } } });
  rival.metadata.annotations = { 'autoscaling.keda.sh/paused': 'true' };
  await kubernetes.apply(crd('argoproj.io/v1alpha1', 'Rollout'));
  await waitUntil('the Rollout kind', () => client.discovery.find({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' }));
  await kubernetes.apply(
    workload,
    app,
    rival,
    scaledObject('canary', {
      spec: { maxReplicaCount: 27, scaleTargetRef: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name: 'canary' } },
      metadata: { allowIdleConsumers: 'true' },
    }),
    object('argoproj.io/v1alpha1', 'Rollout', 'orders', 'canary', { spec: { strategy: { canary: { maxSurge: 2 } } } }),
    configMap('orders', 'settings', { group: 'orders' }),
    object('v1', 'Secret', 'orders', 'login', { stringData: { password: 'x' } }),
    object('keda.sh/v1alpha1', 'TriggerAuthentication', 'orders', 'login', {
      spec: { secretTargetRef: [{ parameter: 'password', name: 'login', key: 'password' }] },
    }),
    object('kafka.strimzi.io/v1beta2', 'KafkaTopic', 'elsewhere', 'orders', { spec: { topicName: 'orders.v1', partitions: 24 } }),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'orders', 'hpa', {
      spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'app' } },
    }),
  );
  await setStatus('scaledobject', 'orders', 'app', { hpaName: 'hpa', conditions: [{ type: 'Ready', status: 'True' }] });
  await setStatus('hpa', 'orders', 'hpa', {
    desiredReplicas: 1,
    conditions: [{ type: 'AbleToScale', status: 'False', reason: 'FailedGetScale' }],
  });

  const cache = new WatchedNeighbours(client, { reader: client, secrets: () => true, maxAgeMs: 60_000 });
  t.teardown(() => cache.stop());
  await cache.settled();
  const kafka = () => ({ topics: new Map([['orders.v1', { state: 'absent' }]]), group: { state: 'absent' } });
  const judged = async (objects, neighbours) =>
    (
      await evaluate(
        objects.map((one) => ({ object: one, origin: 'cluster' })),
        { policy: {}, neighbours, kafka },
      )
    ).map(({ findings, unchecked }) => ({ findings, unchecked }));
  const whole = await judged(await client.list({ kind: 'ScaledObject' }), liveNeighbours(client, { secrets: true }));
  const kept = [...cache.watches.get('ScaledObject').values()];
  t.same(await judged(kept, cache), whole);
  t.same(await judged(kept, cache.fresh()), whole);
  const rules = whole.flatMap(({ findings }) => findings.map(({ rule }) => rule));
  const expected = [
    'auth-settings',
    'idle-consumers',
    'keda-unhealthy',
    'lag-threshold-slo',
    'paused',
    'replicas-pinned',
    'target-conflict',
  ];
  t.same(
    expected.filter((rule) => !rules.includes(rule)),
    [],
    'the rules that read those fields fired',
  );
  t.notMatch(JSON.stringify([kept, cache.get(named(workload))]), /managedFields|unrelated|consumer:1/);
  t.equal(
    cache.load([{ kind: 'KafkaTopic' }, named(workload), { kind: 'ConfigMap', namespace: 'orders', name: 'settings' }]),
    undefined,
    'warm, it reads nothing',
  );
});

await t.test("KEDA's version and health", async (t) => {
  const states = async (reader = client) => (await readKedaInstallation(reader)).health.map(({ state }) => state);
  t.same(await states(), ['unhealthy', 'unhealthy', 'not installed']);
  t.same(await states(connectToCluster((await kubernetes.user('nobody')).kubeconfig)), ['unknown', 'unknown', 'unknown']);

  const operator = deployment('keda-operator', 'keda', { name: 'keda-operator', image: 'registry.invalid:5000/keda:2.19.0@sha256:00' });
  const clientConfig = { service: { namespace: 'keda', name: 'admission' } };
  const webhooks = [{ name: 'a.keda.sh', admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig }];
  await kubernetes.apply(
    operator,
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', undefined, 'keda-admission', { webhooks }),
  );
  t.match(await readKedaInstallation(client), { namespace: 'keda', version: '2.19' });
  t.same(await states(), ['unhealthy', 'unhealthy', 'unhealthy']);

  const slice = object('discovery.k8s.io/v1', 'EndpointSlice', 'keda', 'admission', {
    addressType: 'IPv4',
    endpoints: [{ addresses: ['192.0.2.1'] }],
  });
  slice.metadata.labels = { 'kubernetes.io/service-name': 'admission' };
  // One without a Service is served by the API server itself, and so is available.
  const spec = { group: 'external.metrics.k8s.io', version: 'v1beta1', groupPriorityMinimum: 100, versionPriority: 100 };
  await kubernetes.apply(slice, object('apiregistration.k8s.io/v1', 'APIService', undefined, 'v1beta1.external.metrics.k8s.io', { spec }));
  await setStatus('deployment', 'keda', 'keda-operator', { replicas: 1, readyReplicas: 1 });
  t.ok(await waitUntil('all to be healthy', async () => (await states()).every((state) => state === 'healthy')));
  await client.delete({ kind: 'APIService', name: 'v1beta1.external.metrics.k8s.io' });
});

await t.test('published settings carry no credential or path, whoever wrote them', async (t) => {
  t.equal((await readPublishedSettings(client)).state, 'absent');
  const cluster = { name: 'main', bootstrapServers: ['kafka.kafka:9092'] };
  const policy = { kedaVersion: '2.19', clusters: [{ ...cluster, connect: ['other.kafka:9092'], credentials: { caFile: '/etc/ca.crt' } }] };
  const read = async () => JSON.parse(JSON.stringify(valueOf(await readPublishedSettings(client))));
  const expected = { apiVersion: 'keda-kafka/v1', kind: 'Policy', kedaVersion: '2.19', clusters: [cluster] };
  await publishSettings(client, policy);
  t.same(await read(), expected);
  const write = (text) => client.apply(configMap('kube-public', 'keda-kafka-settings', { 'policy.json': text }));
  await write(JSON.stringify(policy));
  t.same(await read(), expected);
  await write('{"apiVersion":"keda-kafka/v2"}');
  t.match(await readPublishedSettings(client), { state: 'unknown', reason: /apiVersion/ });
});

await t.test('a Report reads back as it was written, in either definition', async (t) => {
  const subject = await client.get(named(scaledObject('app')));
  const finding = { rule: 'r', severity: 'error', path: ['spec', 'triggers', 0], message: 'm', fix: 'f', identity: '' };
  const judgement = {
    findings: [finding, { ...finding, severity: 'info' }],
    exempted: [{ ...finding, reason: 'why' }],
    unchecked: [{ rules: ['a', 'b'], reason: 'r' }],
  };
  const writtenAt = new Date(1_700_000_000_000);
  const roundTrip = async (expected) => {
    const kind = await waitUntil(expected, async () => {
      const served = await servedReportKind(connectToCluster(kubernetes.kubeconfig));
      return served?.kind === expected && served;
    });
    await client.apply(toReport(kind, subject, judgement, writtenAt));
    const about = { kind: 'ScaledObject', namespace: 'orders', name: 'app', uid: subject.metadata.uid };
    t.same(await readReports(connectToCluster(kubernetes.kubeconfig), 'orders'), [{ ...judgement, writtenAt, subject: about }]);
  };
  await kubernetes.apply(policyReportCrd);
  await roundTrip('Report');
  await kubernetes.kubectlOrThrow(['delete', 'crd', labCrds.at(-1).metadata.name]);
  await roundTrip('PolicyReport');

  const through = (path) =>
    fromReport(toReport({}, subject, { ...judgement, findings: [{ ...finding, path }] }, writtenAt)).findings[0].path;
  fc.assert(
    fc.property(
      fc.array(fc.oneof(fc.nat(), fc.string({ unit: 'binary' }), fc.string())),
      (path) => JSON.stringify(through(path)) === JSON.stringify(path),
    ),
    { seed: 1 },
  );
  const edited = (path) => fromReport({ results: [{ severity: 'high', properties: { path } }] }).findings.length === 1;
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom('[', ']', '"', '\\', '0', 'u', '\n') }), edited), { seed: 1, numRuns: 2000 });
});

await t.test('one replica leads at a time, and a leader that resigns hands over', async (t) => {
  const leading = new Set();
  let most = 0;
  const candidates = ['a', 'b', 'c'].map((identity) => {
    const lead = (signal) => {
      most = Math.max(most, leading.add(identity).size);
      signal.addEventListener('abort', () => leading.delete(identity));
    };
    return electLeader({ client, name: 'test', identity, leaseMs: 3000, lead, log: createLogger('silent') });
  });
  for (let left = 3; left > 0; left--) {
    const leader = await waitUntil('a leader', () => candidates.find((one) => one.isLeader()));
    // Someone else's write since the last renewal must not keep it from resigning.
    await client.patch(
      { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace: client.namespace, name: 'test' },
      { metadata: { labels: { left: `${left}` } } },
    );
    await leader.resign();
  }
  t.same([most, leading.size], [1, 0]);
});

await t.test('a watch is unknown while it is broken, and catches up on what it missed', async (t) => {
  const changes = [];
  const onChange = (before, after) => changes.push(`${before?.metadata.name ?? ''}>${after?.metadata.name ?? ''}`);
  const selection = { apiVersion: 'example.invalid/v1', kind: 'Widget' };
  const widget = (name) => object(selection.apiVersion, 'Widget', 'orders', name);
  const watch = new WatchedObjects(client, selection, { onChange });
  t.teardown(() => watch.stop());
  t.equal(watch.get('orders', 'a').state, 'unknown');
  await watch.settled;
  t.equal(watch.get('orders', 'a').state, 'absent', 'a kind that is not served has no objects');

  await kubernetes.apply(crd(selection.apiVersion, 'Widget'));
  await waitUntil('the new kind', () => client.create(widget('a')));
  await waitUntil('the object', () => watch.get('orders', 'a').state === 'known');
  await kubernetes.stopApiServer();
  await waitUntil('the break', () => watch.get('orders', 'a').state === 'unknown');
  await kubernetes.startApiServer();
  await waitUntil('a write', () => client.delete(named(widget('a'))).then(() => client.create(widget('b'))));
  await waitUntil('the changes', () => changes.length === 3 && watch.get('orders', 'b').state === 'known');
  t.same(changes.sort(), ['>a', '>b', 'a>']);
});
