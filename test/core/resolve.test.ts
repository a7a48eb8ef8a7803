import t from 'tap';
import { ObjectStore } from '../../core/object-store.ts';
import { evaluate } from '../../facts/evaluate.ts';
import { manifestInputs } from '../../facts/manifest-inputs.ts';
import { newAuthority } from '../lab/authority.ts';
import { errorsOf, findingsOf, judged, kafkaWith, scaledObject, severityOf, sourceOf, uncheckedReason } from './support.ts';

const workload = (container, spec) => ({
  kind: 'Deployment',
  metadata: { name: 'order-consumer' },
  spec: { ...spec, template: { spec: { containers: [container] } } },
});
const holder = (kind, name, data, namespace) => ({
  kind,
  metadata: { name, namespace },
  [kind === 'Secret' ? 'stringData' : 'data']: data,
});
const fromEnv = scaledObject({ metadata: { topic: null, topicFromEnv: 'APP_TOPIC' } });
const topicsOf = async (...neighbours) => {
  const [trigger] = (await judged([fromEnv, ...neighbours])).subject.triggers;
  return trigger.doubts.get('topics') ?? trigger.settings.topics.join();
};

await t.test('variables', async (t) => {
  const config = holder('ConfigMap', 'config', { TOPIC: 'imported', BASE: 'orders' });
  const envFrom = [{ prefix: 'APP_', configMapRef: { name: 'config' } }];
  const topic = (value) => ({ name: 'APP_TOPIC', value });
  t.equal(await topicsOf(workload({ envFrom }), config), 'imported');
  t.equal(await topicsOf(workload({ envFrom, env: [topic('$(APP_BASE).v1')] }), config), 'orders.v1', 'env wins, and expands');
  t.equal(
    await topicsOf(workload({ env: [topic('$(LATER)'), { name: 'LATER', value: 'x' }] })),
    '$(LATER)',
    'only earlier variables expand',
  );
  t.equal(await topicsOf(workload({ env: [{ name: 'A', value: 'x' }, topic('$$(A)-$(A)')] })), '$(A)-x');
  t.match(await topicsOf(workload({ envFrom })), /not among the files/, 'an unseen ConfigMap may hold it');
  t.match(await topicsOf(workload({ env: [topic('${TOPIC}')] })), /awaits substitution/);
  t.match(await topicsOf(workload({ env: [{ name: 'APP_TOPIC', valueFrom: { fieldRef: {} } }] })), /not set/, 'KEDA skips a fieldRef');

  const doubling = Array.from({ length: 60 }, (_, n) => ({ name: `V${n + 1}`, value: `$(V${n})$(V${n})` }));
  t.match(await topicsOf(workload({ env: [...doubling, topic('$(V60)')] })), /more than 500 lookups/);

  const noServers = await judged([
    scaledObject({ metadata: { bootstrapServers: null, bootstrapServersFromEnv: 'BROKERS' } }),
    workload({}),
  ]);
  t.match(findingsOf(noServers, 'trigger-invalid'), [{ severity: 'error', curableBySibling: true }]);
  t.equal(severityOf(noServers, 'reference-missing'), 'warning');
});

await t.test('credentials', async (t) => {
  const refs = (...keys) => keys.map((key) => ({ parameter: key, name: 'kafka', key }));
  const authentication = (spec, kind = 'TriggerAuthentication') => ({ kind, metadata: { name: 'kafka' }, spec });
  const secured = (metadata, kind) => scaledObject({ metadata, trigger: { authenticationRef: { name: 'kafka', kind } } });
  const scram = { sasl: 'scram_sha512' };
  const credentials = (evaluation) => evaluation.subject.triggers[0].request.credentials;

  const encoded = {
    kind: 'Secret',
    metadata: { name: 'kafka', namespace: 'keda' },
    data: { username: btoa('svc\n'), password: btoa('pw') },
  };
  const kind = 'ClusterTriggerAuthentication';
  const clusterWide = await judged([
    secured(scram, kind),
    authentication({ secretTargetRef: refs('username', 'password') }, kind),
    encoded,
  ]);
  t.match(
    credentials(clusterWide).value.sasl,
    { mechanism: 'scram_sha512', username: /^svc$/, password: /^pw$/ },
    "read from KEDA's namespace",
  );

  const vault = await judged([
    secured(scram),
    authentication({ hashiCorpVault: { secrets: [{ parameter: 'username' }, { parameter: 'password' }] } }),
  ]);
  t.same(errorsOf(vault), []);
  t.match(uncheckedReason(vault, 'trigger-invalid'), /hashiCorpVault/);
  t.same(errorsOf(await judged([secured(scram), authentication({ hashiCorpVault: { secrets: [{ parameter: 'username' }] } })])), [
    'trigger-invalid',
  ]);

  const sops = holder('Secret', 'kafka', { sasl: 'ENC[AES256_GCM,data:abc]' });
  t.same(errorsOf(await judged([secured({}), authentication({ secretTargetRef: refs('sasl') }), sops])), [], 'a ciphertext is unknown');

  const msk = { sasl: 'oauthbearer', saslTokenProvider: 'aws_msk_iam', tls: 'enable', awsRegion: 'eu-west-1' };
  const podIdentity = await judged([secured(msk), authentication({ podIdentity: { provider: 'aws' } })]);
  t.same(errorsOf(podIdentity), []);
  t.match(credentials(podIdentity), { state: 'unknown', reason: /only KEDA holds/ }, 'our identity never stands in');

  const kerberos = { username: 'a', password: 'b', realm: 'c', kerberosConfig: 'd' };
  const gssapi = await judged([
    secured({ sasl: 'gssapi' }),
    authentication({ secretTargetRef: refs(...Object.keys(kerberos)) }),
    holder('Secret', 'kafka', kerberos),
  ]);
  t.match(credentials(gssapi), { state: 'unknown', reason: /Kerberos/ });

  const { cert } = await (await newAuthority()).client('orders');
  const withCa = [secured({ tls: 'enable' }), authentication({ secretTargetRef: refs('ca') }), holder('Secret', 'kafka', { ca: cert })];
  t.equal(severityOf(await judged(withCa), 'auth-settings'), undefined);
  t.capture(Date, 'now', () => Date.UTC(2200, 0));
  t.match(findingsOf(await judged(withCa), 'auth-settings'), [{ message: /certificate in ca expired on \d{4}-/ }]);
});

await t.test('in a tree, the nearest definition counts', async (t) => {
  const at = (file, object) => ({ object: { apiVersion: 'v1', ...object }, source: { file } });
  const pinned = (value) => workload({ env: [{ name: 'APP_TOPIC', value }] });
  const manifests = [
    at('dev/app.yaml', pinned('dev')),
    at('prod/app.yaml', pinned('prod')),
    ...['dev', 'prod', 'other'].map((folder) => at(`${folder}/so.yaml`, fromEnv)),
  ];
  const evaluations = await evaluate(manifestInputs(manifests, 'orders'), { policy: {} });
  t.same(
    evaluations.map(({ subject }) => subject.triggers[0].doubts.get('topics') ?? subject.triggers[0].settings.topics[0]),
    ['dev', 'prod', 'Several files define it differently.'],
  );
  t.same(
    evaluations.flatMap((evaluation) => findingsOf(evaluation, 'target-conflict')),
    [],
    'one object in several places is no conflict',
  );
});

await t.test('a cluster is read in rounds, and only for what is needed', async (t) => {
  const secretRef = { name: 'APP_TOPIC', valueFrom: { secretKeyRef: { name: 'names', key: 'topic' } } };
  const stored = [
    workload({ env: [secretRef], envFrom: [{ secretRef: { name: 'unrelated' } }] }),
    holder('Secret', 'names', { topic: 'orders.v1' }),
  ];
  const rounds = [];
  const neighbours = Object.assign(new ObjectStore('Not read.'), {
    async load(references) {
      rounds.push(references.map(({ kind, name }) => `${kind} ${name ?? '*'}`));
      for (const object of stored)
        if (references.some(({ name }) => name === object.metadata.name))
          this.put({ ...object, metadata: { ...object.metadata, namespace: 'orders' } });
    },
  });
  const [{ subject }] = await evaluate([{ object: fromEnv, origin: 'cluster' }], {
    policy: {},
    neighbours,
    kafka: sourceOf(kafkaWith(24)),
  });
  t.same(rounds, [['KafkaTopic *', 'ScaledObject *', 'Deployment order-consumer'], ['Secret names']]);
  t.equal(subject.allPartitions.value, 24);
});

await t.test('KafkaTopics', async (t) => {
  const declared = (cluster) => ({
    kind: 'KafkaTopic',
    metadata: { name: 'x', namespace: 'kafka', labels: { 'strimzi.io/cluster': cluster } },
    spec: { topicName: 'orders.v1', partitions: 3 },
  });
  const object = scaledObject({ spec: { minReplicaCount: 4 }, metadata: { bootstrapServers: 'main-kafka-bootstrap.kafka:9092' } });
  t.same(errorsOf(await judged([object, declared('main')], { kafka: null })), ['min-over-partitions']);
  t.same(errorsOf(await judged([object, declared('other')], { kafka: null })), [], 'labelled for another Kafka');
  t.same(errorsOf(await judged([object, declared('main')], { policy: { clusters: [] } })), [], 'an unread Kafka may hold more partitions');
});

await t.test('the workload', async (t) => {
  const idle = scaledObject({ spec: { maxReplicaCount: 26 }, metadata: { allowIdleConsumers: 'true' } });
  const surging = async (strategy) => severityOf(await judged([idle, workload({}, { strategy })]), 'idle-consumers');
  t.same(
    await Promise.all([{}, { rollingUpdate: { maxSurge: '5%' } }, { rollingUpdate: { maxSurge: 1 } }, { type: 'Recreate' }].map(surging)),
    [undefined, undefined, 'error', 'error'],
  );

  const ready = (minutes) => ({
    ...workload({}),
    status: {
      readyReplicas: 2,
      conditions: [{ type: 'Available', status: 'True', lastTransitionTime: new Date(Date.now() - minutes * 60_000).toISOString() }],
    },
  });
  const unheardOf = scaledObject({ metadata: { consumerGroup: 'typo' } });
  t.equal(severityOf(await judged([unheardOf, ready(1)]), 'group-mismatch'), undefined);
  t.equal(severityOf(await judged([unheardOf, ready(10)]), 'group-mismatch'), 'warning');

  const kafka = kafkaWith(24);
  kafka.groups.orders.members = 6;
  t.match(findingsOf(await judged([scaledObject(), ready(10)], { kafka }), 'assignor-ceiling'), [
    { message: /^Only 8 of 24 .* 3 members/ },
  ]);
});

await t.test('the HPA', async (t) => {
  const stored = { ...scaledObject(), status: { hpaName: 'hpa', conditions: [{ type: 'Ready', status: 'True' }] } };
  const hpa = (reason) => ({
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'hpa' },
    status: { conditions: [{ type: 'ScalingActive', status: 'False', reason }] },
  });
  const health = async (reason, world) =>
    severityOf(await judged([stored, hpa(reason)], { origin: 'cluster', ...world }), 'keda-unhealthy');
  t.equal(await health('FailedGetExternalMetric'), 'error');
  t.equal(await health('ScalingDisabled'), undefined, 'asleep');
  t.equal(await health('FailedGetExternalMetric', { metricsApiDown: true }), undefined, "the cluster's fault is not each object's");
});
