import t from 'tap';
import { snapshotSource } from '../../core/snapshot.ts';
import { broker, judged, kafkaWith, patched, scaledObject, slo } from './support.ts';

const found = async (rule, objects, world = {}) => (await judged(objects, world)).findings.find((finding) => finding.rule === rule);

t.test('triggers that share a server count their topic once', async (t) => {
  const [trigger] = scaledObject().spec.triggers;
  const on = (bootstrapServers) => ({ ...trigger, metadata: { ...trigger.metadata, bootstrapServers } });
  const object = (second) => ({
    ...scaledObject(),
    spec: { ...scaledObject().spec, minReplicaCount: 6, triggers: [on(broker), on(second)] },
  });
  const kafka = snapshotSource({
    clusters: [broker, 'other.kafka:9092'].map((server) => ({ bootstrapServers: [server], ...kafkaWith(4) })),
  });
  t.match(await found('min-over-partitions', object(`${broker},more.kafka:9092`), { kafka }), { message: 'on 4 partitions' });
  t.equal(await found('min-over-partitions', object('other.kafka:9092'), { kafka }), undefined);
});

t.test('a snapshot may list a cluster twice', async (t) => {
  const entries = [
    { bootstrapServers: [broker], topics: { other: { partitions: 1 } } },
    { bootstrapServers: [broker.replace(':', '.svc:')], ...kafkaWith(24) },
  ];
  t.equal(await found('topic-missing', scaledObject(), { kafka: snapshotSource({ clusters: entries }) }), undefined);
  t.ok(await found('topic-missing', scaledObject(), { kafka: snapshotSource({ clusters: entries.slice(0, 1) }) }));
});

t.test('a maxSurge that awaits substitution is unknown', async (t) => {
  const object = scaledObject({ spec: { maxReplicaCount: 60 }, metadata: { allowIdleConsumers: 'true' } });
  const workload = {
    kind: 'Deployment',
    metadata: object.spec.scaleTargetRef,
    spec: { strategy: { rollingUpdate: { maxSurge: '${SURGE}' } } },
  };
  const { findings, unchecked } = await judged([object, workload]);
  t.notOk(findings.some(({ rule }) => rule === 'idle-consumers'));
  t.match(unchecked.find(({ rules }) => rules.includes('idle-consumers')).reason, 'maxSurge');
});

t.test('a cooldown of exactly ten cold starts is no error', async (t) => {
  for (let tenths = 61; tenths < 300; tenths++) {
    const object = scaledObject({ spec: { minReplicaCount: 0, cooldownPeriod: tenths }, annotations: { 'cold-start': `${tenths}00ms` } });
    if ((await found('scale-to-zero-cooldown', object)).severity !== 'warning') t.fail(`at ${tenths}`);
  }
  const under = scaledObject({ spec: { minReplicaCount: 0, cooldownPeriod: 60 }, annotations: { 'cold-start': '6100ms' } });
  t.match(await found('scale-to-zero-cooldown', under), { severity: 'error', message: 'the minimum is 61s' });
});

t.test("a ScaledJob's minimum counts as KEDA clamps it", async (t) => {
  const job = (maxReplicaCount) => patched({ kind: 'ScaledJob', spec: { minReplicaCount: 10, maxReplicaCount } });
  t.equal(await found('min-over-partitions', job(3), { kafka: kafkaWith(4) }), undefined);
  t.match(await found('min-over-partitions', job(5), { kafka: kafkaWith(4) }), { message: '1 replica would' });
});

t.test('findings that were missed or misworded', async (t) => {
  t.match(await found('topic-name', scaledObject({ trigger: { type: 'apache-kafka' }, metadata: { topic: ',' } })), { severity: 'error' });
  t.match(await found('unknown-key', scaledObject({ metadata: { scalingStrategy: 'eager' } })), { severity: 'error' });
  t.match(await found('unknown-key', scaledObject({ metadata: { ssl: 'true' } })), { fix: 'tls: enable' });
  const even = { allowIdleConsumers: 'true', ensureEvenDistributionOfPartitions: 'true' };
  t.match(await found('tolerance-stall', scaledObject({ metadata: even })), { fix: /^Remove ensureEvenDistributionOfPartitions/ });
  const policy = { rules: { 'lag-threshold-slo': { errorAbove: 0.7 } } };
  t.match(await found('lag-threshold-slo', scaledObject({ annotations: slo }), { policy }), { fix: 'to "262"' });
});
