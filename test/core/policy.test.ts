import { join } from 'node:path';
import t from 'tap';
import { snapshotSource } from '../../core/snapshot.ts';
import { policyTarget, route } from '../../facts/routes.ts';
import { readPolicy, readSnapshot } from '../../facts/settings-files.ts';
import { broker, errorsOf, findingsOf, judged, scaledObject, severityOf } from './support.ts';

const saved = (t, text, others = {}) => join(t.testdir({ 'file.yaml': text, ...others }), 'file.yaml');
const sleepy = (cooldownPeriod, annotations) => scaledObject({ annotations, spec: { minReplicaCount: 0, cooldownPeriod } });
const cooldown = 'scale-to-zero-cooldown';

await t.test('levels and options, from the policy, the cluster and the namespace', async (t) => {
  const under = async (policy) => severityOf(await judged(sleepy(90), { policy }), cooldown);
  const rules = { [cooldown]: { minimum: '2m' } };
  t.equal(await under({}), 'warning');
  t.equal(await under({ rules }), 'error');
  t.equal(await under({ rules: { [cooldown]: 'off' } }), undefined);
  const clusters = [{ bootstrapServers: ['kafka-bootstrap.kafka.svc:9092'], rules: { [cooldown]: 'info' } }];
  t.equal(await under({ rules, clusters }), 'info');
  t.equal(await under({ rules, clusters, overrides: [{ namespaces: ['ord*'], rules: { [cooldown]: 'error' } }] }), 'error');
  t.equal(await under({ rules, overrides: [{ namespaces: ['dev-*'], rules: { [cooldown]: 'off' } }] }), 'error');
  t.equal(await under({ rules, baseline: [{ namespace: 'orders', name: 'order-consumer', rule: cooldown }] }), 'warning');
  t.same(errorsOf(await judged(sleepy(300), { origin: 'admission', policy: { rules: { 'slo-missing': 'error' } } })), ['slo-missing']);
});

await t.test('exemptions', async (t) => {
  const exempt = sleepy(30, { [`ignore.${cooldown}`]: 'a batch job' });
  t.match(await judged(exempt), { exempted: [{ rule: cooldown, reason: 'a batch job' }] });
  t.same(findingsOf(await judged(exempt), cooldown), []);
  t.equal(severityOf(await judged(exempt, { policy: { forbidExemptions: [cooldown] } }), cooldown), 'error');
  t.same(errorsOf(await judged(sleepy(30, { [`ignore.${cooldown}`]: ' ' }))), ['annotation-invalid', cooldown]);
});

await t.test('the policy file', async (t) => {
  t.equal(readPolicy('examples/policy.yaml').mode, 'enforce');
  t.same(readPolicy(saved(t, '# nothing yet\n')), {});
  t.same(readPolicy(saved(t, '\ufeffrules:\r\n  paused: off\r\n  hot-partition: { severity: off }\r\n')).rules, {
    paused: 'off',
    'hot-partition': { severity: 'off' },
  });
  const refusals = {
    'mode: enforce\nmoed: warn\n': /file.yaml:2: moed is not a known field. Rename it to mode/,
    'rules:\n  topic-mising: warning\n': /file.yaml:2: .*Rename it to topic-missing/,
    'rules:\n  paused: loud\n': /:2: rules.paused must be error, warning, info or off/,
    'rules:\n  scale-to-zero-cooldown: { minimum: 120 }\n': /:2: .*minimum must be a duration/,
    'kedaVersion: 2.20\n': /:1: kedaVersion must be a version in quotes/,
    'clusters:\n  - bootstrapServers: ["a:1,b:2"]\n': /:2: .* must be one host:port/,
    'clusters:\n  - bootstrapServers: [a:1]\n    credentials: { sasl: plaintext, username: a }\n': /:3: .*passwordFile is missing/,
    'mode: [\n': /file.yaml:\d/,
    '- a list\n': /must be a mapping/,
  };
  for (const [text, message] of Object.entries(refusals)) t.throws(() => readPolicy(saved(t, text)), message);
});

await t.test('routes', async (t) => {
  const text = `clusters:\n  - { bootstrapServers: [${broker}], connect: ["127.0.0.1:1"], namespaces: [orders], credentials: { sasl: plaintext, username: svc, passwordFile: password } }\n`;
  const policy = readPolicy(saved(t, text, { password: 'first\n' }));
  const request = { namespace: 'orders', bootstrapServers: ['elsewhere.example:9092', broker] };
  t.match(
    route(policy, request),
    { brokers: ['127.0.0.1:1'], credentials: { sasl: { password: /^first$/ } } },
    "only the policy's address is dialled",
  );
  t.equal(route(policy, request), policyTarget(policy.clusters[0]), 'the target is stable');
  t.match(route(policy, { ...request, namespace: 'other' }), { state: 'unknown', access: { stage: 'not listed' } });

  const oauth = {
    ...request,
    credentials: { state: 'known', value: { sasl: { mechanism: 'oauthbearer', tokenEndpoint: 'https://id.example/token' } } },
  };
  const trusting = (oauthTokenEndpoints) => ({ clusters: [{ bootstrapServers: [broker], credentials: 'trigger', oauthTokenEndpoints }] });
  t.match(route(trusting(undefined), oauth), { access: { field: 'oauthTokenEndpointUri' } });
  t.match(route(trusting(['https://id.example/token']), oauth), { brokers: [broker] });
});

await t.test('snapshots tell absent from unknown', async (t) => {
  const ask = (entry, bootstrapServers = [broker]) => {
    const { topics, group } = snapshotSource({ clusters: [{ bootstrapServers: [broker], ...entry }] })({
      bootstrapServers,
      topics: ['constructor'],
      group: 'toString',
    });
    return [topics.get('constructor').state, group.state];
  };
  t.same(ask({ groups: {} }), ['absent', 'absent']);
  t.same(ask({}), ['absent', 'unknown']);
  t.same(ask({ partial: true, groups: {} }), ['unknown', 'unknown']);
  t.same(ask({ partial: true, missingTopics: ['constructor'] }), ['absent', 'unknown']);
  t.same(ask({ groups: {} }, ['other:1']), ['unknown', 'unknown']);

  const topic = (fields) => saved(t, `clusters:\n  - bootstrapServers: [a:1]\n    topics:\n      t: { ${fields} }\n`);
  t.throws(() => readSnapshot(topic('partitions: 2, endOffsets: [1]')), /:4: .*one offset for each of the 2 partitions/);
  t.throws(() => readSnapshot(topic('endOffsets: [1]')), /:4: .*partitions is missing/);
  t.throws(() => readSnapshot('examples/policy.yaml'), /kind must be KafkaSnapshot/);
});
