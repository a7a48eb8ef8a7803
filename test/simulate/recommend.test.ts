import t from 'tap';
import { guideObject, subjectOf } from '../../bench/guide-object.ts';
import { generateTraffic } from '../../bench/traffic-shapes.ts';
import { annotationPath } from '../../core/annotations.ts';
import { judge } from '../../core/judge.ts';
import { scalingSpecOf } from '../../core/keda/scaling-spec.ts';
import { setTo } from '../../core/rule.ts';
import { recommend } from '../../core/simulate/recommend.ts';
import { simulate } from '../../core/simulate/simulation.ts';
import { evenlySampled, sliceTraffic } from '../../core/simulate/traffic.ts';
import { worldOf } from '../../core/simulate/world.ts';
import { applyEdits } from '../../plugin/edit/object.ts';

const hours = (shape, from, to) => sliceTraffic(generateTraffic(shape, 11), from * 3600, to * 3600);
const batches = hours('hourly-batches', 0, 1);

async function recommended(object, traffic, { policy = {}, ...flags } = {}) {
  const subject = await subjectOf(object, flags.partitions);
  const worldFor = (other) => worldOf(subject, [other], flags).world;
  const found = recommend(subject, worldFor(traffic), { policy, margin: 0.1, applyEdits });
  const edited = await subjectOf(applyEdits(object, found.edits), flags.partitions);
  return {
    ...found,
    spec: edited.object.spec,
    object: edited.object,
    findings: judge(edited, policy)
      .findings.filter(({ severity }) => severity !== 'info')
      .map(({ rule }) => rule),
    before: (other = traffic) => simulate(scalingSpecOf(subject), worldFor(other)),
    after: (other = traffic) => simulate(scalingSpecOf(edited), worldFor(other)),
  };
}

t.test('flags that contradict the annotations replace them', async (t) => {
  const annotated = (values) =>
    applyEdits(
      guideObject(),
      Object.entries(values).flatMap(([name, text]) => setTo(annotationPath(`keda-kafka/${name}`), text)),
    );
  const truth = await recommended(annotated({ 'processing-time': '80ms', 'drain-time': '30s', concurrency: '2' }), batches);
  const flags = { processingTime: 0.08, drainTime: 30, concurrency: 2 };
  const flagged = await recommended(annotated({ 'processing-time': '10ms', 'drain-time': '5m' }), batches, flags);
  t.same(flagged.object, truth.object);
  t.same(flagged.findings, []);
  t.match(flagged.changes, [{ from: '10ms', to: '80ms', reason: '--processing-time' }, { to: '30s' }, { from: undefined, to: '2' }]);
  t.notMatch(JSON.stringify(truth.edits), 'annotations');
});

t.test('fitted on one stretch, it beats hand tuning on another', async (t) => {
  const totals = { before: [0, 0, 0], after: [0, 0, 0] };
  for (const [shape, from, to] of [
    ['hourly-batches', 0, 3],
    ['steady-with-spikes', 0, 6],
  ]) {
    const found = await recommended(guideObject(), hours(shape, from, to));
    t.same(found.findings, [], shape);
    t.match(found, { shortfall: undefined, otherDays: { tried: 5, held: 5 } });
    for (const { reason } of found.changes) t.match(reason, /\. (Undoing it|It) .*\.$/);
    for (const [when, total] of Object.entries(totals)) {
      const { alarms, replicaHours, rebalances } = found[when](hours(shape, 24 + from, 24 + to));
      [alarms, replicaHours, rebalances].forEach((figure, index) => (total[index] += figure));
    }
  }
  const { before, after } = totals;
  t.ok(before[0] >= 10 && after[0] <= before[0] / 10 && after[1] <= before[1] && after[2] <= before[2], JSON.stringify(totals));
});

t.test('it is repeatable', async (t) => {
  t.same((await recommended(guideObject(), batches)).changes, (await recommended(guideObject(), batches)).changes);
});

t.test('it mends what the rules refuse, and assumes the bad phase', async (t) => {
  const broken = guideObject(
    { idleReplicaCount: 1, maxReplicaCount: 50, cooldownPeriod: 30 },
    { lagThreshold: '2000', excludePersistentLag: 'true' },
  );
  const found = await recommended(broken, batches, { hpaPhase: 7, policy: { rules: { 'persistent-lag-blind': 'off' } } });
  t.same(found.findings, []);
  t.match(found.spec.triggers[0], { useCachedMetrics: true, metadata: { excludePersistentLag: 'true' } });
  t.equal(found.after().alarms, 0);
});

t.test('it keeps to the policy, the annotations and the Kubernetes at hand', async (t) => {
  const sporadic = guideObject({ minReplicaCount: 0 });
  sporadic.metadata.annotations['keda-kafka/traffic'] = 'sporadic';
  const policy = { rules: { 'lag-threshold-slo': { warnBelow: 0.7 }, 'scale-down-window': { minimum: '5m' } } };
  const found = await recommended(sporadic, hours('sporadic-nights', 0, 2), { policy, hpaTolerance: false, partitions: 7 });
  t.same(found.findings, []);
  t.ok(found.scaling.triggers[0].target >= 263 && found.scaling.behavior.down.windowSeconds >= 300);
  t.ok(!found.scaling.sleeps || found.scaling.cooldownPeriod >= 900);
  t.notMatch(JSON.stringify(found.spec), /tolerance|ensureEven/);
});

t.test('settings that cannot be bettered stay', async (t) => {
  const found = await recommended(guideObject({}, { lagThreshold: '300' }), evenlySampled(Array(60).fill(4), 60));
  t.same(found.edits, []);
});

t.test('when nothing holds the SLO, it says what would', async (t) => {
  const traffic = evenlySampled(Array(60).fill(100), 60);
  const { shortfall, after, findings } = await recommended(guideObject(), traffic, { partitions: 4 });
  // 110 a second, with the margin, against 12.5 for each replica.
  t.same(shortfall, { partitions: 9, processingTimeSeconds: 0.036, concurrency: 3 });
  t.equal(after().alarms, 1);
  t.same(findings, []);
  t.equal((await recommended(guideObject(), traffic, { partitions: 9 })).shortfall, undefined);
});
