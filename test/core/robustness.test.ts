import fc from 'fast-check';
import t from 'tap';
import { unknown } from '../../core/fact.ts';
import { unknownFacts } from '../../core/kafka.ts';
import { authenticationParameters, typedKafka } from '../../core/keda/parse/dialects.ts';
import { decide } from '../../core/policy/verdict.ts';
import { buildReport, reportObject } from '../../report/build.ts';
import { respond } from '../../webhook/admission/response.ts';
import { errorsOf, judged, kafkaWith, scaledObject, slo } from './support.ts';

const always = (t, name, ...property) => t.resolves(fc.assert(fc.asyncProperty(...property), { seed: 7, numRuns: 1500 }), name);
const origin = fc.constantFrom('file', 'cluster', 'admission');
const kedaVersion = fc.constantFrom(undefined, '2.18', '2.20', '2.30');

const everything = () => [
  {
    ...scaledObject({
      annotations: { ...slo, concurrency: '2', 'cold-start': '9s', traffic: 'sporadic', 'ignore.paused': 'planned' },
      spec: {
        minReplicaCount: 0,
        idleReplicaCount: 0,
        cooldownPeriod: 30,
        fallback: { failureThreshold: 3, replicas: 2 },
        advanced: { scalingModifiers: {} },
      },
      trigger: { name: 'orders', metricType: 'AverageValue', authenticationRef: { name: 'kafka' } },
      metadata: {
        topicFromEnv: 'TOPIC',
        partitionLimitation: '0-3',
        allowIdleConsumers: 'true',
        activationLagThreshold: '2',
        tls: 'enable',
      },
    }),
    status: { hpaName: 'hpa', conditions: [{ type: 'Ready', status: 'True' }] },
  },
  {
    kind: 'Deployment',
    metadata: { name: 'order-consumer' },
    spec: {
      strategy: { rollingUpdate: { maxSurge: '5%' } },
      template: { spec: { containers: [{ env: [{ name: 'TOPIC', value: 'orders.v1' }], envFrom: [{ secretRef: { name: 'kafka' } }] }] } },
    },
    status: { readyReplicas: 1, conditions: [] },
  },
  {
    kind: 'TriggerAuthentication',
    metadata: { name: 'kafka' },
    spec: { env: [{ parameter: 'username', name: 'USER' }], secretTargetRef: [{ parameter: 'ca', name: 'kafka', key: 'ca' }] },
  },
  { kind: 'Secret', metadata: { name: 'kafka' }, data: { ca: btoa('-----BEGIN CERTIFICATE-----\nbroken'), USER: btoa('svc') } },
  { kind: 'KafkaTopic', metadata: { name: 'orders.v1', labels: { 'strimzi.io/cluster': 'main' } }, spec: { partitions: 48 } },
];

function* pathsOf(value, path = []) {
  // The readers guarantee these three.
  if (path.length > 2 || ['spec', 'status', 'data'].includes(path[1])) yield path;
  if (typeof value === 'object') for (const key of Object.keys(value)) yield* pathsOf(value[key], [...path, key]);
}

const awkward = fc.constantFrom(
  '',
  ' ',
  '0',
  '-1',
  '__proto__',
  'constructor',
  '${X}',
  '$(TOPIC)',
  '9'.repeat(500),
  '1e309',
  1e308,
  -1,
  0,
  0.5,
  2 ** 31,
  null,
  [null],
  { state: 'known' },
);

await always(
  t,
  'no damage to any field makes the engine throw, or print a number that is none',
  fc.array(fc.tuple(fc.constantFrom(...pathsOf(everything())), fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 }))), {
    minLength: 1,
    maxLength: 4,
  }),
  fc.constantFrom('ScaledObject', 'ScaledJob'),
  origin,
  kedaVersion,
  async (damage, kind, origin, kedaVersion) => {
    const objects = structuredClone(everything());
    objects[0].kind = kind;
    for (const [path, value] of damage) {
      const parent = path.slice(0, -1).reduce((holder, key) => holder?.[key], objects);
      if (parent && typeof parent === 'object') parent[path.at(-1)] = structuredClone(value);
    }
    if (!objects[0].spec?.triggers?.some?.((trigger) => trigger?.type === 'kafka')) return true;
    const { findings } = await judged(objects, { origin, kedaVersion });
    return findings.every(({ message, fix }) => message && fix && !/NaN|Infinity|undefined|\[object/.test(message + fix));
  },
);

const marker = 'hush7';
const secretValue = fc.constantFrom(
  marker,
  `${marker}.*`,
  `a,${marker}`,
  ` ${marker} `,
  `${marker}:9092`,
  `ssl://${marker}:1`,
  `${marker}=`,
  'enable',
  'plaintext',
  'oauthbearer',
  'gssapi',
);
const variables = ['bootstrapServers', 'consumerGroup', 'topic', 'awsAccessKeyID', 'awsSecretAccessKey'];
const literals = fc.dictionary(
  fc.constantFrom(...typedKafka.keys).filter((key) => !key.endsWith('FromEnv')),
  fc.constantFrom('enable', 'true', 'other', 'scram_sha512'),
  { maxKeys: 2 },
);

await always(
  t,
  'no value from a Secret, and no misplaced password, reaches a report or an admission response',
  fc.dictionary(fc.constantFrom(...authenticationParameters), secretValue, { maxKeys: 6 }),
  fc.dictionary(fc.constantFrom(...variables), fc.tuple(secretValue, fc.boolean())),
  literals,
  fc.constantFrom('kafka', 'apache-kafka'),
  origin,
  kedaVersion,
  fc.boolean(),
  async (parameters, secrets, literal, type, origin, kedaVersion, kafkaDown) => {
    const metadata = { password: marker, ...literal };
    for (const [key, [, keepLiteral]] of Object.entries(secrets))
      Object.assign(metadata, { [`${key}FromEnv`]: `VIA_${key}` }, keepLiteral ? {} : { [key]: null });
    const env = Object.keys(secrets).map((key) => ({ name: `VIA_${key}`, value: `$(${key})` }));
    const status = { conditions: [{ type: 'Ready', status: 'False', message: `cannot parse ${marker}` }] };
    const objects = [
      { ...scaledObject({ metadata, trigger: { type, authenticationRef: { name: 'kafka' } } }), status },
      {
        kind: 'Deployment',
        metadata: { name: 'order-consumer' },
        spec: { template: { spec: { containers: [{ envFrom: [{ secretRef: { name: 'env' } }], env }] } } },
      },
      {
        kind: 'TriggerAuthentication',
        metadata: { name: 'kafka' },
        spec: { secretTargetRef: Object.keys(parameters).map((key) => ({ parameter: key, name: 'kafka', key })) },
      },
      { kind: 'Secret', metadata: { name: 'kafka' }, stringData: parameters },
      {
        kind: 'Secret',
        metadata: { name: 'env' },
        stringData: Object.fromEntries(Object.entries(secrets).map(([key, [value]]) => [key, value])),
      },
    ];
    const kafka = kafkaWith(4);
    kafka.topics[marker] = { partitions: 2, endOffsets: [9000, 0] };
    kafka.groups[marker] = { members: 1, offsets: { [marker]: [0, 0] } };
    const refused = (request) =>
      unknownFacts(
        request,
        unknown(`${request.bootstrapServers} refused.`, { stage: 'TCP', field: 'tls', remedy: `Start ${request.bootstrapServers}.` }),
      );
    const evaluation = await judged(objects, { origin, kedaVersion, kafka: kafkaDown ? refused : kafka });
    const response = respond('uid', decide(evaluation, { policy: {}, caller: { username: '', groups: [] } }), {});
    return !(JSON.stringify(buildReport({ objects: [reportObject(evaluation)] })) + response).includes(marker);
  },
);

await always(
  t,
  'a fact that is unknown never adds an error',
  fc.record({ minReplicaCount: fc.nat(40), maxReplicaCount: fc.integer({ min: 1, max: 60 }) }),
  fc.dictionary(
    fc.constantFrom('allowIdleConsumers', 'scaleToZeroOnInvalidOffset', 'excludePersistentLag'),
    fc.constantFrom('true', 'false'),
  ),
  fc.integer({ min: 1, max: 40 }),
  async (spec, metadata, partitions) => {
    const object = scaledObject({ spec, metadata });
    const informed = errorsOf(await judged(object, { kafka: kafkaWith(partitions) }));
    return errorsOf(await judged(object, { kafka: null })).every((rule) => informed.includes(rule));
  },
);
