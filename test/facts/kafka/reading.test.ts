import { connect } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import t from 'tap';
import { startKafka } from '../../lab/kafka.ts';
import { type KafkaProxy, startProxy } from '../../lab/kafka-stand-ins.ts';
import { waitUntil } from '../../lab/processes.ts';
import { failure, lagRows, newPool, value } from './support.ts';

const api = {
  listOffsets: 2,
  metadata: 3,
  offsetFetch: 9,
  findCoordinator: 10,
  describeGroups: 15,
  versions: 18,
  consumerGroupDescribe: 69,
};
const orders = { topics: ['orders'], group: 'billing' };

let proxy: KafkaProxy;
const kafka = await startKafka({ advertise: async (_, port) => (proxy = await startProxy(port)).address });
t.teardown(() => kafka.stop());
const target = kafka.target();
const proxied = { ...target, brokers: [proxy!.address] };

await kafka.createTopics({ orders: 3, refunds: 1, growing: 2, doomed: 1, ledger: 2 });
await kafka.produce('orders', [10, 0, 30]);
await kafka.deleteRecords('orders', [2, 0, 0]);
await kafka.commit('billing', 'orders', [4, -1, 25]);

await t.test('answers for each topic and group, and creates nothing', async (t) => {
  const pool = newPool(t);
  const impossible = ['nowhere', 'no spaces', '', 'x'.repeat(40_000)];
  const [facts, stranger, unnamed, endless] = await Promise.all([
    pool.read(target, { topics: ['orders', ...impossible], group: 'billing' }),
    pool.read(target, { topics: ['refunds'], group: 'nobody' }),
    pool.read(target, { topics: [] }),
    pool.read(target, { topics: ['orders'], group: 'g'.repeat(40_000) }),
  ]);
  t.strictSame(value(facts.topics.get('orders')), { partitions: 3, startOffsets: [2, 0, 0], endOffsets: [10, 0, 30] });
  t.same(value(facts.group), { state: 'Empty', members: 0, hosts: 0, assignor: undefined, offsets: new Map([['orders', [4, -1, 25]]]) });
  t.same(
    impossible.map((name) => facts.topics.get(name)?.state),
    impossible.map(() => 'absent'),
  );
  t.equal(facts.topicNames, undefined);
  t.equal(stranger.group.state, 'absent');
  t.same([unnamed.topics.size, unnamed.group.state, failure(unnamed)], [0, 'unknown', undefined]);
  t.match(failure(endless), { field: 'consumerGroup' });
  t.same(await kafka.listTopics(), ['doomed', 'growing', 'ledger', 'orders', 'refunds']);
  t.same(await kafka.listGroups(), ['billing']);
});

await t.test('discovers topics, and lists names only for a missing one', async (t) => {
  const pool = newPool(t);
  const names = async (query) => [...(await pool.read(target, { topics: [], ...query })).topics.keys()].sort();
  const all = ['__consumer_offsets', ...(await kafka.listTopics())];
  t.same(await names({ group: 'billing', discover: 'group' }), ['orders']);
  t.same(await names({ group: 'nobody', discover: 'group' }), all);
  t.same(await names({ group: 'billing', discover: 'all' }), all);
  t.same(
    value((await pool.read(target, { topics: [], group: 'billing', discover: 'group' })).topics.get('orders')).endOffsets,
    [10, 0, 30],
  );
  t.same((await pool.read(target, { topics: ['ordrs'], suggest: true })).topicNames?.toSorted(), all.slice(1));
  t.equal((await pool.read(target, { topics: ['orders'], suggest: true })).topicNames, undefined);
});

await t.test("lag equals that of Kafka's own tool, also under an open transaction", async (t) => {
  const pool = newPool(t);
  t.same(lagRows(await pool.read(target, orders), 'orders'), await kafka.describeGroup('billing'));
  await kafka.produce('ledger', [5, 5]);
  await kafka.commit('auditors', 'ledger', [1, 5]);
  const transaction = await kafka.openTransaction('ledger', [7, 0]);
  const rows = lagRows(await pool.read(target, { topics: ['ledger'], group: 'auditors' }), 'ledger');
  t.same(rows, await kafka.describeGroup('auditors'));
  t.same(
    rows.map(({ lag }) => lag),
    [11, 0],
  );
  await transaction.abort();
});

await t.test('shows the members of classic and KIP-848 groups', async (t) => {
  const pool = newPool(t);
  const consumers = await Promise.all([
    kafka.startConsumer('old', 'orders', 'classic'),
    kafka.startConsumer('new', 'orders', 'consumer'),
    kafka.startConsumer('new', 'refunds', 'consumer'),
  ]);
  t.teardown(() => Promise.all(consumers.map((consumer) => consumer.stop())));
  const settled = (group: string, members: number) =>
    waitUntil(`${group} to settle`, async () => {
      const facts = value((await pool.read(target, { topics: [], group })).group);
      return facts.state === 'Stable' && facts.members === members && facts;
    });
  t.has(await settled('old', 1), { hosts: 1, assignor: 'range' });
  t.has(await settled('new', 2), { hosts: 1, assignor: 'uniform' });
});

await t.test("the lab's offsets formatter shows commits", async (t) => {
  t.match(await waitUntil('the formatter', () => kafka.formatCommits(2000)), '"group":"billing"');
});

await t.test('warm facts cost no request, and a fresh read sees a change', async (t) => {
  const pool = newPool(t, { maxAgeMs: 600_000 });
  const query = { topics: ['growing', 'doomed'], group: 'billing' };
  const first = await pool.read(proxied, query);
  await kafka.growTopic('growing', 5);
  await kafka.deleteTopic('doomed');
  proxy.requests.length = 0;
  t.equal(pool.read(structuredClone(proxied), structuredClone(query)), first, 'the same object, synchronously');
  t.same(proxy.requests, []);
  const fresh = await pool.read(proxied, query, { notBefore: performance.now() });
  t.equal(value(fresh.topics.get('growing')).partitions, 5);
  t.equal(fresh.topics.get('doomed')?.state, 'absent');
  t.equal(pool.read(proxied, query), fresh);
  t.type(pool.read({ ...proxied, credentials: { tls: {} } }, query), Promise, 'other credentials share no facts');
  t.type(pool.read(proxied, { ...query, topics: ['growing,doomed'] }), Promise);
});

await t.test('facts expire', async (t) => {
  const pool = newPool(t, { maxAgeMs: 200 });
  const first = await pool.read(target, orders);
  const second = await waitUntil('a new read', async () => {
    const facts = await pool.read(target, orders);
    return facts !== first && facts;
  });
  t.same(second, first);
});

await t.test('1,000 reads at once of one topic are one round, with commits before end offsets', async (t) => {
  const reports = [];
  const pool = newPool(t, { onRead: (report) => reports.push(report) });
  await pool.read(proxied, orders);
  proxy.requests.length = 0;
  const answers = await Promise.all(Array.from({ length: 1000 }, () => pool.read(proxied, orders, { notBefore: performance.now() })));
  t.equal(new Set(answers).size, 1);
  const { metadata, findCoordinator, offsetFetch, describeGroups, consumerGroupDescribe, listOffsets } = api;
  t.same(proxy.requests, [metadata, findCoordinator, offsetFetch, describeGroups, consumerGroupDescribe, listOffsets, listOffsets]);
  t.match(reports, [
    { target: 'lab', outcome: 'ok' },
    { outcome: 'ok', queries: 1, durationMs: Number },
  ]);
});

await t.test('a read that began before notBefore is not joined', async (t) => {
  const pool = newPool(t, { maxAgeMs: 600_000 });
  const later = new Promise((resolve) => {
    proxy.edit = (apiKey) => {
      if (apiKey !== api.offsetFetch) return;
      proxy.edit = undefined;
      resolve(Promise.all([pool.read(proxied, orders), pool.read(proxied, orders, { notBefore: performance.now() })]));
    };
  });
  const first = await pool.read(proxied, orders);
  const [joined, fresh] = await later;
  t.equal(joined, first);
  t.not(fresh, first);
  t.same(fresh, first);
});

await t.test('1,000 topics and groups take the same seven requests', async (t) => {
  const names = Array.from({ length: 1000 }, (_, index) => `many-${index}`);
  const existing = names.slice(0, 200);
  await kafka.createTopics(Object.fromEntries(existing.map((name) => [name, 1])));
  await kafka.commitAll(existing.map((name, index) => ({ group: name, topic: name, offsets: [index] })));
  const pool = newPool(t);
  await pool.read(proxied, orders);
  proxy.requests.length = 0;
  const answers = await Promise.all(names.map((name) => pool.read(proxied, { topics: [name], group: name })));
  t.equal(proxy.requests.length, 7);
  t.same(
    answers.slice(0, 200).map((facts, index) => lagRows(facts, names[index])[0].commit),
    existing.map((_, index) => index),
  );
  t.ok(answers.slice(200).every(({ topics, group }) => group.state === 'absent' && [...topics.values()][0].state === 'absent'));
});

await t.test('a broker without batched group requests gives the same facts', async (t) => {
  const expected = await newPool(t).read(target, orders);
  const before3 = new Map([
    [api.findCoordinator, 3],
    [api.offsetFetch, 7],
    [api.consumerGroupDescribe, -1],
  ]);
  proxy.edit = (apiKey, frame) => {
    if (apiKey !== api.versions) return;
    for (let at = 14; at < frame.length; at += 6)
      frame.writeInt16BE(before3.get(frame.readInt16BE(at)) ?? frame.readInt16BE(at + 4), at + 4);
  };
  t.teardown(() => (proxy.edit = undefined));
  proxy.requests.length = 0;
  const pool = newPool(t);
  const [facts, stranger] = await Promise.all([pool.read(proxied, orders), pool.read(proxied, { topics: [], group: 'nobody' })]);
  t.same(facts, expected);
  t.equal(stranger.group.state, 'absent');
  t.equal(proxy.requests.filter((key) => key === api.offsetFetch).length, 2);
});

await t.test('a coordinator that is still loading is asked again', async (t) => {
  const loading = 14;
  proxy.edit = (apiKey, frame) => {
    if (apiKey !== api.offsetFetch) return;
    frame.writeInt16BE(loading, frame.length - 4);
    proxy.edit = undefined;
  };
  t.equal(failure(await newPool(t).read(proxied, orders)), undefined);
  t.equal(proxy.edit, undefined);
});

await t.test('damaged responses never throw or hang', async (t) => {
  let seed = 1;
  const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  t.teardown(() => (proxy.edit = undefined));
  const outcomes = new Set();
  for (let run = 0; run < 200; run++) {
    const victim = Object.values(api)[run % 7];
    proxy.edit = (apiKey, frame) => {
      if (apiKey === victim) frame[8 + random(frame.length - 8)] = [0xff, 0x7f, 0xfe, 0][random(4)];
    };
    // A damaged address must lead nowhere but here.
    const pool = newPool(t, { dial: () => connect(proxy.port, '127.0.0.1') });
    outcomes.add(failure(await pool.read(proxied, orders))?.stage);
    pool.close();
  }
  t.ok(outcomes.has('broker'));
});

await t.test('a response over the limit is refused', async (t) => {
  const facts = await newPool(t, { maxResponseBytes: 2000 }).read(target, { topics: [], discover: 'all' });
  t.match(facts.undiscovered, { reason: /more than 2000 bytes/ });
});

await t.test('dial carries bootstrap and advertised brokers over any stream', async (t) => {
  const dialled = [];
  const dial = async ({ name }, host, port) => {
    dialled.push(`${name} ${host}:${port}`);
    const socket = connect(proxy.port, '127.0.0.1');
    return Duplex.from({ readable: socket.pipe(new PassThrough()), writable: socket });
  };
  const facts = await newPool(t, { dial }).read({ ...target, brokers: ['kafka.invalid:9092'] }, orders);
  t.equal(failure(facts), undefined);
  t.same(dialled, ['lab kafka.invalid:9092', `lab ${proxy.address}`]);
});

await t.test('an advertised address that does not resolve is blamed, and partitions are still known', async (t) => {
  const dial = (_, host, port) => {
    if (port === proxy.port) throw Object.assign(new Error(host), { code: 'ENOTFOUND' });
    return undefined;
  };
  const facts = await newPool(t, { dial }).read(kafka.target('advertised'), orders);
  t.match(failure(facts), { stage: 'DNS', reason: /advertises that address/, remedy: /advertised\.listeners/ });
  t.equal(value(facts.topics.get('orders')).partitions, 3);
});

await t.test('an IPv6 literal is dialled without its brackets', async (t) => {
  const hosts = [];
  const dial = (_, host) => (hosts.push(host), connect(proxy.port, '127.0.0.1'));
  t.equal(failure(await newPool(t, { dial }).read({ ...target, brokers: ['[::1]:9092'] }, orders)), undefined);
  t.equal(hosts[0], '::1');
});

await t.test('a dropped connection is replaced, and an idle one closes', async (t) => {
  const pool = newPool(t, { idleMs: 500 });
  await pool.read(proxied, orders);
  proxy.hangUp();
  t.equal(failure(await pool.read(proxied, orders)), undefined);
  await waitUntil('the connection to close', () => proxy.open() === 0);
  t.equal(failure(await pool.read(proxied, orders)), undefined);
});

await t.test('more targets than may be connected all get their turn, and the cache is bounded', async (t) => {
  const pool = newPool(t, { maxAgeMs: 600_000, maxTargets: 4, maxCacheBytes: 2 ** 20 });
  const answers = await Promise.all(Array.from({ length: 40 }, (_, index) => pool.read({ ...proxied, name: `t${index}` }, orders)));
  t.same(answers.map(failure).filter(Boolean), []);
  await waitUntil('spare connections to close', () => proxy.open() <= 4);
  const missing = await Promise.all(Array.from({ length: 10_000 }, (_, index) => pool.read(proxied, { topics: [`new-${index}`] })));
  t.ok(missing.every(({ topics }) => [...topics.values()][0].state === 'absent'));
  t.equal(pool.size.targets, 4);
  t.ok(pool.size.answers < 1000);
});

await t.test('frozen: unknown by the deadline, then at once, and back after the thaw', async (t) => {
  const pool = newPool(t, { maxAgeMs: 600_000, timeoutMs: 2000 });
  const fresh = (deadline?: number) => pool.read(target, orders, { notBefore: performance.now(), deadline });
  await waitUntil('a first read', async () => !failure(await fresh()));
  kafka.freeze();
  t.teardown(() => kafka.thaw());
  const hurried = await fresh(performance.now() + 50);
  t.match(failure(hurried), { stage: 'timeout', reason: 'Kafka did not answer in time.' });
  t.equal(hurried.topics.get('orders')?.state, 'unknown', 'not the older value');
  t.match(failure(await fresh()), { stage: 'timeout', reason: /no answer within 2000ms/ });
  t.match(
    failure(await fresh(performance.now() + 1000)),
    { reason: /no answer within 2000ms/ },
    'the remembered failure, before the deadline',
  );
  t.equal((await pool.read(target, orders)).group.state, 'unknown');
  kafka.thaw();
  await waitUntil('recovery', async () => !failure(await pool.read(target, orders)));
});

await t.test('stopped: refused, and back after the restart', async (t) => {
  const pool = newPool(t);
  const before = await pool.read(target, orders);
  await kafka.stop();
  t.match(failure(await pool.read(target, orders)), { stage: 'TCP', field: 'bootstrapServers', reason: /refused the connection/ });
  await kafka.start();
  t.same(await pool.read(target, orders), before);
});
