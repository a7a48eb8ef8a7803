import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { snappyCompress } from 'hysnappy';
import lz4 from 'lz4js';
import t from 'tap';
import { PartitionWindow } from '../../core/observe/partition-window.ts';
import { readAssignment, shareOut } from '../../facts/kafka/log/assignment.ts';
import { readBatches } from '../../facts/kafka/log/batches.ts';
import { newTally, OffsetsDecoder } from '../../facts/kafka/log/offsets-topic.ts';
import { alertmanager, hook, Receiver } from '../../monitor/act/receivers.ts';
import { readWatchlist } from '../../monitor/observe/watch-sources.ts';
import { createLogger } from '../../service/log.ts';
import { monitorProgram, startMonitor } from '../lab/monitor.ts';
import { freePort, run } from '../lab/processes.ts';
import { isolatedEnvironment } from '../lab/webhook.ts';
import { folderWith } from '../plugin/support.ts';
import { batch, commitRecord, encodeRecords, groupRecord, inTransaction, marker } from './batches.ts';
import { startReceiver } from './support.ts';

const holds = (t, property, numRuns = 300) => t.doesNotThrow(() => fc.assert(property, { seed: 6, numRuns }));

function decode(data, from = 0) {
  const [events, tally] = [[], newTally()];
  const record =
    (kind) =>
    (...fields) =>
      void events.push([kind, ...fields]);
  const decoder = new OffsetsDecoder({ commit: record('commit'), tombstone: record('tombstone'), groupChanged: record('group') }, tally);
  const next = readBatches(Buffer.concat([data].flat()), from, decoder);
  return { events, tally, next, offsets: events.filter(([kind]) => kind === 'commit').map((event) => event[4]) };
}

await t.test('commits of every version come back as written', async (t) => {
  const name = fc.oneof(fc.constantFrom('a', 'b', 'é', 'Ã©', ''), fc.string({ unit: 'grapheme' }));
  const commit = fc.record({
    ...{
      group: name,
      topic: name,
      partition: fc.nat(),
      offset: fc.maxSafeNat(),
      time: fc.maxSafeNat(),
      metadata: fc.stringMatching(/^[ -~]{0,300}$/),
    },
    ...{ version: fc.nat(4), keyVersion: fc.nat(1) },
  });
  // kafkajs's encoder takes large numbers as text.
  const encode = (one) => commitRecord({ ...one, offset: String(one.offset), time: String(one.time) });
  holds(
    t,
    fc.property(fc.array(commit, { minLength: 1 }), fc.nat(), (commits, base) => {
      const expected = commits.map(({ group, topic, partition, offset, time }, index) => [
        'commit',
        group,
        topic,
        partition,
        offset,
        time,
        base + index,
      ]);
      return JSON.stringify(decode(batch(base, commits.map(encode)), base).events) === JSON.stringify(expected);
    }),
  );
});

await t.test('other records are told apart and counted', async (t) => {
  const types = [2, 3, 4, 5, 6, 7, 8, 16, 10, 11, 12, 13, 14, 15, 17, 23, 99];
  const { events, tally } = decode(
    batch(0, [...types.map((type) => groupRecord(type)), commitRecord({ version: 5 }), { ...commitRecord(), value: null }]),
  );
  t.match(tally, { group: 10, share_group: 6, unknown: 2, tombstone: 1, commit: 0, corrupt: 0 });
  t.same(events.slice(-2), [
    ['group', 'g'],
    ['tombstone', 'g', 't', 0],
  ]);
});

await t.test('a transaction counts at its commit marker, and never when aborted or still open', async (t) => {
  const [one, two, three, plain] = [1, 2, 3, 4].map((offset) => [commitRecord({ offset })]);
  const log = [
    inTransaction(0, 10, one),
    inTransaction(1, 20, two),
    inTransaction(2, 30, three),
    batch(3, plain),
    marker(4, 20, 'abort'),
    marker(5, 10, 'commit'),
  ];
  const { offsets, tally, events } = decode(log);
  t.same(offsets, [4, 1]);
  t.match(tally, { commit: 2, aborted: 1, marker: 2, corrupt: 0 });
  const window = new PartitionWindow(10);
  for (const event of events) window.commit(...event.slice(4));
  window.close(0);
  t.equal(window.commits.offset(-1), 4, 'as in Kafka, the later record wins over the later marker');
});

await t.test('it keeps its place', async (t) => {
  const records = [1, 2, 3].map((offset) => commitRecord({ offset }));
  t.equal(decode(batch(10, [], { lastDelta: 4 }), 12).next, 15, 'past a batch that compaction emptied');
  t.equal(decode(batch(10, records, { lastDelta: 8 }), 10).next, 19, 'or shortened');
  t.same(decode(batch(10, records), 12).offsets, [3], 'from the middle of a batch');
  t.match(
    decode([batch(0, records), batch(3, records).subarray(0, 70)]),
    { next: 3, offsets: { length: 3 }, tally: { corrupt: 0 } },
    'before a cut one',
  );
});

await t.test('what is corrupt is counted and skipped', async (t) => {
  const [before, after] = [commitRecord({ offset: 1 }), commitRecord({ offset: 2 })];
  for (const bad of [
    { ...before, value: before.value.subarray(0, 12) },
    { ...before, key: before.key.subarray(0, 5) },
    { ...before, key: null },
  ]) {
    const { offsets, tally } = decode(batch(0, [before, bad, after]));
    t.same([offsets, tally.corrupt], [[1, 2], 1]);
  }
  const flipped = batch(1, [commitRecord({ offset: 500 })]);
  flipped[flipped.length - 17] ^= 1;
  const { offsets, tally, next } = decode([batch(0, [before]), flipped, batch(2, [after])]);
  t.same([offsets, tally.corrupt, next], [[1, 2], 1, 3], 'a batch whose checksum is wrong');
  t.equal(
    decode(batch(0, [before], { attributes: 1, payload: gzipSync(Buffer.alloc(65 * 2 ** 20)) })).tally.corrupt,
    1,
    'one that unpacks past the limit',
  );
});

await t.test('fuzzing never throws, hangs, loses the next batch or invents a commit', async (t) => {
  const records = [commitRecord({ offset: 5 }), groupRecord(2), commitRecord({ offset: 5, version: 4 }), commitRecord({ offset: 5 })];
  const plain = encodeRecords(records);
  const zstdRaw = Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0, (plain.length << 3) | 1, plain.length >> 5, 0]), plain]);
  const packed = [plain, gzipSync(plain), Buffer.from(snappyCompress(plain)), Buffer.from(lz4.compress(plain)), zstdRaw];
  packed.forEach((payload, attributes) => t.same(decode(batch(0, records, { attributes, payload })).offsets, [5, 5, 5]));
  const damage = fc.tuple(fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 }), fc.option(fc.nat(), { freq: 2 }));
  const damaged = (bytes, [edits, cut]) => {
    const copy = Buffer.from(bytes);
    for (const [at, value] of edits) copy[at % copy.length] = value;
    return cut === null ? copy : copy.subarray(0, cut % copy.length);
  };
  // Under a right checksum, so that the damage reaches the decoders.
  holds(
    t,
    fc.property(fc.nat(4), damage, (attributes, harm) => {
      const { offsets, next } = decode([
        batch(0, records, { attributes, payload: damaged(packed[attributes], harm) }),
        batch(4, [commitRecord({ offset: 9 })]),
      ]);
      return offsets.at(-1) === 9 && next >= 5;
    }),
    2500,
  );
  holds(
    t,
    fc.property(damage, (harm) => decode(damaged(batch(0, records), harm)).offsets.every((offset) => offset === 5)),
    3000,
  );
  holds(
    t,
    fc.property(
      fc.uint8Array({ minLength: 12, maxLength: 200 }),
      (bytes) => decode(Buffer.from(bytes)).next > 0 && readAssignment(Buffer.from(bytes)) instanceof Map,
    ),
    2000,
  );
});

await t.test('replicas get even shares that cover every partition once, and keep what they can', async (t) => {
  holds(
    t,
    fc.property(fc.integer({ min: 1, max: 60 }), fc.array(fc.array(fc.nat(70)), { minLength: 1, maxLength: 6 }), (count, held) => {
      const shares = shareOut(count, held);
      const sizes = shares.map(({ length }) => length);
      const covers =
        shares
          .flat()
          .sort((a, b) => a - b)
          .join() === [...Array(count).keys()].join();
      const onJoining = shareOut(count, [...shares, []])
        .slice(0, -1)
        .every((share, index) => share.every((partition) => shares[index].includes(partition)));
      return covers && onJoining && Math.max(...sizes) - Math.min(...sizes) <= 1;
    }),
  );
});

await t.test('receivers', async (t) => {
  const alert = {
    id: 'a',
    name: 'KafkaLagTooOld',
    cluster: 'c',
    group: 'g',
    topic: 't',
    message: 'm',
    startsAt: '2026-01-01T00:00:00.000Z',
  };
  const server = await startReceiver(t, [400, 302]);
  const plain = new Receiver(hook, new URL(server.url), () => 'token', createLogger('silent'));
  plain.send({ ...alert, group: 'refused' });
  await plain.flushed();
  plain.send(alert);
  t.ok(plain.awaits(alert));
  plain.send({ ...alert, endsAt: alert.startsAt });
  await plain.flushed();
  plain.remind([alert]);
  await plain.flushed();
  t.same(
    server.events(),
    ['firing KafkaLagTooOld g', 'resolved KafkaLagTooOld g'],
    'in order and once, past a final refusal and a passing one',
  );
  t.same([plain.counts, server.requests[0].authorization], [{ delivered: 2, retried: 2, dropped: 1 }, 'Bearer token']);

  const manager = new Receiver(
    alertmanager,
    new URL(`${server.url.replace('//', '//me:p%40ss@')}/prefix/`),
    () => undefined,
    createLogger('silent'),
  );
  manager.remind([alert]);
  await manager.flushed();
  t.match(server.requests.at(-1), { path: '/prefix/api/v2/alerts', authorization: `Basic ${btoa('me:p@ss')}` });
  t.ok(Date.parse(server.requests.at(-1).body[0].endsAt) > Date.now(), 'Alertmanager is reminded of what is still open');
});

await t.test('a watchlist reads the same however it was saved, and a fault names its line', async (t) => {
  const text = 'apiVersion: keda-kafka/v1\nkind: Watchlist\ngroups:\n  - group: orders\n    maxLagAge: 1m30s\n    sleeps: yes\n';
  const json = '{"groups": [{"group": "orders", "maxLagAge": "90s", "sleeps": true}]}';
  const folder = folderWith({
    clean: text,
    windows: `\ufeff${text.replaceAll('\n', '\r\n')}`,
    json,
    typo: text.replace('sleeps', 'sleep'),
  });
  for (const name of ['clean', 'windows', 'json'])
    t.match(readWatchlist(`${folder}/${name}`), [{ group: 'orders', maxLagAgeMs: 90_000, heldAtZero: true }]);
  t.throws(() => readWatchlist(`${folder}/typo`), /typo:6: .*sleep/);
});

await t.test('the program refuses bad usage, and serves while Kafka is down', async (t) => {
  const folder = folderWith({ empty: '\n', 'policy.yaml': { clusters: [{ bootstrapServers: ['127.0.0.1:1'], credentials: 'trigger' }] } });
  const down = `--bootstrap-server=127.0.0.1:${await freePort()}`;
  for (const [args, stderr] of [
    [[], 'Give --bootstrap-server'],
    [[`--policy=${folder}/policy.yaml`], 'lists no cluster that the monitor can read'],
    [[down, `--token-file=${folder}/empty`], 'must hold a token'],
    [[down, '--replica-group=x'], 'needs --summary-topic'],
  ])
    t.match(await run(process.execPath, [monitorProgram, ...args], { env: isolatedEnvironment }), { code: 2, stderr });
  const monitor = await startMonitor([down]);
  t.equal(await monitor.metric('keda_kafka_monitor_up'), 0);
  t.match(await (await monitor.get('/v1/groups')).json(), {
    clusters: [{ name: 'default', up: false, notes: ['refused the connection'] }],
  });
  t.equal(await monitor.stop('SIGTERM'), 0);
});
