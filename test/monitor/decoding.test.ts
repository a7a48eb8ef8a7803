import { writeFileSync } from 'node:fs';
import kafkajs from 'kafkajs';
import t from 'tap';
import { newTally, OffsetsDecoder, offsetsTopic, partitionOf } from '../../facts/kafka/log/offsets-topic.ts';
import { kafkaUsers, startKafka } from '../lab/kafka.ts';
import { startMonitor } from '../lab/monitor.ts';
import { waitUntil } from '../lab/processes.ts';
import { folderWith } from '../plugin/support.ts';
import { quick, readTopic, startConsumer, startTraffic, untilStatuses } from './support.ts';

async function decodeAll(kafka) {
  const [commits, tombstones, places, tally] = [[], [], new Map(), newTally()];
  await readTopic(kafka, offsetsTopic, (place) => {
    const events = {
      commit: (...fields) => commits.push(fields.slice(0, 5).join(' ')) && places.set(fields[0], place),
      tombstone: (...key) => tombstones.push(key.join(' ')),
      groupChanged: (group) => places.set(group, place),
    };
    return new OffsetsDecoder(events, tally);
  });
  return { commits, tombstones, places, tally };
}

/** Kafka's formatter prints JSON objects with nothing between them. */
async function formatted(kafka) {
  const records = JSON.parse(`[${(await kafka.formatCommits(4000)).trim().replaceAll('}{"key"', '},{"key"')}]`);
  const keyOf = ({ key: { data } }) => `${data.group} ${data.topic} ${data.partition}`;
  return {
    commits: records
      .filter(({ value }) => value)
      .map((record) => `${keyOf(record)} ${record.value.data.offset} ${record.value.data.commitTimestamp}`),
    tombstones: records.filter(({ value }) => !value).map(keyOf),
  };
}

async function commitInTransactions(kafka) {
  const producer = kafka.kafkajs.producer({
    transactionalId: 'mover',
    idempotent: true,
    maxInFlightRequests: 1,
    createPartitioner: () => () => 0,
  });
  await producer.connect();
  for (const [offset, ending] of [
    ['3', 'commit'],
    ['777', 'abort'],
    ['5', 'commit'],
    ['888', 'abort'],
  ]) {
    const transaction = await producer.transaction();
    const offsets = { consumerGroupId: 'transactional', topics: [{ topic: 'orders', partitions: [{ partition: 0, offset }] }] };
    await waitUntil('the transaction before to end', () => transaction.sendOffsets(offsets).then(() => true));
    await transaction[ending]();
  }
  await producer.disconnect();
}

const setups = {
  3.9: { properties: { 'group.coordinator.rebalance.protocols': 'classic,consumer', 'offsets.topic.compression.codec': 3 } },
  4.2: { secured: true, properties: { 'offsets.topic.compression.codec': 4 } },
};

for (const [version, setup] of Object.entries(setups)) {
  await t.test(`Kafka ${version}`, async (t) => {
    const kafka = await startKafka({ version, ...setup });
    t.teardown(() => kafka.stop());
    await kafka.createTopic('orders', 2);
    await kafka.produce('orders', [10, 10]);
    const monitor = await startMonitor([`--bootstrap-server=${kafka.bootstrap}`, ...quick]);
    t.teardown(() => monitor.stop());

    await t.test("decoded commits are those of Kafka's own formatter, less the aborted ones", async (t) => {
      const modern = await kafka.startConsumer('modern', 'orders', 'consumer');
      const classic = await startConsumer(t, kafka, 'classic', 'orders');
      await commitInTransactions(kafka);
      await kafka.commitAll([
        { group: 'grüße ✓', topic: 'orders', offsets: [1, 2 ** 40] },
        { group: 'deleted', topic: 'orders', offsets: [4, 4] },
      ]);
      await kafka.withAdmin((admin) => admin.deleteGroups(['deleted']));
      for (const group of ['modern', 'classic']) {
        const rows = await monitor.waitUntil(`the owners in ${group}`, async () => {
          const { partitions } = (await (await monitor.get(`/v1/groups/default/${group}`)).json()).topics[0];
          return partitions.length === 2 && partitions.every(({ owner, lag }) => owner && lag === 0) && partitions;
        });
        t.match(
          rows[1].owner,
          { host: '/127.0.0.1', clientId: group === 'modern' ? /^console-consumer/ : 'kafkajs' },
          `the owner in the ${group} group`,
        );
      }
      await Promise.all([modern.stop('SIGTERM'), classic.stop()]);

      const theirs = await waitUntil("the formatter's output", async () =>
        ((all) => all.commits.length > 0 && all)(await formatted(kafka)),
      );
      const ours = await decodeAll(kafka);
      const aborted = theirs.commits.filter((line) => /^transactional orders 0 (777|888) /.test(line));
      t.equal(aborted.length, 2, 'the formatter shows aborted commits too');
      t.same(ours.commits.toSorted(), theirs.commits.filter((line) => !aborted.includes(line)).toSorted());
      t.same(ours.tombstones.toSorted(), theirs.tombstones.toSorted());
      t.same(ours.tombstones.toSorted(), ['deleted orders 0', 'deleted orders 1']);
      const formatterOwnGroup = /^console-consumer-/;
      t.same([...ours.places.keys()].filter((group) => !formatterOwnGroup.test(group)).sort(), [
        'classic',
        'deleted',
        'grüße ✓',
        'modern',
        'transactional',
      ]);
      t.match(ours.tally, { aborted: 2, marker: 4, corrupt: 0, unknown: 0 });
      for (const [group, place] of ours.places) t.equal(partitionOf(group, 3), place, `${group} is where we expect it`);
      t.equal(
        await monitor.metric('kafka_consumergroup_current_offset{consumergroup="transactional"'),
        5,
        'the monitor shows the last commit that was not aborted',
      );
      t.equal(
        await monitor.metric('kafka_consumergroup_lag{consumergroup="grüße ✓",partition="1"'),
        0,
        'a commit past the end is no negative lag',
      );
    });

    await t.test("batches in each of Kafka's compression codecs", async (t) => {
      const values = Array.from({ length: 3000 }, (_, index) => `${index} ${'lag'.repeat(index % 40)} ${(index * 2654435761) % 2 ** 32}`);
      const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
      const topics = codecs.map((topic) => ({
        topic,
        numPartitions: 1,
        replicationFactor: 1,
        configEntries: [{ name: 'compression.type', value: topic }],
      }));
      await kafka.withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
      const producer = kafka.kafkajs.producer({
        createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
        allowAutoTopicCreation: false,
      });
      await producer.connect();
      for (const topic of codecs) {
        await waitUntil(`a batch in ${topic}`, () => producer.send({ topic, messages: values.map((value) => ({ value })) }));
        const read = [];
        await readTopic(kafka, topic, () => ({
          record: (_key, value) => read.push(value.text(value.end - value.at)),
          corrupt: () => read.push('corrupt'),
        }));
        t.equal(read.join(), values.join(), topic);
      }
      await producer.disconnect();
    });

    if (!setup.secured) return;
    await monitor.stop();
    await t.test('where the offsets topic is forbidden, it polls and says so', async (t) => {
      await kafka.createTopic('open.events', 2);
      await startTraffic(t, kafka, { 'open.events': 2 });
      await startConsumer(t, kafka, 'open-healthy', 'open.events');
      await startConsumer(t, kafka, 'open-stuck', 'open.events', { stuckOn: 1 });
      await kafka.commit('open-stopped', 'open.events', [0, 0]);
      const cluster = (name) => ({
        name,
        bootstrapServers: [kafka.address('sasl')],
        credentials: { sasl: 'scram_sha512', username: name, passwordFile: name },
      });
      const folder = folderWith({
        'policy.yaml': { clusters: [cluster('limited'), cluster('reader')] },
        limited: kafkaUsers.limited.password,
        reader: 'wrong',
      });
      const polling = await startMonitor([`--policy=${folder}/policy.yaml`, ...quick]);
      t.teardown(() => polling.stop());
      const seen = await untilStatuses(polling, { 'open-healthy': 'OK', 'open-stuck': 'STALL', 'open-stopped': 'STOP' });
      t.equal(Object.keys(seen).length, 3, 'and sees only what its user may');
      t.match(polling.log(), 'may not read __consumer_offsets, so offsets are polled');
      t.equal(await polling.metric('keda_kafka_monitor_up{kafka_cluster="reader"'), 0);

      writeFileSync(`${folder}/reader`, kafkaUsers.reader.password);
      await polling.waitUntil('a rotated password to be used, by a user who may describe the topic but not read it', async () => {
        const lag = await polling.metric('kafka_consumergroup_lag_sum{consumergroup="open-stopped",kafka_cluster="reader"');
        return lag > 0 && (await polling.metric('keda_kafka_monitor_polling')) === 2;
      });
      await kafka.withAdmin((admin) => admin.deleteGroups(['open-stopped']));
      await untilStatuses(polling, { 'open-stopped': undefined, 'open-stuck': 'STALL' });
      t.notMatch(polling.log(), 's3cret');
    });
  });
}
