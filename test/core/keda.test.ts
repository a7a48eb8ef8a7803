import fc from 'fast-check';
import t from 'tap';
import { canonicalAddress, parseAddress } from '../../core/address.ts';
import { formatSeconds, parseDuration } from '../../core/duration.ts';
import { divisors, readMetric } from '../../core/keda/metric.ts';
import { goInteger, jsonInteger, partitionRanges } from '../../core/keda/parse/scalars.ts';
import { chooseKeda } from '../../core/keda/versions.ts';
import { errorsOf, findingsOf, judged, kafkaWith, scaledObject, severityOf } from './support.ts';

const holds = (t, name, ...property) => t.doesNotThrow(() => fc.assert(fc.property(...property), { seed: 1, numRuns: 300 }), name);

await t.test('durations', async (t) => {
  t.same(['250ms', '1.5s', '1m30s', '2h', '.5s'].map(parseDuration), [0.25, 1.5, 90, 7200, 0.5]);
  t.same(['', '30', 's', '-1s', '1 s', '1d', '1sx', '1e3s'].map(parseDuration), Array(8).fill(undefined));
  t.same([0.08, 1.5, 160].map(formatSeconds), ['80ms', '1.5s', '160s']);
  holds(t, 'terms add up', fc.nat(99), fc.nat(99), fc.nat(99), (h, m, s) => parseDuration(`${h}h${m}m${s}s`) === h * 3600 + m * 60 + s);
});

await t.test('addresses', async (t) => {
  t.same(parseAddress('[fd00::1]:9092'), { host: 'fd00::1', port: 9092 });
  t.same(['kafka', 'kafka:', 'kafka:70000', 'tcp://kafka:9092', 'fd00::1:9092'].map(parseAddress), Array(5).fill(undefined));
  t.same(['A.ns.svc:1', 'a.ns.svc.cluster.local.:1', ' a.ns:1'].map(canonicalAddress), Array(3).fill('a.ns:1'));
  t.not(canonicalAddress('a.ns.svc.evil.example:1'), 'a.ns:1');
});

await t.test('numbers, as each parser reads them', async (t) => {
  t.same(
    ['010', '+5', '9223372036854775808', '1e3', ' 5'].map((text) => goInteger(text)),
    [10, 5, undefined, undefined, undefined],
  );
  t.same(['010', '+5', '9223372036854775807', '5.0'].map(jsonInteger), [undefined, undefined, 2 ** 63, undefined]);
  holds(t, 'ranges hold exactly the partitions named', fc.array(fc.tuple(fc.nat(30), fc.nat(30)), { minLength: 1 }), (pairs) => {
    const ranges = partitionRanges(pairs.map((pair) => pair.join('-')).join(), goInteger);
    const times = (list, id) => list.filter(([from, to]) => id >= from && id <= to).length;
    return Array.from({ length: 32 }).every((_, id) => times(ranges, id) === Math.min(1, times(pairs, id)));
  });
});

await t.test('the metric', async (t) => {
  const settings = async (metadata) =>
    (await judged(scaledObject({ metadata: { lagThreshold: '100', ...metadata } }))).subject.triggers[0].settings;
  const read = (using, lags, memory) => readMetric(using, { end: lags.map((lag) => lag + 5), committed: lags.map(() => 5) }, memory);
  const [plain, even, persistent] = await Promise.all(
    [{}, { ensureEvenDistributionOfPartitions: 'true' }, { excludePersistentLag: 'true' }].map(settings),
  );
  t.equal(read(plain, [470, 0, 0, 0]).metric, 470, 'rounds down before the cap, so the HPA can ask for one more');
  t.equal(read(plain, [500, 0, 0, 0]).metric, 400);
  t.equal(read(even, [0, 0, 0, 0]).metric, 100);
  const memory = [];
  t.match([read(persistent, [50], memory), read(persistent, [60], memory)], [{ metric: 50 }, { metric: 0, lag: 60, active: true }]);
  const lags = fc.array(fc.nat(400), { minLength: 1, maxLength: 40 });
  holds(
    t,
    'a capped metric asks for at most one idle replica',
    lags,
    (list) => Math.ceil(read(plain, list).metric / 100) <= list.length + 1,
  );
  holds(t, 'even distribution picks the smallest divisor that covers the lag', lags, (list) => {
    const { metric, lag } = read(even, list);
    return metric / 100 === (divisors(list.length).find((divisor) => divisor * 100 >= lag) ?? list.length);
  });
});

await t.test('a missing topic fails a kafka poll, and counts nothing on apache-kafka', async (t) => {
  const pollOf = async (type, topic) =>
    (await judged(scaledObject({ trigger: { type }, metadata: { topic } }))).subject.triggers[0].poll.value;
  t.match(await pollOf('kafka', 'gone'), { error: /does not exist/ });
  t.match(await pollOf('apache-kafka', 'gone,orders.v1'), { metric: 240, active: true });
});

await t.test('versions', async (t) => {
  t.same(
    ['v2.19.1', '2.17', '2.21.0', '3.0', 'main'].map((version) => chooseKeda(version).support),
    ['supported', 'older', 'newer', 'newer', 'supported'],
  );
  const on = async (kedaVersion, changes, rule = 'trigger-invalid') =>
    severityOf(await judged(scaledObject(changes), { kedaVersion }), rule);
  const across = (changes) => Promise.all(['2.18', '2.19', '2.20', undefined, '2.21'].map((version) => on(version, changes)));
  t.same(await across({ metadata: { lagThreshold: ' 300' } }), ['error', 'error', undefined, 'warning', undefined]);
  t.same(await across({ metadata: { lagThreshold: '0300' } }), [undefined, undefined, 'error', 'warning', 'warning']);
  t.same(await across({ metadata: { lagThreshold: '0' } }), ['error', 'error', 'error', 'error', 'warning']);
  t.equal(
    await on(undefined, { metadata: { lagThreshold: '0300', allowIdleConsumers: '' } }),
    'error',
    'each version refuses, for its own reason',
  );
  const future = scaledObject({ spec: { warmUp: 3 }, metadata: { topics: 'a', sasl: 'scram_sha3' } });
  t.same(errorsOf(await judged(future, { kedaVersion: '2.21' })), [], 'the settings of a newer KEDA are not denied');
  t.same(errorsOf(await judged(future, { kedaVersion: '2.20' })), ['schema', 'trigger-invalid', 'unknown-key']);
});

await t.test('a wide partitionLimitation is never expanded', async (t) => {
  const evaluation = await judged(scaledObject({ metadata: { partitionLimitation: '0-2000000000' } }), { kafka: kafkaWith(4) });
  t.same(evaluation.subject.triggers[0].settings.partitionLimitation, [[0, 2_000_000_000]]);
  t.match(findingsOf(evaluation, 'partition-limitation'), [{ severity: 'warning', message: /4 of 4 count/ }]);
});
