import t from 'tap';
import { startKafka } from '../../lab/kafka.ts';
import { waitUntil } from '../../lab/processes.ts';
import { failure, lagRows, newPool, value } from './support.ts';

await t.test('Kafka 3.9', async (t) => {
  const kafka = await startKafka({ version: '3.9' });
  t.teardown(() => kafka.stop());
  const pool = newPool(t);
  await kafka.createTopic('orders', 2);
  await kafka.produce('orders', [8, 3]);
  await kafka.commit('billing', 'orders', [5, 3]);
  const facts = await pool.read(kafka.target(), { topics: ['orders', 'nowhere'], group: 'billing' });
  t.same(lagRows(facts, 'orders'), await kafka.describeGroup('billing'));
  t.equal(facts.topics.get('nowhere')?.state, 'absent');
  t.equal((await pool.read(kafka.target(), { topics: [], group: 'nobody' })).group.state, 'absent');
  t.same([await kafka.listTopics(), await kafka.listGroups()], [['orders'], ['billing']]);

  const consumer = await kafka.startConsumer('live', 'orders');
  t.teardown(() => consumer.stop());
  const group = await waitUntil('a member', async () => {
    const live = value((await pool.read(kafka.target(), { topics: [], group: 'live' })).group);
    return live.state === 'Stable' && live;
  });
  t.has(group, { members: 1, assignor: 'range' });
});

await t.test('one broker of three spoils only what it alone holds', async (t) => {
  const kafka = await startKafka({ brokers: 3 });
  t.teardown(() => kafka.stop());
  await kafka.createTopics({
    elsewhere: [[1], [2]],
    replicated: [
      [3, 1],
      [2, 3],
    ],
    lonely: [[1], [3]],
  });
  await kafka.produce('elsewhere', [1, 2]);
  await kafka.produce('replicated', [3, 4]);
  const groups = ['a', 'b', 'c'];
  for (const group of groups) await kafka.commit(group, 'elsewhere', [1, 1]);

  // The broker that will fail is the first choice.
  const target = { ...kafka.target(), brokers: kafka.brokers.toReversed() };
  const pool = newPool(t, { timeoutMs: 3000 });
  const readAll = (from = pool) =>
    Promise.all(groups.map((group) => from.read(target, { topics: ['elsewhere', 'replicated', 'lonely'], group })));
  await waitUntil('a whole read', async () => !(await readAll()).some(failure));

  kafka.freeze(3);
  const [frozen] = await readAll();
  t.same(value(frozen.topics.get('elsewhere')).endOffsets, [1, 2]);
  t.match(value(frozen.topics.get('lonely')), { partitions: 2, endOffsets: undefined, offsetsUnknown: { state: 'unknown' } });

  await kafka.stop(3);
  await waitUntil('the failover', async () =>
    (await readAll()).every(({ group, topics }) => group.state === 'known' && value(topics.get('replicated')).endOffsets),
  );
  for (const facts of await readAll(newPool(t))) {
    t.same(value(facts.topics.get('replicated')).endOffsets, [3, 4]);
    t.same(
      lagRows(facts, 'elsewhere').map(({ lag }) => lag),
      [0, 1],
    );
    t.match(value(facts.topics.get('lonely')), { partitions: 2, offsetsUnknown: { reason: /no leader/ } });
  }
});
