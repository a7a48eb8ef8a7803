import fc from 'fast-check';
import t from 'tap';
import { guideObject, subjectOf } from '../../bench/guide-object.ts';
import { generateTraffic } from '../../bench/traffic-shapes.ts';
import { decideReplicas } from '../../core/keda/hpa.ts';
import { scalingSpecOf } from '../../core/keda/scaling-spec.ts';
import { moveSpikes } from '../../core/simulate/other-days.ts';
import { simulate } from '../../core/simulate/simulation.ts';
import { simulateWithTimeline } from '../../core/simulate/timeline.ts';
import { evenlySampled, sliceTraffic } from '../../core/simulate/traffic.ts';
import { unmodelled } from '../../core/simulate/unmodelled.ts';
import { worldOf } from '../../core/simulate/world.ts';
import { replay, sameSteps } from '../../scripts/scaling-trace.ts';
import { judged, kafkaWith } from '../core/support.ts';
import { simulateByMessage } from './by-message.ts';

const behavior = (rules) => ({ advanced: { horizontalPodAutoscalerConfig: { behavior: rules } } });
const fixed = (replicas) => ({ minReplicaCount: replicas, maxReplicaCount: replicas });
const near = (t, found, wanted, within) => t.ok(Math.abs(found - wanted) <= within, `${found} is within ${within} of ${wanted}`);
/** Pairs of minutes and messages a second. */
const stretches = (...pairs) =>
  evenlySampled(
    pairs.flatMap(([minutes, rate]) => Array(minutes).fill(rate)),
    60,
  );

async function modelOf(object, traffic, flags = {}) {
  const subject = await subjectOf(object, flags.partitions);
  return [scalingSpecOf(subject), worldOf(subject, [traffic].flat(), flags).world];
}
const run = async (...args) => simulate(...(await modelOf(...args)));

t.test('one reading of the HPA', async (t) => {
  const decide = (step) => decideReplicas({ target: 100, metricType: 'AverageValue', min: 0, max: 30, ...step });
  t.same(decide({ metric: 701, current: 2 }), { proposed: 8, replicas: 8, by: 'metric' });
  t.same(decide({ metric: 2200, current: 20 }), { proposed: 20, replicas: 20, by: 'tolerance' });
  t.same(decide({ metric: 2201, current: 20 }).replicas, 23);
  t.same(decide({ metric: 300, current: 20, tolerance: { up: 0.1, down: 0.9 } }).by, 'tolerance');
  t.same(decide({ metric: 300, current: 4, metricType: 'Value' }).replicas, 12);
  t.same(decide({ metric: 0, current: 4 }), { proposed: 0, replicas: 1, by: 'min' });
  t.same(decide({ metric: 9000, current: 4 }), { proposed: 90, replicas: 30, by: 'max' });
  t.same(decide({ metric: 9000, current: 0 }).by, 'asleep');
});

t.test('KEDA and the HPA over time', async (t) => {
  const steps = async ({ spec, metadata, trigger, phase, kind = 'ScaledObject', ...given }) => {
    const object = { ...guideObject({ maxReplicaCount: 20, ...spec }, { lagThreshold: '50', ...metadata }, trigger), kind };
    const topic = { partitions: 20, laggingPartitions: 20, topicExists: true, committed: true, commitEverySeconds: 5 };
    const trace = {
      ...topic,
      object,
      seconds: 600,
      startReplicas: 1,
      lag: [
        [20, 1000],
        [130, 0],
      ],
      ...given,
    };
    const [, ...changes] = replay(trace, scalingSpecOf(await subjectOf(object)), phase);
    return changes.map(([second, replicas]) => `${Math.floor(second)}:${replicas}`).join(' ');
  };
  const standing = [[20, 1000]];
  const cases = {
    'doubles up, and comes down after five minutes': [{}, '30:4 45:8 60:16 75:20 420:1'],
    'any behavior starts with four more pods': [
      { spec: behavior({ scaleDown: { stabilizationWindowSeconds: 60 } }) },
      '30:5 45:10 60:20 180:1',
    ],
    'waits out a scale-up window': [
      { spec: behavior({ scaleUp: { stabilizationWindowSeconds: 60 } }), lag: standing },
      '75:5 90:10 105:20',
    ],
    'Min takes the smaller step, from the start of its period': [
      {
        spec: behavior({
          scaleDown: {
            stabilizationWindowSeconds: 0,
            selectPolicy: 'Min',
            policies: [
              { type: 'Pods', value: 6, periodSeconds: 90 },
              { type: 'Percent', value: 50, periodSeconds: 90 },
            ],
          },
        }),
        lag: [
          [20, 1000],
          [160, 0],
        ],
      },
      '30:5 45:10 60:20 165:14 255:8 345:4 435:2 525:1',
    ],
    'a step down counts from before the last step up': [
      { spec: behavior({ scaleDown: { stabilizationWindowSeconds: 0, policies: [{ type: 'Pods', value: 2, periodSeconds: 1800 }] } }) },
      '30:5 45:10 60:20 135:8',
    ],
    'Disabled never comes down': [{ spec: behavior({ scaleDown: { selectPolicy: 'Disabled' } }) }, '30:5 45:10 60:20'],
    'a tolerance holds replicas while some lag stays': [
      {
        spec: behavior({ scaleDown: { stabilizationWindowSeconds: 0, tolerance: '800m' } }),
        lag: [
          [20, 1000],
          [130, 250],
          [200, 150],
        ],
      },
      '30:5 45:10 60:20 210:3',
    ],
    'stalls within 10% of the cap': [
      {
        lag: [
          [20, 950],
          [130, 90_000],
        ],
      },
      '30:4 45:8 60:16 75:19',
    ],
    'wakes to the minimum, and sleeps after the cooldown': [
      {
        spec: { minReplicaCount: 4, idleReplicaCount: 0, cooldownPeriod: 120 },
        startReplicas: 0,
        lag: [
          [20, 5],
          [130, 0],
        ],
      },
      '30:4 240:0',
    ],
    'stays asleep at the activation threshold': [
      { spec: { minReplicaCount: 0 }, metadata: { activationLagThreshold: '1000' }, startReplicas: 0 },
      '',
    ],
    'never scales with bounds that KEDA refuses': [{ spec: { idleReplicaCount: 1 } }, ''],
    'excludePersistentLag blinds an HPA just after the poll': [{ metadata: { excludePersistentLag: 'true' }, lag: standing }, ''],
    'but not one in another phase': [
      { metadata: { excludePersistentLag: 'true' }, lag: standing, phase: { hpaAfterPoll: 7, drift: 0 } },
      '22:4 37:8 52:16 67:20',
    ],
    'nor one with cached metrics': [
      { metadata: { excludePersistentLag: 'true' }, trigger: { useCachedMetrics: true }, lag: standing },
      '30:4 45:8 60:16 75:20',
    ],
    'falls back once reads have failed often enough': [
      { spec: { fallback: { failureThreshold: 5, replicas: 7 } }, topicExists: false },
      '45:4 60:7',
    ],
    'holds still when reads fail with no fallback': [{ spec: { minReplicaCount: 0 }, startReplicas: 5, topicExists: false }, ''],
    'a ScaledJob starts its jobs at once': [
      { kind: 'ScaledJob', spec: { minReplicaCount: 0, maxReplicaCount: 15 }, startReplicas: 0 },
      '30:15',
    ],
  };
  for (const [name, [given, wanted]] of Object.entries(cases)) t.equal(await steps(given), wanted, name);
});

t.test('the comparison with a recording can fail', async (t) => {
  const recorded = [
    [0, 1],
    [60, 4],
    [200, 2],
  ];
  const same = (modelled) => sameSteps(modelled, recorded, 30, 600);
  t.ok(
    same([
      [0, 1],
      [80, 3],
      [80.5, 4],
      [200, 2],
    ]),
    'a count that lasted under a second',
  );
  t.notOk(
    same([
      [0, 1],
      [91, 4],
      [200, 2],
    ]),
    'late',
  );
  t.notOk(
    same([
      [0, 1],
      [60, 5],
      [200, 2],
    ]),
    'another count',
  );
  t.notOk(
    same([
      [0, 1],
      [60, 4],
    ]),
    'a change missing',
  );
  t.notOk(same([...recorded, [400, 1]]), 'a change too many');
});

t.test('the consumer group, against arithmetic', async (t) => {
  t.match(await run(guideObject(fixed(6)), stretches([120, 50])), { rebalances: 0, alarms: 0, maxDelaySeconds: 0 }, 'under capacity');
  near(t, (await run(guideObject(fixed(6)), stretches([120, 50]))).replicaHours, 12, 1e-6);

  // 15,000 messages take 1200 s at 12.5 a second, and the last of them came at 600 s.
  const overload = await run(guideObject(fixed(1)), stretches([10, 25], [20, 0]));
  near(t, overload.maxDelaySeconds, 600, 5);
  near(t, overload.lateSeconds, 1140, 6);
  t.equal((await run(guideObject(fixed(1)), stretches([10, 25], [20, 0]), { concurrency: 3 })).alarms, 0, 'concurrency');

  t.equal((await run(guideObject(fixed(23)), stretches([30, 200]))).alarms, 1, 'with 23 replicas one has two partitions');
  t.equal((await run(guideObject(fixed(24)), stretches([30, 200]))).alarms, 0);
  t.equal((await run(guideObject(fixed(24)), stretches([30, 200]), { skew: 2 })).alarms, 1, 'a hot partition');

  const twoBursts = (gap) => run(guideObject(fixed(1)), stretches([1, 30], [gap, 0], [1, 30], [5, 0]));
  t.same([(await twoBursts(5)).alarms, (await twoBursts(7)).alarms], [1, 2], 'alarms under five minutes apart are one');
});

t.test('waking costs a poll and a cold start, and a rebalance a pause', async (t) => {
  const sleeper = guideObject({ minReplicaCount: 0, pollingInterval: 30 });
  const woken = await run(sleeper, stretches([5, 0], [1, 2], [20, 0]), { coldStart: 20 });
  t.match(woken, { wakeUps: 1, rebalances: 2, alarms: 1 });
  near(t, woken.maxDelaySeconds, 50, 1);
  t.match(await run(sleeper, stretches([60, 0])), { replicaHours: 0, wakeUps: 0 });
  const trickle = await run(sleeper, stretches([1, 0], [600, 0.001]));
  t.match(trickle, { wakeUps: 36 }, 'a trickle comes as whole messages');
  t.ok(trickle.maxDelaySeconds <= 36);
  const shrinking = (rebalancePause) => run(guideObject({}, { lagThreshold: '9999' }), stretches([1, 20], [9, 5]), { rebalancePause });
  near(t, (await shrinking(12)).maxDelaySeconds, 12, 0.5);
  t.equal((await shrinking(0)).maxDelaySeconds, 0);
});

t.test('KEDA sees commits, not work done', async (t) => {
  const peak = async (commitInterval) =>
    (await run(guideObject({}, { lagThreshold: '50' }), stretches([30, 10]), { commitInterval })).peakReplicas;
  t.equal(await peak(1), 1);
  t.ok((await peak(60)) >= 8);
});

t.test('several triggers and partitionLimitation', async (t) => {
  const [first] = guideObject().spec.triggers;
  const two = guideObject({ triggers: [first, { ...first, metadata: { ...first.metadata, topic: 'refunds' } }] });
  const [quiet, busy] = [stretches([30, 0]), stretches([1, 0], [29, 60])];
  const alone = await run(guideObject(), busy);
  t.same(await run(two, [quiet, busy]), alone, 'the larger proposal wins');
  near(t, simulateWithTimeline(...(await modelOf(two, busy))).timeline.messagesPerSecond.at(-1), 60, 1e-9);
  t.equal((await run(guideObject({}, { partitionLimitation: '0-1' }), busy)).peakReplicas <= 3, true);
  const shared = (assignor) => run({ ...two, spec: { ...two.spec, ...fixed(4) } }, stretches([30, 40]), { partitions: 2, assignor });
  t.same([(await shared('range')).alarms, (await shared('even')).alarms], [1, 0], 'range leaves two of four replicas idle');
});

t.test('skew and the assignor come from Kafka', async (t) => {
  const kafka = kafkaWith(4);
  kafka.topics['orders.v1'].endOffsets = [7000, 1000, 1000, 1000];
  const { subject } = await judged(guideObject(), { kafka });
  const { world, assumptions } = worldOf(subject, [stretches([2, 1])], {});
  t.same([world.topics[0].shares, world.consumer.assignor], [[0.7, 0.1, 0.1, 0.1], 'even']);
  t.match(
    assumptions.find(({ name }) => name === 'skew'),
    { value: /2\.8 times/, source: 'Kafka' },
  );
  t.equal(worldOf(subject, [stretches([2, 1])], { kubernetesMinor: 34 }).world.hpaTolerance, false);
});

t.test('it agrees with a model of single messages', async (t) => {
  const traffic = sliceTraffic(generateTraffic('hourly-batches', 1), 0, 3 * 3600);
  for (const object of [
    guideObject(),
    guideObject({ minReplicaCount: 0 }, { lagThreshold: '200', ensureEvenDistributionOfPartitions: 'true' }),
  ]) {
    const [scaling, world] = await modelOf(object, traffic);
    const [ours, slow] = [simulate(scaling, world), simulateByMessage(scaling, world, scaling.min)];
    t.equal(ours.alarms, slow.alarms);
    for (const figure of ['replicaHours', 'rebalances', 'maxDelaySeconds']) near(t, ours[figure], slow[figure], 0.15 * slow[figure]);
  }
});

t.test('whatever the traffic, the figures are consistent', async (t) => {
  const rates = fc.array(fc.oneof(fc.constant(0), fc.double({ min: 0, max: 400, noNaN: true })), { minLength: 2, maxLength: 40 });
  const flags = fc.record({
    partitions: fc.integer({ min: 1, max: 30 }),
    coldStart: fc.nat(60),
    commitInterval: fc.constantFrom(0.1, 5, 7.3),
    hpaPhase: fc.nat(14),
  });
  const property = fc.asyncProperty(rates, fc.nat(5), flags, async (samples, min, given) => {
    const [scaling, world] = await modelOf(guideObject({ minReplicaCount: min }), evenlySampled(samples, 47), given);
    const { outcome, timeline } = simulateWithTimeline(scaling, world);
    const hours = (samples.length * 47) / 3600;
    const ideal = simulate({ ...scaling, min: given.partitions, max: given.partitions }, world);
    return (
      JSON.stringify(outcome) === JSON.stringify(simulate(scaling, world)) &&
      outcome.replicaHours >= min * hours - 1e-9 &&
      outcome.replicaHours <= 24 * hours + 1e-9 &&
      outcome.alarms > 0 === outcome.maxDelaySeconds > 30 &&
      outcome.maxDelaySeconds <= hours * 3600 + 1e-9 &&
      outcome.maxDelaySeconds >= ideal.maxDelaySeconds - 15 &&
      Math.max(...timeline.delaySeconds) === outcome.maxDelaySeconds
    );
  });
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 200 }));
});

t.test('spikes move, and the background stays', async (t) => {
  const { rates } = moveSpikes(stretches([40, 10], [2, 90], [78, 10]), 0.25);
  t.same([...rates], [...stretches([10, 10], [2, 90], [108, 10]).rates]);
});

t.test('what is not modelled is refused by name', async (t) => {
  const reasons = async (object) => unmodelled(await subjectOf(object)).join(' ');
  const [kafka] = guideObject().spec.triggers;
  const formula = (text) => guideObject({ advanced: { scalingModifiers: { formula: text, target: '100' } } }, {}, { name: 'k' });
  t.equal(await reasons(guideObject()), '');
  t.equal(await reasons(formula('k')), '');
  t.match(await reasons(formula('k * 2')), 'scalingModifiers');
  t.match(await reasons({ ...guideObject(), kind: 'ScaledJob' }), 'ScaledJob');
  t.match(await reasons(guideObject({ triggers: [kafka, { type: 'cpu', metadata: {} }] })), '"cpu" trigger');
  t.match(
    await reasons(guideObject({ triggers: [kafka, { ...kafka, metadata: { ...kafka.metadata, consumerGroup: 'b' } }] })),
    'another consumerGroup',
  );
  t.match(await reasons({ ...guideObject(), metadata: { annotations: { 'autoscaling.keda.sh/paused': 'true' } } }), 'paused');
  t.match(await reasons(guideObject({}, { lagThreshold: '${LAG}' })), 'lagThreshold');
  t.match(await reasons(guideObject({}, { lagThreshold: '0' })), 'KEDA refuses');
  t.match(await reasons(guideObject({ pollingInterval: 0 })), 'pollingInterval');
  t.match(await reasons(guideObject(behavior({ scaleUp: { policies: [{ type: 'Pods' }] } }))), 'HPA policy');
});
