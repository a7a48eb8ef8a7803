import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { readTraffic } from '../../facts/traffic/read.ts';
import { ChartInstallation } from '../lab/chart.ts';
import { startKafka } from '../lab/kafka.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { startMonitor } from '../lab/monitor.ts';
import { deployment, labBootstrap, scaledObject } from '../lab/objects.ts';
import { freePort, run } from '../lab/processes.ts';
import { program } from '../lab/programs.ts';
import { postReview, reviewOf } from '../lab/reviews.ts';
import { startWebhook } from '../lab/webhook.ts';
import { built, folderWith, follow, offline } from '../plugin/support.ts';
import { keepDoing, quick, startConsumer, startReceiver, startTraffic, untilStatuses } from './support.ts';

const [kafka, kubernetes] = await Promise.all([startKafka(), startKubernetes()]);
t.teardown(() => Promise.all([kafka.stop(), kubernetes.stop()]));
await kafka.createTopics({ live: 2, single: 1, still: 2, secret: 1 });
await kafka.produce('still', [50, 50]);
const still = { stopped: [10, 50], sleeping: [45, 50], deleted: [1, 1], marked: [49, 49], unwatched: [0, 0], 'internal-tool': [0, 0] };
await kafka.commitAll([
  ...Object.entries(still).map(([group, offsets]) => ({ group, topic: 'still', offsets })),
  { group: 'unwatched', topic: 'secret', offsets: [0] },
]);
const traffic = await startTraffic(t, kafka, { live: 2, single: 1 });
await startConsumer(t, kafka, 'healthy', 'live');
const stuck = await startConsumer(t, kafka, 'stuck', 'live', { stuckOn: 1 });
await startConsumer(t, kafka, 'slow', 'single', { perMessageMs: 200 });

const policy = { clusters: [{ name: 'main', bootstrapServers: [labBootstrap], connect: [kafka.bootstrap] }] };
const scaler = (group, topic, spec = {}, annotations = {}) => {
  const object = scaledObject(group, { metadata: { consumerGroup: group, topic }, spec: { maxReplicaCount: 1, ...spec } });
  return { ...object, metadata: { ...object.metadata, annotations } };
};
const setActive = (name, status) => {
  const patch = JSON.stringify({
    status: {
      conditions: [
        { type: 'Ready', status: 'True' },
        { type: 'Active', status },
      ],
    },
  });
  return kubernetes.kubectlOrThrow(['-n', 'orders', 'patch', 'scaledobject', name, '--subresource=status', '--type=merge', '-p', patch]);
};
await kubernetes.createNamespaces('orders');
const sleeper = deployment('sleeping');
await kubernetes.apply(
  scaler('healthy', 'live'),
  scaler('stuck', 'live'),
  scaler('slow', 'single', {}, { 'keda-kafka/drain-time': '2s', 'keda-kafka/processing-time': '10ms' }),
  ...['stopped', 'deleted'].map((group) => scaler(group, 'still')),
  ...['sleeping', 'marked'].map((group) => scaler(group, 'still', { minReplicaCount: 0 })),
  { ...sleeper, spec: { ...sleeper.spec, replicas: 0 } },
);
await Promise.all([setActive('sleeping', 'False'), setActive('marked', 'True')]);

// The monitor runs with the chart's arguments, token and ServiceAccount.
const port = await freePort();
const values = { policy, monitor: { enabled: true, port, readers: [{ kind: 'Group', name: 'developers' }] } };
const chart = await ChartInstallation.install(kubernetes, values);
const inChart = async (...args) => JSON.parse(await kubernetes.kubectlOrThrow(['-n', 'keda-kafka', ...args, '-o', 'json']));
const tokenNow = async () => Buffer.from((await inChart('get', 'secret', 'keda-kafka-monitor')).data.token, 'base64').toString();
const token = await tokenNow();
await chart.upgrade(values);
await kubernetes.serveOnLoopback('keda-kafka', 'keda-kafka-monitor', { name: 'http', port });
const pod = folderWith({
  'policy/policy.yaml': (await inChart('get', 'configmap', 'keda-kafka-policy')).data['policy.yaml'],
  'monitor/token': token,
});
const chartArgs = (await inChart('get', 'deployment', 'keda-kafka-monitor')).spec.template.spec.containers[0].args;
const { kubeconfig } = await kubernetes.serviceAccount('keda-kafka', 'keda-kafka-monitor');
const [hook, alertmanager] = [await startReceiver(t, [503, 500]), await startReceiver(t)];
const monitor = await startMonitor(
  [
    ...chartArgs.map((arg) => arg.replace('/etc/keda-kafka', pod)),
    ...[`--kubeconfig=${kubeconfig}`, ...quick, '--deny-group=internal-*', '--deny-topic=secret'],
    ...[`--alert-hook=${hook.url}`, `--alertmanager=${alertmanager.url}`, '--alert-after=3s'],
  ],
  { token, port },
);
t.teardown(() => monitor.stop());
const get = async (path) => (await monitor.get(path)).json();
const viaFlags = [`--monitor=${monitor.url}`, `--monitor-token-file=${pod}/monitor/token`];
const plugin = (args, user = kubernetes) => offline(args, { env: { KUBECONFIG: user.kubeconfig } });
const measuredRules = ['consumer-stuck', 'commit-noise', 'slo-measured', 'wake-flapping'];
const rulesOf = ({ report }, name) =>
  report.objects.find((object) => object.name === name).findings.filter(({ rule }) => measuredRules.includes(rule));
const settled = { healthy: 'OK', slow: 'WARN', stuck: 'STALL', stopped: 'STOP', sleeping: 'ASLEEP', marked: 'OK' };

// It takes 15 seconds, so it runs beside the rest.
const manifests = folderWith({
  'all.yaml': [scaler('healthy', 'live'), scaler('stuck', 'live'), scaler('marked', 'still', { minReplicaCount: 0 })],
});
const observe = (duration) =>
  offline(['check', '-f', manifests, `--bootstrap-server=${kafka.bootstrap}`, `--observe=${duration}`, '-o', 'json']);
await untilStatuses(monitor, { stuck: 'STALL' });
const observing = observe('16s');

await t.test('each kind of group gets its status', async (t) => {
  const groups = await untilStatuses(monitor, { ...settled, deleted: 'STOP', unwatched: 'STOP', 'internal-tool': undefined });
  t.same(groups.stuck.topics[0].flagged, { STALL: [1] });
  t.same(groups.marked.topics[0].flagged, { marker: [0, 1] });
  t.same(
    groups.unwatched.topics.map(({ topic }) => topic),
    ['still'],
    'a denied topic is left out',
  );
  t.match(groups.stopped.topics[0], { lag: 40, produceRate: 0, consumeRate: 0 });
  const [{ produceRate, consumeRate, commitIntervalSeconds, lagSeconds }] = groups.slow.topics;
  t.ok(consumeRate > 0 && consumeRate < produceRate && commitIntervalSeconds >= 0.15 && lagSeconds > 1, JSON.stringify(groups.slow.topics));

  let offset = 40;
  const rewinding = keepDoing(t, 200, () => kafka.commit('rewound', 'still', [offset]));
  await monitor.waitUntil('the group', async () => (await monitor.groups()).rewound.topics[0].lag === 10);
  offset = 5;
  await untilStatuses(monitor, { rewound: 'REWIND' });
  rewinding.ended = true;
});

await t.test('it asks the coordinators only about watched groups that are quiet', async (t) => {
  const counts = () => Promise.all(['group_fetches', 'intervals'].map((name) => monitor.metric(`keda_kafka_monitor_${name}_total`)));
  const before = await counts();
  await monitor.intervals(10);
  const [fetches, intervals] = (await counts()).map((count, index) => count - before[index]);
  t.ok(fetches > 0 && fetches < 4 * intervals, `4 of 9 groups, and not at each interval: ${fetches} in ${intervals}`);
});

await t.test("metrics have kafka_exporter's names and labels, and agree with Kafka's own tool", async (t) => {
  const text = await (await monitor.get('/metrics')).text();
  const lines = text.split('\n');
  for (const { topic, partition, commit, end, lag } of await kafka.describeGroup('stopped')) {
    const labels = `partition="${partition}",topic="${topic}"`;
    t.ok(lines.includes(`kafka_consumergroup_lag{consumergroup="stopped",${labels}} ${lag}`));
    t.ok(lines.includes(`kafka_consumergroup_current_offset{consumergroup="stopped",${labels}} ${commit}`));
    t.ok(lines.includes(`kafka_topic_partition_current_offset{${labels}} ${end}`));
  }
  for (const line of [
    'kafka_brokers 1',
    'kafka_topic_partitions{topic="still"} 2',
    'kafka_topic_partition_oldest_offset{partition="1",topic="still"} 0',
    'kafka_consumergroup_lag_sum{consumergroup="stopped",topic="still"} 40',
    'kafka_consumergroup_members{consumergroup="healthy"} 1',
    'keda_kafka_group_status{kafka_cluster="main",consumergroup="sleeping",status="ASLEEP"} 1',
    'keda_kafka_topic_groups{kafka_cluster="main",topic="live"} 2',
  ])
    t.ok(lines.includes(line), line);
  await kafka.commit('odd "name"\\\n/x', 'still', [50]);
  await monitor.waitUntil(
    'an odd name',
    async () => (await monitor.get(`/v3/kafka/main/consumer/${encodeURIComponent('odd "name"\\\n/x')}`)).ok,
  );
  const ours = (await (await monitor.get('/metrics')).text()).split('\n').filter((line) => /^(# \w+ )?(keda_)?kafka_/.test(line));
  t.match(await run(await program('promtool'), ['check', 'metrics'], { stdin: `${ours.join('\n')}\n` }), {
    stderr: /^(kafka_\w+_sum non-histogram.*\n)*$/,
  });
});

await t.test("Burrow's read API", async (t) => {
  t.match(await get('/v3/kafka'), {
    error: false,
    message: 'cluster list returned',
    clusters: ['main'],
    request: { url: '/v3/kafka', host: String },
  });
  t.same((await get('/v3/kafka/main')).module.servers, [labBootstrap]);
  t.same((await get('/v3/kafka/main/topic')).topics, ['__consumer_offsets', 'live', 'single', 'still']);
  t.same((await get('/v3/kafka/main/topic/still')).offsets, [50, 50]);
  t.same((await get('/v3/kafka/main/topic/live/consumers')).consumers, ['healthy', 'stuck']);
  t.ok((await get('/v3/kafka/main/consumer')).consumers.includes('stopped'));
  const [detail] = (await get('/v3/kafka/main/consumer/stopped')).topics.still;
  t.match(detail, {
    offsets: [...Array(9).fill(null), { offset: 10, timestamp: Number, observedAt: Number }],
    owner: '',
    client_id: '',
    'current-lag': 40,
  });
  const { status } = await get('/v3/kafka/main/consumer/stuck/status');
  t.same(Object.keys(status), ['cluster', 'group', 'status', 'complete', 'partitions', 'partition_count', 'maxlag', 'totallag']);
  t.same(Object.keys(status.maxlag), ['topic', 'partition', 'owner', 'client_id', 'status', 'start', 'end', 'current_lag', 'complete']);
  t.match(status, {
    status: 'ERR',
    complete: 1,
    partition_count: 2,
    partitions: { length: 1, 0: { partition: 1, status: 'STALL', owner: '/127.0.0.1', end: { offset: 1 } } },
  });
  t.equal((await get('/v3/kafka/main/consumer/stuck/lag')).status.partitions.length, 2);
  for (const path of ['other/consumer', 'main/topic/secret', 'main/consumer/nobody', 'main/consumer/nobody/lag'])
    t.equal((await monitor.get(`/v3/kafka/${path}`)).status, 404, path);
  t.equal((await get('/v3/kafka/main/consumer/nobody/status')).status.status, 'NOTFOUND');
});

await t.test('all but the probes needs the token', async (t) => {
  for (const path of ['/metrics', '/v3/kafka', '/v1/groups', '/v1/alerts', '/healthz/../metrics', '/nothing']) {
    for (const headers of [{}, { authorization: 'Bearer wrong' }, { 'x-keda-kafka-token': '' }])
      t.equal((await fetch(monitor.url + path, { headers })).status, 401, path);
  }
  t.equal((await fetch(`${monitor.url}/healthz`)).status, 200);
  t.notMatch(monitor.log(), token);
  t.equal(await tokenNow(), token, 'an upgrade keeps the token');
});

await t.test("the plugin finds the chart's monitor, for those who may read it", async (t) => {
  await kubernetes.kubectlOrThrow([
    'create',
    'clusterrole',
    'viewer',
    '--verb=get,list',
    '--resource=scaledobjects.keda.sh,scaledjobs.keda.sh,deployments.apps',
  ]);
  await kubernetes.kubectlOrThrow(['create', 'clusterrolebinding', 'viewer', '--clusterrole=viewer', '--group=system:authenticated']);
  const args = ['-n', 'orders', `--policy=${pod}/policy/policy.yaml`, '-o', 'json'];
  const [developer, stranger] = await Promise.all([kubernetes.user('dana', ['developers']), kubernetes.user('sam')]);
  // On a starved machine the monitor may fall behind, and then it knows nothing for a window.
  const once = (what, command, isSettled) => monitor.waitUntil(what, () => command().then((outcome) => isSettled(outcome) && outcome));
  const checked = await once(
    'the measured rules',
    () => plugin(['check', ...args], developer),
    (outcome) => rulesOf(outcome, 'slow').length >= 2,
  );
  t.match(rulesOf(checked, 'stuck'), [{ rule: 'consumer-stuck', message: 'Partition 1 is stalled' }]);
  t.match(rulesOf(checked, 'stopped'), [{ rule: 'consumer-stuck', message: 'Partition 0 is stopped' }]);
  t.match(rulesOf(checked, 'marked'), [{ rule: 'consumer-stuck', message: /transaction marker.*keeps the object awake/ }]);
  t.match(
    rulesOf(checked, 'slow').filter(({ rule }) => rule === 'slo-measured'),
    [{ message: 'under backlog' }, { message: '1 partition can carry' }],
  );
  t.same([...rulesOf(checked, 'sleeping'), ...rulesOf(checked, 'healthy')], []);
  const refused = await plugin(['check', 'stuck', ...args], stranger);
  t.match(
    refused.report.objects[0].unchecked.find(({ rules }) => rules.includes('consumer-stuck')).reason,
    'Ask for the Role keda-kafka-monitor-reader',
  );

  const { report } = await once(
    'the statuses',
    () => plugin(['lag', ...args], developer),
    ({ stdout }) => !stdout.includes('UNKNOWN'),
  );
  const row = (group) => report.groups.find((one) => one.group === group);
  t.match(row('stopped'), { topic: 'still', objects: ['orders/stopped'], lag: 40, status: 'STOP', trend: 'steady' });
  t.match(row('slow'), { trend: 'rising' });
  t.equal(row('unwatched'), undefined);
  const readers = await once(
    'the readers',
    () => offline(['lag', '--topic=live', ...viaFlags]),
    ({ stdout }) => stdout.includes('STALL'),
  );
  t.match(
    readers.stdout,
    /^GROUP +TOPIC +MEMBERS +LAG +IN +OUT +TREND +STATUS +DRAIN\nstuck +live +1 .* rising +STALL +never\nhealthy +live .*\n$/,
  );
  t.match(await offline(['check', '-f', manifests, `--monitor=${monitor.url}`]), { code: 2, stdout: 'needs a token' });
});

await t.test('the webhook warns from memory, whether or not the monitor answers', async (t) => {
  const webhook = await startWebhook({
    kubernetes,
    register: false,
    policy,
    args: [...viaFlags, '--facts-max-age=4s', '--audit-interval=1s'],
  });
  t.teardown(() => webhook.stop());
  const review = async () =>
    JSON.parse((await postReview(webhook.port, reviewOf(scaler('stuck', 'live')), { ca: webhook.authority.cert })).body).response;
  const warns = async () => String((await review()).warnings).includes('[consumer-stuck]');
  await webhook.waitUntil('a warning', warns);
  await webhook.waitUntil('a report', async () =>
    (await kubernetes.kubectlOrThrow(['-n', 'orders', 'get', 'reports', '-o', 'json'])).includes('Partition 1 is stalled'),
  );
  monitor.signal('SIGSTOP');
  t.teardown(() => monitor.signal('SIGCONT'));
  t.ok(await warns(), 'with the monitor frozen');
  await webhook.waitUntil('the measurements to expire', async () => (await webhook.metric('keda_kafka_measured_facts_current')) === 0);
  t.match(await review(), { allowed: true });
  t.notOk(await warns(), 'not from old measurements');
});

await t.test('with no monitor, the plugin samples', async (t) => {
  const bootstrap = `--bootstrap-server=${kafka.bootstrap}`;
  const file = join(folderWith(), 'traffic.csv');
  const [observed, brief, listed, recorded] = await Promise.all([
    observing,
    observe('1s'),
    offline(['lag', bootstrap, '--topic=still', '--observe=1s', '-o', 'json']),
    offline(['lag', bootstrap, '--topic=live', `--record=${file}`, '--interval=1s', '--for=4s']),
  ]);
  const unchecked = ({ report }, name) => report.objects.find((object) => object.name === name).unchecked.flatMap(({ rules }) => rules);
  t.match(rulesOf(observed, 'stuck'), [{ rule: 'consumer-stuck', message: 'Partition 1 is stalled' }]);
  t.match(rulesOf(observed, 'marked'), [{ message: 'transaction marker' }]);
  t.same(rulesOf(observed, 'healthy'), []);
  t.notOk(unchecked(observed, 'healthy').includes('consumer-stuck'));
  t.ok(unchecked(observed, 'marked').includes('wake-flapping'), 'what needs a longer window is unchecked');
  t.ok(rulesOf(brief, 'stuck').length === 0 && unchecked(brief, 'stuck').includes('consumer-stuck'), 'and so is a stall, after one second');
  t.match(
    listed.report.groups.find(({ group }) => group === 'stopped'),
    { lag: 40, members: 0, status: 'UNKNOWN' },
  );

  t.equal(recorded.code, 0);
  t.match(readFileSync(file, 'utf8'), /^time,messages_per_second\n(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ,[\d.]+\n){2,5}$/);
  const [{ rates }] = readTraffic(file, ['live']);
  t.ok(rates.some((rate) => rate > 0) && rates.every((rate) => rate < 100), `the simulator reads it: ${rates}`);
  t.match(await offline(['lag', bootstrap, '--topic=live', `--record=${file}`]), { code: 2, stderr: 'never replaces a file' });
  const watching = follow(t, process.execPath, [built, 'lag', bootstrap, '--topic=single', '--watch', '--interval=1s']);
  await watching.see('GROUP');
  await watching.see('rising');
  t.match(await offline(['lag', `--bootstrap-server=127.0.0.1:${await freePort()}`]), { code: 2, stderr: 'refused the connection' });
});

await t.test('lag names every object of a group, and one with bad settings hides no other', async (t) => {
  const named = (name, metadata = {}) => scaledObject(name, { metadata: { consumerGroup: 'stopped', topic: 'still', ...metadata } });
  const files = folderWith({ 'all.yaml': [named('secure', { tls: 'enable' }), named('first'), named('second')] });
  const { report, stderr } = await offline(['lag', '-f', files, `--bootstrap-server=${kafka.bootstrap}`, '--observe=1s', '-o', 'json']);
  t.match(report.groups, { length: 1, 0: { group: 'stopped', lag: 40, objects: ['orders/first', 'orders/second'] } });
  t.match(report.problems, { length: 1, 0: /^orders\/secure: .*TLS/ });
  t.notMatch(stderr, 'no commits');
});

await t.test('alerts open and resolve once each, and the watchlist follows the cluster', async (t) => {
  const opened = ['KafkaLagTooOld slow', 'KafkaPartitionStuck deleted', 'KafkaPartitionStuck stopped', 'KafkaPartitionStuck stuck'].map(
    (alert) => `firing ${alert}`,
  );
  await untilStatuses(monitor, settled);
  t.same(hook.events().sort(), opened, 'despite two refusals; none for a group that is asleep, has a marker, or is not watched');
  const sent = alertmanager.requests.flatMap(({ body }) => body).find(({ labels }) => labels.consumergroup === 'stuck');
  t.equal(alertmanager.requests[0].path, '/api/v2/alerts');
  t.same(sent.labels, {
    alertname: 'KafkaPartitionStuck',
    severity: 'warning',
    kafka_cluster: 'main',
    consumergroup: 'stuck',
    topic: 'live',
    namespace: 'orders',
    scaler: 'stuck',
  });

  stuck.stuckOn = undefined;
  await kafka.withAdmin((admin) => admin.deleteGroups(['deleted']));
  await kubernetes.kubectlOrThrow(['-n', 'orders', 'delete', 'scaledobject', 'stopped']);
  // KEDA wakes it, and no pod comes.
  await setActive('sleeping', 'True');
  await untilStatuses(monitor, { stuck: 'OK', deleted: undefined, sleeping: 'STOP' });
  await monitor.waitUntil('the changes', () => hook.events().length >= 8);
  const later = [
    'firing KafkaPartitionStuck sleeping',
    ...['deleted', 'stopped', 'stuck'].map((group) => `resolved KafkaPartitionStuck ${group}`),
  ];
  t.same(hook.events().slice(4).sort(), later);
  t.equal(await monitor.metric('kafka_consumergroup_lag{consumergroup="deleted"'), undefined);
  traffic.paused = true;
  await monitor.stop();
});

await t.test('a watchlist from a file follows changes, and reading changes nothing in Kafka', async (t) => {
  const before = await Promise.all([kafka.listTopics(), kafka.listGroups()]);
  const file = join(
    folderWith({ 'list.yaml': 'groups:\n  - { group: stopped, sleeps: true }\n  - { group: nobody, topics: [nothing] }\n' }),
    'list.yaml',
  );
  const own = await startMonitor([`--bootstrap-server=${kafka.bootstrap}`, `--watchlist=${file}`, ...quick, '--alert-after=0s']);
  t.teardown(() => own.stop());
  await untilStatuses(own, { stopped: 'ASLEEP', unwatched: 'STOP', nobody: undefined });
  t.equal(await own.metric('keda_kafka_monitor_open_alerts'), 0);
  t.same((await (await own.get('/metrics')).text()).match(/(?<=^keda_kafka_group_uncommitted.*consumergroup=")\w+/gm), ['nobody']);
  writeFileSync(file, 'groups:\n  - { group: unwatched, topics: [still] }\n  - { group: stopped, cluster: main }\n');
  await own.waitUntil('a word on the unknown cluster', () => own.log().includes('its cluster must be default'));
  const alerts = await own.waitUntil('an alert', async () => (await (await own.get('/v1/alerts')).json()).alerts[0]);
  t.match(alerts, { cluster: 'default', group: 'unwatched', topic: 'still' });
  t.same(await Promise.all([kafka.listTopics(), kafka.listGroups()]), before);
});
