import fc from 'fast-check';
import t from 'tap';
import { known } from '../../core/fact.ts';
import { GroupObserver } from '../../core/observe/group-observer.ts';
import { GroupSampler, paceFor } from '../../core/observe/sampler.ts';
import { TopicHistory } from '../../core/observe/topic-history.ts';
import { AlertBook } from '../../monitor/act/alerts.ts';
import { watchlistFor } from '../../monitor/observe/watchlist.ts';
import { lagRow, renderLag } from '../../report/lag.ts';
import { findingsOf, judged, scaledObject, severityOf, uncheckedReason } from '../core/support.ts';

const pace = { intervalMs: 10_000, window: 10 };

/** One partition, second by second. `end` and `commit` are functions of the second; a commit of undefined is none. Gives a report every 10. */
function watch(seconds, { end, commit, members = () => 1, held = () => false, blind = () => false, polled = false }) {
  const [observer, history, reports] = [new GroupObserver('g', pace), new TopicHistory(pace), []];
  for (let second = 0, stored = 0; second <= seconds; second++) {
    const [now, offset] = [second * 1000, commit(second)];
    stored = offset ?? stored;
    if (offset !== undefined && second > 0 && !polled) observer.window('t', 0).commit(offset, now, second);
    if (second % 10 !== 0) continue;
    if (!blind(second)) observer.polled({ members: members(second), offsets: new Map([['t', [stored]]]) }, now);
    observer.close(now);
    if (!blind(second)) history.add(now, [end(second)]);
    reports.push(
      observer.report({
        now,
        source: blind(second) ? 'none' : polled ? 'poll' : 'stream',
        heldAtZero: held(second),
        history: () => history,
      }),
    );
  }
  return reports;
}

const every = (period, offset) => (second) => (second % period === 0 ? offset(second) : undefined);
const until = (last, offset) => (second) => (second <= last ? offset(second) : undefined);
const story = (reports) =>
  reports
    .map(({ status }) => status)
    .filter((status, index, all) => status !== all[index - 1])
    .join(' ');
const steady = (second) => 1000 + second * 100;
const burst = (second) => (second < 1000 ? 10 : 500);

const scenarios = {
  'keeps up, though it never shows a lag of 0': [{ end: steady, commit: every(5, (second) => steady(second) - 50) }, 'UNKNOWN OK'],
  'commits once a minute': [{ end: steady, commit: every(60, (second) => steady(second) - 50) }, 'UNKNOWN OK'],
  'works off a backlog': [{ end: (second) => 1e6 + steady(second), commit: every(5, (second) => second * 150) }, 'UNKNOWN OK'],
  'falls behind': [{ end: (second) => 5000 + steady(second), commit: every(5, (second) => second * 50) }, 'UNKNOWN WARN'],
  'commits the same offset': [{ end: steady, commit: every(5, (second) => steady(Math.min(second, 300))) }, 'OK STALL'],
  'stops committing': [{ end: steady, commit: until(300, every(5, steady)) }, 'OK STOP'],
  'had stopped before we came': [{ end: () => 50, commit: until(0, () => 5), members: () => 0 }, 'UNKNOWN STOP'],
  'is rewound, and recovers': [
    { end: () => 900, commit: every(5, (second) => (second < 300 ? 900 : Math.min(900, (second - 300) * 20))) },
    'OK REWIND OK',
  ],
  'is silent with nothing to do, and then takes a message in its stride': [
    { end: burst, commit: (second) => ({ 0: 10, 1030: 500 })[second] },
    'OK',
  ],
  'leaves a transaction marker': [{ end: () => 11, commit: until(0, () => 10) }, 'OK'],
  'sleeps on some lag, wakes and starts within a window': [
    {
      end: () => 50,
      commit: (second) => ({ 0: 45, 1060: 50 })[second],
      held: (second) => second < 1000,
      members: (second) => Number(second > 1040),
    },
    'ASLEEP UNKNOWN OK',
  ],
  'is woken, and no pod comes': [
    { end: burst, commit: until(0, () => 10), held: (second) => second <= 1000, members: () => 0 },
    'ASLEEP UNKNOWN STOP',
  ],
  'cannot commit while Kafka is down': [
    {
      end: () => 1e6,
      commit: every(5, (second) => (second > 300 && second < 930 ? undefined : second)),
      blind: (second) => second > 300 && second < 900,
    },
    'UNKNOWN OK UNKNOWN OK',
  ],
  'is polled and has members, but does not move': [{ end: steady, commit: until(300, steady), polled: true }, 'OK STALL'],
};

await t.test('statuses', async (t) => {
  for (const [title, [scenario, expected]] of Object.entries(scenarios)) t.equal(story(watch(1300, scenario)), expected, title);
});

/** As `--observe` does it, for a group with a member. `end` and `committed` are functions of the time in seconds. */
function sampled(seconds, end, committed) {
  const sampling = paceFor(seconds);
  const sampler = new GroupSampler('g', sampling);
  let report;
  for (let now = 0; now <= seconds * 1000; now += sampling.intervalMs) {
    const topics = new Map([['t', known({ partitions: 1, endOffsets: [end(now / 1000)] })]]);
    report = sampler.sample({ topics, group: known({ members: 1, offsets: new Map([['t', [committed(now / 1000)]]]) }) }, now, false);
  }
  return report.status;
}

await t.test('statuses from sampling', async (t) => {
  const inBursts = (second) => 5000 + 10 * Math.floor(second / 2);
  const halfAsFast = (second) => 3 * Math.floor(second / 1.2);
  for (const seconds of [20, 60]) t.equal(sampled(seconds, inBursts, halfAsFast), 'WARN', `falls behind unevenly, in ${seconds}s`);
  const every30s = (phase) => (second) => steady(30 * Math.floor((second + phase) / 30) - phase + 30);
  for (const seconds of [20, 25, 40, 60]) {
    const statuses = Array.from({ length: 30 }, (_, phase) => sampled(seconds, (second) => steady(second + 30), every30s(phase)));
    t.notMatch(statuses.join(), /STALL|STOP|WARN/, `commits every 30s, in ${seconds}s`);
  }
  t.same(
    [20, 40].map((seconds) => sampled(seconds, steady, () => 5)),
    ['UNKNOWN', 'STALL'],
    'does not move',
  );
});

await t.test('a group that keeps up is never blamed, and its rates and commit interval are measured', async (t) => {
  const property = fc.property(fc.integer({ min: 1, max: 5000 }), fc.integer({ min: 1, max: 80 }), (rate, period) => {
    const reports = watch(1000, { end: (second) => second * rate, commit: every(period, (second) => second * rate) });
    const [{ produceRate, consumeRate, commitIntervalSeconds }] = reports.at(-1).topics;
    const measured = produceRate === rate && Math.abs(consumeRate / rate - 1) < 0.11 && (rate < 2 || commitIntervalSeconds === period);
    return measured && reports.every(({ status, saturated }) => status === 'OK' && !saturated);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 6, numRuns: 100 }));
  const sporadic = (second) => 5 * Math.floor(second / 120);
  t.equal(
    watch(1000, { end: sporadic, commit: every(120, sporadic) }).at(-1).topics[0].commitIntervalSeconds,
    undefined,
    'a wait for messages is no commit interval',
  );
  t.equal(
    watch(300, { end: steady, commit: every(2, steady), polled: true }).at(-1).topics[0].commitIntervalSeconds,
    undefined,
    'nor is our own polling',
  );
});

await t.test('lag in seconds', async (t) => {
  const last = (seconds, scenario) => watch(seconds, scenario).at(-1).topics[0].partitions[0];
  t.equal(Math.round(last(600, { end: steady, commit: every(5, (second) => steady(Math.max(0, second - 45))) }).lagSeconds), 45);
  t.equal(
    Math.round(last(7200, { end: steady, commit: every(5, (second) => steady(second / 2)) }).lagSeconds),
    3600,
    'far beyond the window',
  );
  t.equal(Math.round(last(7200, { end: burst, commit: until(0, () => 10) }).lagSeconds), 6210, 'after one burst');
  t.match(
    last(60, { end: () => 50, commit: until(0, () => 5) }),
    { lagSeconds: 60, olderThanHistory: true },
    'at least as long as we have watched',
  );
  t.ok(
    last(1000, { end: (second) => (second < 1000 ? 11 : 14), commit: until(0, () => 10) }).lagSeconds <= 10,
    "a marker's age is not that of the message after it",
  );
});

await t.test('quiet gaps', async (t) => {
  const { quiet } = watch(1900, { end: (second) => Math.floor(second / 600), commit: until(0, () => 0) }).at(-1).topics[0];
  t.same(quiet, {
    since: 0,
    until: 1_900_000,
    lastMessageAt: 1_800_000,
    gaps: [
      [0, 590_000],
      [600_000, 1_190_000],
      [1_200_000, 1_790_000],
    ],
  });
  const history = new TopicHistory(pace);
  for (const [index, end] of [100, 200, 5, 15].entries()) history.add(index * 10_000, [end]);
  t.equal(history.produceRate(0), 1, 'a topic that is made anew starts a new history');
});

await t.test('alerts', async (t) => {
  const alertsOf = (reports, watch = {}, inherited = []) => {
    const sent = [];
    const book = new AlertBook({ afterMs: 60_000, notify: (alert) => sent.push(alert) });
    book.replace('g', inherited);
    const watchlist = watchlistFor('c', [{ group: 'g', topics: [], heldAtZero: false, wakesAbove: 0, ...watch }], false);
    for (const report of reports) void book.act({ cluster: 'c', now: report.time, reports: new Map([['g', report]]), watchlist });
    return Object.assign(
      sent.map(({ name, endsAt }) => `${endsAt ? '-' : '+'}${name}`),
      { sent },
    );
  };
  const outage = {
    end: steady,
    commit: every(5, (second) => steady(second < 1000 ? Math.min(second, 100) : second)),
    blind: (second) => second > 500 && second < 700,
  };
  const both = alertsOf(watch(1300, outage), { maxLagAgeMs: 30_000 });
  t.same(
    [...both],
    ['+KafkaLagTooOld', '+KafkaPartitionStuck', '-KafkaPartitionStuck', '-KafkaLagTooOld'],
    'once each, through a time of not knowing',
  );
  t.same([...alertsOf(watch(1300, outage), { topics: ['other'] })], [], 'not for a topic that the object does not scale on');
  t.same(
    [...alertsOf(watch(900, { end: steady, commit: every(50, steady) }), { maxLagAgeMs: 30_000 })],
    [],
    'not for a fault that keeps passing',
  );
  const old = watch(200, { end: () => 1e6, commit: every(5, (second) => second) });
  t.same([...alertsOf(old, { maxLagAgeMs: 600_000 }, both.sent.slice(0, 1))], [], 'lag of unknown age does not resolve an inherited alert');
  const asleep = watch(600, { end: () => 50, commit: until(0, () => 45), held: () => true, members: () => 0 });
  t.same([...alertsOf(asleep, { maxLagAgeMs: 30_000, wakesAbove: 5 })], [], 'not for lag that is meant to wait');
  t.same(
    [...alertsOf(asleep, { maxLagAgeMs: 30_000, wakesAbove: 4 })],
    ['+KafkaLagTooOld'],
    'but for lag that should have woken the group',
  );
});

await t.test('trend and time to drain', async (t) => {
  const row = (title) => ((report) => lagRow('c', report, report.topics[0]))(watch(600, scenarios[title][0]).at(-1));
  t.match(row('works off a backlog'), { trend: 'falling', drainSeconds: 19_420 });
  t.match(row('falls behind'), { trend: 'rising', drainSeconds: undefined });
  t.match(row('keeps up, though it never shows a lag of 0'), { trend: 'steady', drainSeconds: 0 });
  t.match(
    renderLag([{ ...row('works off a backlog'), group: 'a\x1b[2J\nb' }], false),
    /\na\\u001b\[2J\\nb +t +1 +971000 +100\/s +150\/s +falling +OK +5h\n$/,
  );
});

await t.test('the measured rules say when they cannot tell', async (t) => {
  const sleeps = scaledObject({ spec: { minReplicaCount: 0 } });
  const declared = scaledObject({ annotations: { 'processing-time': '80ms' } });
  for (const [rule, object, measured, reason] of [
    ...['consumer-stuck', 'commit-noise', 'slo-measured', 'wake-flapping'].map((rule) => [rule, sleeps, undefined, 'measured']),
    ['consumer-stuck', sleeps, { members: 0, flagged: { STOP: [0] } }, 'asleep'],
    ['consumer-stuck', declared, { flagged: { UNKNOWN: [0] } }, 'long enough'],
    ['slo-measured', declared, { produceRate: 1, consumeRate: 1 }, 'backlog'],
    ['commit-noise', sleeps, { produceRate: 500, commitIntervalSeconds: 5 }, 'processing-time'],
    ['commit-noise', sleeps, { produceRate: 5000, consumeRate: 5000, polledEverySeconds: 10 }, 'more often'],
    ['wake-flapping', sleeps, { hours: 0.5, quietGaps: [400, 400] }, 'an hour'],
  ]) {
    const evaluation = await judged(object, { measured });
    t.equal(severityOf(evaluation, rule), undefined);
    t.match(uncheckedReason(evaluation, rule), reason, `${rule}: ${reason}`);
  }
  const severity = async (rule, object, measured) => severityOf(await judged(object, { measured }), rule);
  t.equal(await severity('wake-flapping', sleeps, { hours: 0.5, quietGaps: [400, 400, 400] }), 'warning', 'three wakes need no full hour');
  t.equal(await severity('wake-flapping', sleeps, { hours: 2, quietGaps: [400, 400, 400, 400] }), undefined, 'two an hour are allowed');
  t.equal(
    await severity('consumer-stuck', scaledObject({ metadata: { partitionLimitation: '0-2' } }), { flagged: { STALL: [3] } }),
    undefined,
  );
  t.equal(
    await severity('slo-measured', declared, { produceRate: 100, consumeRate: 100 }),
    'warning',
    'much faster than declared needs no backlog',
  );
  const noisy = await judged(sleeps, { measured: { members: 2, produceRate: 500, consumeRate: 500, commitIntervalSeconds: 5 } });
  t.match(
    findingsOf(noisy, 'commit-noise'),
    [{ message: '9 replicas where 2 would do', fix: 'Commit every 1.2s' }],
    'those that keep up bound the need',
  );
});
