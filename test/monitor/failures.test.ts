import kafkajs from 'kafkajs';
import t from 'tap';
import { partitionOf } from '../../facts/kafka/log/offsets-topic.ts';
import { startKafka } from '../lab/kafka.ts';
import { startMonitor } from '../lab/monitor.ts';
import { keepDoing, lastValues, quick, startConsumer, startReceiver, startTraffic, statusesOf, untilStatuses } from './support.ts';

const kafka = await startKafka({ properties: { 'group.min.session.timeout.ms': 1000 } });
t.teardown(() => kafka.stop());
await kafka.createTopics({ live: 2, backlog: 1 });
await kafka.produce('backlog', [20_000]);

// One stopped group in each partition of the offsets topic, so that every replica holds an alert.
const stopped = ['stopped-a', 'stopped-b', 'stopped-c'];
await kafka.commitAll(stopped.map((group) => ({ group, topic: 'backlog', offsets: [100] })));
const traffic = await startTraffic(t, kafka, { live: 2 });
const healthy = await startConsumer(t, kafka, 'healthy', 'live');
// It always has lag, so any gap in what the monitor sees could pass for a stop.
let position = 0;
const behind = keepDoing(t, 200, () => kafka.commit('behind', 'backlog', [(position += 5)]));

const receiver = await startReceiver(t);
const common = [
  `--bootstrap-server=${kafka.bootstrap}`,
  ...quick,
  `--alert-hook=${receiver.url}`,
  '--alert-after=3s',
  '--summary-topic=summary',
];
const truth = { healthy: 'OK', behind: 'OK', ...Object.fromEntries(stopped.map((group) => [group, 'STOP'])) };
const opened = stopped.map((group) => `firing KafkaPartitionStuck ${group}`);
const launch = async (...more) => {
  const monitor = await startMonitor([...common, ...more]);
  t.teardown(() => monitor.stop());
  return monitor;
};
const replica = () => launch('--replica-group=monitors', '--session-timeout=3s');

/** Waits for the true statuses and then for longer than --alert-after, and fails on a wrong or missing one on the way. */
async function recovers(t, monitor) {
  const wrong = new Set();
  await monitor.waitUntil('the true statuses', async () => {
    const seen = await statusesOf(monitor);
    for (const [group, status] of Object.entries(truth))
      if (seen[group] !== status && seen[group] !== 'UNKNOWN') wrong.add(`${group}: ${seen[group]}`);
    return Object.entries(truth).every(([group, status]) => seen[group] === status);
  });
  await monitor.intervals(12);
  t.same([...wrong], [], 'no group was lost or misjudged');
  t.same(receiver.events().sort(), opened, 'no alert opened or resolved');
}

let first = await launch(`--checkpoint-topic=checkpoints`, `--checkpoint-cluster=${kafka.bootstrap}`);

await t.test('alerts open once, and the summary and checkpoints are written', async (t) => {
  t.equal(new Set(stopped.map((group) => partitionOf(group, 3))).size, 3);
  await untilStatuses(first, truth);
  await first.waitUntil('the alerts in the summary', async () => {
    const summaries = await lastValues(kafka, 'summary');
    return stopped.every((group) => summaries.get(group).alerts.length === 1);
  });
  t.same(receiver.events().sort(), opened);
  t.match((await lastValues(kafka, 'summary')).get('stopped-a'), {
    version: 1,
    report: { status: 'STOP', topics: [{ topic: 'backlog', lag: 19_900 }] },
  });
  const checkpoints = await lastValues(kafka, 'checkpoints');
  const expected = { version: 1, cluster: 'default', group: 'stopped-a', topic: 'backlog', partition: 0, offset: 100, time: /^20.*Z$/ };
  t.match(checkpoints.get('["default","stopped-a","backlog",0]'), expected);
  t.ok(checkpoints.get('["default","behind","backlog",0]').offset > 5, 'a checkpoint follows its commit');
  const resources = ['summary', 'checkpoints'].map((name) => ({
    type: kafkajs.ConfigResourceTypes.TOPIC,
    name,
    configNames: ['cleanup.policy'],
  }));
  const described = await kafka.withAdmin((admin) => admin.describeConfigs({ resources }));
  t.same(
    described.resources.map(({ configEntries }) => configEntries[0].configValue),
    ['compact', 'compact'],
  );
});

await t.test('the monitor is killed, and another takes its place', async (t) => {
  await first.stop('SIGKILL');
  const producer = kafka.kafkajs.producer({ createPartitioner: () => () => 0 });
  await producer.connect();
  await producer.send({
    topic: 'summary',
    messages: [
      { key: 'junk', value: '{"version":1' },
      { key: 'newer', value: '{"version":2}' },
    ],
  });
  await producer.disconnect();
  first = await replica();
  await first.waitUntil('the groups', async () => Object.keys(await first.groups()).length >= 5);
  await recovers(t, first);
  t.equal(await first.metric('keda_kafka_monitor_summary_skipped_total'), 2, 'records that it cannot read are counted and skipped');
});

let second;
await t.test('two replicas share the groups, and each answers for all', async (t) => {
  second = await replica();
  await second.waitUntil('a share', async () => (await second.metric('keda_kafka_monitor_groups')) > 0);
  await recovers(t, second);
  await untilStatuses(first, truth);
  const own = await Promise.all([first, second].map((monitor) => monitor.metric('keda_kafka_monitor_groups')));
  t.ok(own[0] > 0 && own[1] > 0 && own[0] + own[1] === 5, `no group is watched twice: ${own}`);
});

await t.test('one of the two is killed', async (t) => {
  await first.stop('SIGKILL');
  await second.waitUntil('the takeover', async () => (await second.metric('keda_kafka_monitor_groups')) === 5);
  t.ok(Object.values(await statusesOf(second)).includes('UNKNOWN'), 'what it took over is unknown until the window refills');
  await recovers(t, second);
  t.equal(await second.metric('keda_kafka_monitor_open_alerts'), 3, 'it holds the alerts of both');
});

await t.test('the broker is killed', async (t) => {
  // How soon a consumer finds the broker again is no part of this test.
  traffic.paused = true;
  await second.waitUntil('the consumer to catch up', async () => (await second.groups()).healthy.topics[0].produceRate === 0);
  await kafka.stop();
  await untilStatuses(second, Object.fromEntries(Object.keys(truth).map((group) => [group, 'UNKNOWN'])));
  t.equal(await second.metric('keda_kafka_monitor_up'), 0);
  t.equal(await second.metric('kafka_consumergroup_lag_sum{consumergroup="stopped-a"'), 19_900, 'the last figures stay');
  await second.intervals(20);
  await kafka.start();
  await recovers(t, second);
});

await t.test('alerts resolve once, on the replica that inherited them', async (t) => {
  await kafka.commit('stopped-a', 'backlog', [20_000]);
  await kafka.withAdmin((admin) => admin.deleteGroups(['stopped-b']));
  await untilStatuses(second, { 'stopped-a': 'OK', 'stopped-b': undefined, 'stopped-c': 'STOP' });
  await second.intervals(8);
  await second.waitUntil('the resolutions', () => receiver.events().length >= 5);
  t.same(receiver.events().sort(), [...opened, 'resolved KafkaPartitionStuck stopped-a', 'resolved KafkaPartitionStuck stopped-b']);
  t.equal((await lastValues(kafka, 'summary')).get('stopped-b'), null, 'a deleted group leaves the summary');
  behind.ended = true;
  await healthy.stop();
  t.equal(await second.stop('SIGTERM'), 0);
  const { groups } = await kafka.withAdmin((admin) => admin.describeGroups(['monitors']));
  t.same(groups[0].members, [], 'a replica that is stopped leaves its group');
});
