import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { connectLikeKubectl } from '../../facts/cluster/kubeconfig.ts';
import { ClusterHosts } from '../../facts/cluster/tunnel-targets.ts';
import { scaledObject, slo } from '../core/support.ts';
import { newAuthority } from '../lab/authority.ts';
import { chartDirectory } from '../lab/chart.ts';
import { kafkaUsers, startKafka } from '../lab/kafka.ts';
import { startStandIn } from '../lab/kafka-stand-ins.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { freePort, run, runOrThrow, waitUntil } from '../lab/processes.ts';
import { program } from '../lab/programs.ts';
import { startWebhook } from '../lab/webhook.ts';
import { startKubelet } from './kubelet.ts';
import { bareEnv, bin, built, folderWith, follow, inTerminal, offline, verdicts, withReport } from './support.ts';

t.setTimeout(400_000);

// The `advertised` listener plays a Kafka inside the cluster: it speaks TLS, under names that only the cluster's DNS would know.
const service = 'bootstrap.kafka:9093';
const authority = await newAuthority();
const { key, cert } = await authority.server(['bootstrap.kafka', 'bootstrap.kafka.svc', 'broker-0.brokers.kafka.svc']);
const [kubernetes, kafka] = await Promise.all([
  startKubernetes(),
  startKafka({
    secured: true,
    advertise: () => 'broker-0.brokers.kafka.svc:9094',
    properties: {
      'listener.security.protocol.map':
        'CONTROLLER:PLAINTEXT,PLAIN:PLAINTEXT,ADVERTISED:SSL,TLS:SSL,MTLS:SSL,SASL:SASL_PLAINTEXT,SASLTLS:SASL_SSL',
      'listener.name.advertised.ssl.keystore.key': key,
      'listener.name.advertised.ssl.keystore.certificate.chain': cert,
    },
  }),
]);
const portOf = (listener) => kafka.nodes[0].port(listener);
const kubelet = await startKubelet(kubernetes, { 'kafka/broker-0:9094': portOf('advertised'), 'kafka/broker-0:9092': portOf('plain') });
const stranger = await startStandIn((socket) => socket.destroy());
t.teardown(async () => {
  stranger.close();
  kubelet.close();
  await Promise.all([kubernetes.stop(), kafka.stop()]);
});

const core = (kind, namespace, name, rest = {}) => ({ apiVersion: 'v1', kind, metadata: { namespace, name }, ...rest });
const rbac = (kind, namespace, name, rest) => ({ ...core(kind, namespace, name, rest), apiVersion: 'rbac.authorization.k8s.io/v1' });

function consumer(namespace, name, { spec = {}, metadata = {}, env = [], ...rest } = {}) {
  const object = scaledObject({
    ...rest,
    name,
    spec: { scaleTargetRef: { name }, ...spec },
    metadata: { bootstrapServers: kafka.bootstrap, ...metadata },
  });
  const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'app', image: 'app', env }] } };
  const workload = {
    ...core('Deployment', namespace, name, { spec: { selector: { matchLabels: { app: name } }, template } }),
    apiVersion: 'apps/v1',
  };
  return [{ ...object, metadata: { ...object.metadata, namespace, labels: { app: name } } }, workload];
}

function login(namespace, name, stringData) {
  const secretTargetRef = Object.keys(stringData).map((parameter) => ({ parameter, name, key: parameter }));
  return [
    core('Secret', namespace, name, { stringData }),
    { ...core('TriggerAuthentication', namespace, name, { spec: { secretTargetRef } }), apiVersion: 'keda.sh/v1alpha1' },
  ];
}

const using = (name, metadata) => ({ trigger: { authenticationRef: { name } }, metadata });
const envOf = (user) => ({ ...bareEnv, ...user.env, PATH: `${bin}:${user.env.PATH}` });
const kubectl = await program('kubectl');
const plugin = async (args, { user = kubernetes, env = {}, cwd = undefined } = {}) =>
  withReport(await run(kubectl, ['keda-kafka', ...args], { cwd, env: { ...envOf(user), ...env } }));
const check = (args, options = {}) => plugin(['check', '-o', 'json', ...args], options);
const byName = ({ report }) => Object.fromEntries(report.objects.map((object) => [object.name, object]));
const stageOf = ({ report }) => report.objects[0].triggers[0].unreachable ?? 'read';
const allowKafka = ['--allow-host', kafka.bootstrap];
const fileOf = (...objects) => join(folderWith({ 'so.yaml': objects }), 'so.yaml');

await Promise.all([
  kafka.createTopics({ 'orders.v1': 24, 'hidden-topic': 2 }).then(async () => {
    await kafka.produce('orders.v1', [700, 20]);
    await kafka.commit('orders', 'orders.v1', [100, 20, ...Array(22).fill(0)]);
  }),
  kubernetes.createNamespaces('orders', 'kafka', 'keda', 'secure', 'inside', 'scratch', 'record', 'empty'),
]);
const [{ spec: jobSpec }] = consumer('orders', 'job');
await kubernetes.apply(
  ...consumer('orders', 'good'),
  ...consumer('orders', 'high', { spec: { minReplicaCount: 30, maxReplicaCount: 30 } }),
  ...consumer('orders', 'typo', { metadata: { topic: 'order.v1' } }),
  {
    ...core('ScaledJob', 'orders', 'job', { spec: { jobTargetRef: { template: {} }, maxReplicaCount: 24, triggers: jobSpec.triggers } }),
    apiVersion: 'keda.sh/v1alpha1',
  },
  ...login('secure', 'scram', { sasl: 'scram_sha512', tls: 'enable', ca: kafka.authority.cert, ...kafkaUsers.reader }),
  ...consumer('secure', 'scram', using('scram', { bootstrapServers: kafka.address('saslTls') })),
  ...login('inside', 'tls', { tls: 'enable', ca: authority.cert }),
  ...consumer('inside', 'tls', { ...using('tls', { bootstrapServers: service }), spec: { minReplicaCount: 30, maxReplicaCount: 30 } }),
  core('Service', 'kafka', 'bootstrap', { spec: { selector: { app: 'kafka' }, ports: [{ name: 'tls', port: 9093, targetPort: 'tls' }] } }),
  core('Service', 'kafka', 'brokers', { spec: { selector: { app: 'kafka' }, clusterIP: 'None' } }),
  core('Service', 'kafka', 'alias', { spec: { type: 'ExternalName', externalName: 'localhost' } }),
  rbac('ClusterRole', undefined, 'tenant', {
    rules: [
      { apiGroups: ['keda.sh', 'apps'], resources: ['scaledobjects', 'triggerauthentications', 'deployments'], verbs: ['get', 'list'] },
    ],
  }),
  ...['orders', 'inside', 'secure', 'default'].map((namespace) =>
    rbac('RoleBinding', namespace, 'tenant', {
      roleRef: { kind: 'ClusterRole', name: 'tenant' },
      subjects: [{ kind: 'User', name: 'tenant' }],
    }),
  ),
);
await kubelet.runPod(
  { namespace: 'kafka', name: 'broker-0', labels: { app: 'kafka' } },
  {
    hostname: 'broker-0',
    subdomain: 'brokers',
    containers: [{ name: 'kafka', image: 'kafka', ports: [{ name: 'tls', containerPort: 9094 }] }],
  },
);
const tenant = await kubernetes.user('tenant');

t.test('"did you mean" leaves out a topic that another trigger keeps in a Secret', async (t) => {
  const misspelt = consumer('orders', 'misspelt', { metadata: { topic: 'hiden-topic' } });
  const env = [{ name: 'TOPIC', valueFrom: { secretKeyRef: { name: 'names', key: 'topic' } } }];
  const secretive = [
    core('Secret', 'orders', 'names', { stringData: { topic: 'hidden-topic' } }),
    ...consumer('orders', 'secretive', { metadata: { topic: undefined, topicFromEnv: 'TOPIC' }, env }),
  ];
  const checked = (...objects) => check(['-f', fileOf(...objects), '--bootstrap-server', kafka.bootstrap]);
  t.match((await checked(...misspelt)).stdout, 'hidden-topic');
  const both = await checked(...misspelt, ...secretive);
  t.match(verdicts(byName(both).misspelt), ['error topic-missing']);
  t.notMatch(both.stdout, 'hidden-topic');
});

t.test('stored objects are selected as kubectl would, and judged against live Kafka', async (t) => {
  const all = await check(['-n', 'orders', ...allowKafka]);
  const { good, high, typo, job } = byName(all);
  t.equal(all.code, 1);
  t.match(good.triggers, [{ partitions: 24, lag: 600, metric: 600, active: true }]);
  t.match(verdicts(high), ['error min-over-partitions']);
  t.match(typo.findings[0], { rule: 'topic-missing', fix: /Did you mean "orders.v1"/ });
  t.equal(job.kind, 'ScaledJob');
  t.match(all.report.notes.join(), /No webhook has published/);

  t.same(Object.keys(byName(await check(['-n', 'orders', '-l', 'app=good', ...allowKafka]))), ['good']);
  const named = await check(['so/good', 'job', 'nobody', '-n', 'orders', ...allowKafka]);
  t.match(named, { code: 2, stderr: /no ScaledObject or ScaledJob named "nobody"/ });
  t.same(Object.keys(byName(named)), ['good', 'job']);
  t.match(await plugin(['check', '-n', 'empty']), { code: 0, stdout: /Only namespace empty[^]*No object with a Kafka trigger/ });
  t.match(await plugin(['check', '-n', 'odrers']), { code: 2, stdout: /Namespace "odrers" does not exist/ });
  t.match(await plugin(['explain', 'good', '-n', 'orders', ...allowKafka]), {
    code: 0,
    stdout: /0 +100 +700 +600 +█+[^]*2 replicas\. The lag sets it/,
  });
  t.match(await plugin(['audit', ...allowKafka, '--allow-host', '127.0.0.*']), {
    code: 1,
    stdout: /No KEDA operator[^]*secure|secure[^]*No KEDA operator/,
  });
});

t.test('files are checked live with no cluster, and still checked when the cluster is away', async (t) => {
  const file = fileOf(scaledObject({ spec: { minReplicaCount: 30, maxReplicaCount: 30 } }));
  const args = ['check', '-f', file, '--live', '-o', 'json', '--bootstrap-server'];
  const alone = await offline([...args, kafka.bootstrap]);
  t.match([alone.code, verdicts(alone.report.objects[0])], [1, ['error min-over-partitions']]);
  const closed = `127.0.0.1:${await freePort()}`;
  const down = await offline([...args, closed]);
  t.same([down.code, stageOf(down)], [2, 'TCP']);
  const away = await offline([...args, kafka.bootstrap, '--server', closed]);
  t.match(away, { code: 2, stderr: /API server at .* could not be read/, report: { summary: { errors: 1 } } });
});

t.test("the user's policy says where to dial and as whom, and KEDA's version comes from the cluster", async (t) => {
  const credentials = { sasl: 'scram_sha512', username: kafkaUsers.reader.username, passwordFile: 'password' };
  const clusters = [{ bootstrapServers: [stranger.address], connect: [kafka.address('sasl')], credentials }];
  // KEDA 2.19 refuses sasl in both places, and 2.20 does not.
  const objects = [
    ...consumer('scratch', 'x', using('both', { bootstrapServers: stranger.address, sasl: 'plaintext' })),
    ...login('scratch', 'both', { sasl: 'plaintext', username: 'a', password: 'b' }),
  ];
  const cwd = folderWith({
    'policy.yaml': { kedaNamespace: 'scratch', clusters },
    password: kafkaUsers.reader.password,
    'so.yaml': objects,
    'kustomization.yaml': { resources: ['so.yaml'] },
  });
  const [, operator] = consumer('scratch', 'operator');
  operator.spec.template.spec.containers = [{ name: 'keda-operator', image: 'keda:2.19.0' }];
  await kubernetes.apply(operator);
  const found = async (...args) => (await check(['-k', '.', '--live', '--policy', 'policy.yaml', ...args], { cwd })).report.objects[0];
  const detected = await found();
  t.match([detected.triggers[0].partitions, verdicts(detected)[0]], [24, 'error trigger-invalid']);
  t.notMatch(verdicts(await found('--keda-version', '2.20')).join(), 'trigger-invalid');
});

t.test('a host that nobody named is not dialled', async (t) => {
  const file = fileOf(...consumer('scratch', 'far', { metadata: { bootstrapServers: stranger.address } }));
  const refused = await check(['-f', file, '--live']);
  t.match(refused, { code: 2, stdout: `--allow-host ${stranger.address}` });
  const mixed = fileOf(...consumer('scratch', 'mixed', { metadata: { bootstrapServers: `${stranger.address},${kafka.bootstrap}` } }));
  t.equal(stageOf(await check(['-f', mixed, '--live', ...allowKafka])), 'read', 'nor beside one that is allowed');
  const aliased = fileOf(...consumer('scratch', 'alias', { metadata: { bootstrapServers: `alias.kafka.svc:${stranger.port}` } }));
  t.match(await check(['-f', aliased, '--live']), { code: 2, stdout: /names no Service with pods/ }, 'nor behind an ExternalName');

  const declined = inTerminal(t, ['check', '-f', file, '--live'], { env: envOf(kubernetes) });
  await declined.see(`ScaledObject scratch/far names Kafka at ${stranger.address}. Connect to it? [y/N]`);
  declined.type('\n');
  t.equal(await declined.exitCode(), 2);
  t.equal(stranger.accepted(), 0);

  const agreed = inTerminal(t, ['check', '-n', 'orders'], { env: envOf(kubernetes) });
  await agreed.see('[y/N]');
  agreed.type('y\n');
  t.notMatch(await agreed.see('4 objects'), '[y/N]', 'one question for one Kafka');
  t.equal(await agreed.exitCode(), 1);
});

t.test('a Secret of the cluster goes only where it already goes, or where the user says', async (t) => {
  const anyHost = ['--allow-host', '127.0.0.*'];
  t.equal(stageOf(await check(['-n', 'secure', ...anyHost])), 'read');
  const edited = fileOf(
    consumer('secure', 'scram', { ...using('scram', { bootstrapServers: kafka.address('saslTls'), lagThreshold: '5' }) })[0],
  );
  t.equal(stageOf(await check(['-f', edited, '--live', ...anyHost])), 'read');

  const fromSecret = [{ name: 'TOPIC', valueFrom: { secretKeyRef: { name: 'scram', key: 'password' } } }];
  const moved = fileOf(
    ...consumer('secure', 'scram', using('scram', { bootstrapServers: stranger.address })),
    ...consumer('secure', 'as-topic', {
      env: fromSecret,
      metadata: { bootstrapServers: stranger.address, topic: null, topicFromEnv: 'TOPIC' },
    }),
  );
  const held = await check(['-f', moved, '--live', ...anyHost]);
  t.equal(held.report.objects.filter(({ findings }) => findings.some(({ message }) => message.includes('would send a Secret'))).length, 2);
  t.equal(stranger.accepted(), 0);
  const named = await check(['-f', moved, '--live', '--allow-host', stranger.address]);
  t.ok(stranger.accepted() > 0);
  t.notMatch(held.stdout + named.stdout, kafkaUsers.reader.password);
});

t.test('credentials that only KEDA holds, and token endpoints', async (t) => {
  let tokens = 0;
  const endpoint = createServer((request, response) => {
    tokens++;
    const claims = { sub: 'reader', iat: Math.floor(Date.now() / 1000) - 60, exp: Math.floor(Date.now() / 1000) + 3600 };
    const token = `${[{ alg: 'none' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
    request.resume().on('end', () => response.end(JSON.stringify({ access_token: token, expires_in: 3600 })));
  });
  await once(endpoint.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void endpoint.close());
  const endpointAddress = `127.0.0.1:${endpoint.address().port}`;
  const bootstrapServers = kafka.address('saslTls');
  const oauth = {
    sasl: 'oauthbearer',
    tls: 'enable',
    ca: kafka.authority.cert,
    username: 'a',
    password: 'b',
    oauthTokenEndpointUri: `http://${endpointAddress}/`,
  };
  const args = [
    '-f',
    fileOf(...consumer('scratch', 'oauth', using('oauth', { bootstrapServers })), ...login('scratch', 'oauth', oauth)),
    '--live',
    '--allow-host',
    bootstrapServers,
  ];
  t.same([stageOf(await check(args)), tokens], ['not listed', 0]);
  t.same([stageOf(await check([...args, '--allow-host', endpointAddress])), tokens], ['read', 1]);

  const dialled = stranger.accepted();
  const theirs = fileOf(
    ...consumer('scratch', 'kerberos', using('kerberos', { bootstrapServers: stranger.address })),
    ...login('scratch', 'kerberos', { sasl: 'gssapi', username: 'a', password: 'b', realm: 'R', kerberosConfig: '[libdefaults]' }),
    ...consumer('scratch', 'msk', {
      metadata: {
        bootstrapServers: stranger.address,
        sasl: 'oauthbearer',
        saslTokenProvider: 'aws_msk_iam',
        tls: 'enable',
        awsRegion: 'eu-west-1',
        identityOwner: 'operator',
      },
    }),
  );
  const env = { AWS_ACCESS_KEY_ID: 'ours', AWS_SECRET_ACCESS_KEY: 'ours', AWS_EC2_METADATA_DISABLED: 'true' };
  const outcome = await check(['-f', theirs, '--live', '--allow-host', stranger.address], { env });
  t.match(JSON.stringify(byName(outcome).kerberos.unchecked), 'Kerberos is not supported');
  t.match(JSON.stringify(byName(outcome).msk.unchecked), 'an AWS identity that only KEDA holds');
  t.same([outcome.code, stranger.accepted()], [2, dialled]);
});

t.test('Kafka inside the cluster is reached through a port-forward, with no flag', async (t) => {
  kubelet.forwarded.length = 0;
  const inside = await check(['-n', 'inside']);
  t.match(inside, { code: 1, report: { objects: [{ triggers: [{ partitions: 24, lag: 600 }] }] } });
  t.same(kubelet.forwarded, ['kafka/broker-0:9094', 'kafka/broker-0:9094'], 'the Service, then the advertised broker');

  const at = (bootstrapServers, ...args) =>
    check(['-f', fileOf(...consumer('scratch', 'x', { metadata: { bootstrapServers } })), '--live', ...args]);
  // This listener advertises a loopback address, which is the user's machine and no part of the cluster.
  t.match(await at('broker-0.brokers.kafka:9092'), { code: 2, stdout: /outside the cluster and was not dialled/ });
  t.equal(stageOf(await at('broker-0.brokers.kafka:9092', ...allowKafka)), 'read');
  t.match(await at('brokers.kafka.svc.cluster.local:9999'), { code: 2, stdout: /Pod broker-0 refused port 9999/ });
  const client = connectLikeKubectl({ kubeconfig: kubernetes.kubeconfig });
  t.teardown(() => client.close());
  for (const advertised of ['10.244.0.7', '10-244-0-7.kafka.pod.cluster.local', 'broker-0.brokers']) {
    const found = await new ClusterHosts(client).find(advertised, 'kafka');
    t.same(await found.pods(9094), [{ namespace: 'kafka', pod: 'broker-0', port: 9094 }], advertised);
  }
  t.match(await at('bootstrap.kafka:9092'), { code: 2, stdout: /Service kafka\/bootstrap has no port 9092/ });
});

t.test("kubectl's connection flags, and rights on one namespace", async (t) => {
  const limited = await check(['-n', 'orders', ...allowKafka], { user: tenant });
  t.match([limited.code, verdicts(byName(limited).high)], [1, ['error min-over-partitions']]);
  t.match(limited.report.notes.join(), /ScaledJobs were not checked[^]*no permission to read KafkaTopics/);
  t.match(await plugin(['check', '-A'], { user: tenant }), { code: 2, stdout: /Only namespace default was checked/ });
  t.match(await plugin(['check', '-n', 'secure', '--allow-host', '127.0.0.1', '--as', 'tenant']), {
    code: 2,
    stdout: /no permission to read Secrets/,
  });

  const admin = await kubernetes.authority.client('admin', ['system:masters']);
  const credential = { kind: 'ExecCredential', status: { clientCertificateData: admin.cert, clientKeyData: admin.key } };
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: 'sh',
    args: ['-c', 'echo "Signing in: $KUBERNETES_EXEC_INFO" >&2; printf %s "$IT"'],
  };
  const context = (name, namespace) => ({ name, context: { cluster: 'lab', user: 'me', namespace } });
  const folder = folderWith({
    'a/ca.crt': kubernetes.authority.cert,
    'a/config': {
      'current-context': 'one',
      contexts: [context('one', 'inside')],
      clusters: [{ name: 'lab', cluster: { server: kubernetes.url, 'certificate-authority': 'ca.crt' } }],
    },
    'b/config': {
      'current-context': 'two',
      contexts: [context('one', 'empty'), context('two', 'secure')],
      clusters: [{ name: 'lab', cluster: { server: `https://127.0.0.1:${await freePort()}` } }],
      users: [
        { name: 'me', user: { exec: { ...exec, interactiveMode: 'Never', env: [{ name: 'IT', value: JSON.stringify(credential) }] } } },
      ],
    },
  });
  const env = { KUBECONFIG: ['missing', 'a/config', 'b/config'].map((file) => join(folder, file)).join(':') };
  const merged = await check([], { env });
  t.match(
    merged.report.objects,
    [{ namespace: 'inside', triggers: [{ partitions: 24 }] }],
    'the first file wins, and the tunnel signs in too',
  );
  t.match(merged.stderr, /^Signing in: .*"interactive":false.*\n$/, "the exec plugin runs once, on the user's stderr");
  t.match((await check(['--context', 'two'], { env })).report.objects, [{ namespace: 'secure' }]);
  t.match(await check(['--context', 'three'], { env }), { code: 2, stderr: /no context "three"/ });

  const complete = (...words) => runOrThrow(kubectl, ['__complete', 'keda-kafka', ...words], { env: envOf(kubernetes) });
  t.equal(await complete('check', '-n', 'or'), 'orders\n:4\n');
  t.equal(await complete('fix', '-n', 'orders', ''), 'good\nhigh\ntypo\njob\n:4\n');
});

t.test('a snapshot gives the same findings, and holds nothing from a Secret', async (t) => {
  const fromSecret = (key) => [{ name: 'IT', valueFrom: { secretKeyRef: { name: 'names', key } } }];
  const hiddenAddress = `127.0.0.1:${await freePort()}`;
  await kubernetes.apply(
    core('Secret', 'record', 'names', { stringData: { topic: 'hidden-topic', address: hiddenAddress } }),
    ...consumer('record', 'new-group', {
      metadata: { consumerGroup: 'no', scaleToZeroOnInvalidOffset: 'true' },
      spec: { minReplicaCount: 0 },
    }),
    ...consumer('record', 'typo', { metadata: { topic: 'order.v1' } }),
  );
  const compare = async (args) => {
    const recorded = await plugin(['snapshot', ...args, ...allowKafka]);
    const file = join(folderWith({ 'kafka.yaml': recorded.stdout }), 'kafka.yaml');
    const [live, replayed] = [await check([...args, ...allowKafka]), await check([...args, '--snapshot', file])];
    t.equal(recorded.code, 0);
    t.same(replayed.report.objects, live.report.objects, args.join(' '));
    return parse(recorded.stdout);
  };
  t.match((await compare(['-n', 'record'])).clusters, [{ partial: true, missingTopics: ['order.v1'], groups: { no: { members: 0 } } }]);
  await compare(['--live', '-f', fileOf(...consumer('record', 'no-topic', { metadata: { topic: null, consumerGroup: 'new' } }))]);

  await kubernetes.apply(
    ...consumer('record', 'hidden', { env: fromSecret('topic'), metadata: { topic: null, topicFromEnv: 'IT' } }),
    ...consumer('record', 'hidden-kafka', {
      env: fromSecret('address'),
      metadata: { bootstrapServers: null, bootstrapServersFromEnv: 'IT' },
    }),
  );
  for (const command of ['snapshot', 'check']) {
    const { code, stdout, stderr } = await plugin([command, '-n', 'record', '--allow-host', '127.0.0.1', '-o', 'json']);
    t.equal(code, command === 'check' ? 2 : 0, 'an unread Kafka fails no snapshot that would leave it out anyway');
    t.notMatch(stdout + stderr, new RegExp(`hidden-topic|${hiddenAddress}`), command);
  }
});

t.test('stored objects are patched only when asked, and --watch follows them and Kafka', async (t) => {
  const apply = () =>
    kubernetes.apply(
      ...consumer('scratch', 'slow', {
        annotations: slo,
        metadata: { lagThreshold: '2000', topic: 'later' },
        spec: { maxReplicaCount: 2 },
      }),
    );
  const threshold = () =>
    kubernetes.kubectlOrThrow(['get', 'so', 'slow', '-n', 'scratch', '-o', 'jsonpath={.spec.triggers[0].metadata.lagThreshold}']);
  const scope = ['-n', 'scratch', ...allowKafka];
  await apply();
  const printed = await plugin(['fix', ...scope]);
  t.equal(await threshold(), '2000');
  const watcher = follow(t, process.execPath, [built, 'check', ...scope, '--interval', '1s'], { env: envOf(kubernetes) });
  t.match(await watcher.see('1 object: 2 errors'), 'lag-threshold-slo');
  await runOrThrow('sh', ['-c', printed.stdout], { env: envOf(kubernetes) });
  t.equal(await threshold(), '300', 'the printed command works');
  await watcher.see('1 object: 1 error');
  await kafka.createTopic('later', 2);
  t.notMatch(await watcher.see('Some rules did not run'), 'error[lag');
  await watcher.see('uncommitted-partitions');

  await apply();
  t.match(await plugin(['fix', 'slow', '--apply', ...scope]), { code: 0, stdout: /Made 1 fix in 1 object/ });
  t.equal(await threshold(), '300');
  await apply();
  const terminal = inTerminal(t, ['check', '-i', ...scope], { env: envOf(kubernetes) });
  await terminal.see('[f]ix in the cluster');
  terminal.type('f\n');
  await terminal.see('Patched.');
  terminal.type('q\n');
  t.same([await terminal.exitCode(), await threshold()], [0, '300']);
});

t.test('init, the webhook that it configures, and what that webhook publishes', async (t) => {
  const cwd = folderWith();
  const init = await plugin(['init', '--allow-host', '127.0.0.1'], { cwd });
  t.match(init.stdout, /create secret generic keda-kafka-127-0-0-1\S* --from-file=username --from-file=password --from-file=ca.crt/);
  t.match(await plugin(['init'], { cwd }), { code: 2, stderr: /exists/ });
  const text = readFileSync(join(cwd, 'keda-kafka-policy.yaml'), 'utf8');
  const policy = parse(text);
  const entry = (address) => policy.clusters.find(({ bootstrapServers }) => bootstrapServers[0] === address);
  t.equal(policy.clusters.length, 3, 'not the Kafka whose address is in a Secret');
  t.notMatch(text, kafkaUsers.reader.password);
  t.match(entry(kafka.bootstrap), { namespaces: ['orders', 'record', 'scratch'], credentials: 'none' });
  t.match(entry(kafka.address('saslTls')), { namespaces: ['secure'], credentials: { sasl: 'scram_sha512', tls: true } });
  t.same(
    policy.baseline.filter(({ namespace }) => namespace === 'orders').map(({ name, rule }) => `${name} ${rule}`),
    ['high min-over-partitions', 'typo topic-missing'],
  );
  t.match(
    await runOrThrow(await program('helm'), ['template', chartDirectory, '-n', 'keda-kafka', '-f', 'keda-kafka-values.yaml'], { cwd }),
    'secretName: "keda-kafka-bootstrap-kafka"',
  );

  const clusters = [entry(kafka.bootstrap), { ...entry(service), connect: [kafka.bootstrap], credentials: 'none' }];
  const webhook = await startWebhook({
    kubernetes,
    policy: { ...policy, clusters, kedaVersion: '2.19', rules: { 'slo-missing': 'warning' } },
    args: ['--publish-settings', '--audit-interval=1s'],
  });
  t.teardown(() => webhook.stop());
  const create = (name) =>
    kubernetes.kubectl(['create', '-f', fileOf(consumer('orders', name, { spec: { minReplicaCount: 30, maxReplicaCount: 30 } })[0])]);
  await kubernetes.kubectlOrThrow(['delete', 'so', 'high', '-n', 'orders']);
  t.match(await create('high'), { code: 0, stderr: /min-over-partitions/ }, "today's error only warns");
  t.match(await create('higher'), { code: 1, stderr: /min-over-partitions/ });

  await waitUntil('the settings', () => kubernetes.kubectlOrThrow(['get', 'configmap', 'keda-kafka-settings', '-n', 'kube-public']));
  const published = await check(['good', '-n', 'orders']);
  t.equal(stageOf(published), 'read', 'the published cluster needs no flag');
  t.ok(verdicts(byName(published).good).includes('warning slo-missing'));
  t.same(published.report.notes, []);
  const own = join(folderWith({ 'policy.yaml': { rules: { 'slo-missing': 'error' } } }), 'policy.yaml');
  t.equal((await check(['good', '-n', 'orders', '--policy', own])).code, 1, "the user's policy wins");
  const dialled = await check(['-f', fileOf(...consumer('empty', 'x')), '--live']);
  t.equal(stageOf(dialled), 'not listed', 'but only for its namespaces');

  await kubernetes.apply(
    rbac('Role', 'inside', 'more', {
      rules: [{ apiGroups: ['', 'openreports.io'], resources: ['secrets', 'reports'], verbs: ['get', 'list'] }],
    }),
    rbac('RoleBinding', 'inside', 'more', { roleRef: { kind: 'Role', name: 'more' }, subjects: [{ kind: 'User', name: 'tenant' }] }),
  );
  await waitUntil('the Report', async () =>
    (await kubernetes.kubectlOrThrow(['get', 'reports', '-n', 'inside', '-o', 'json'])).includes('min-over-partitions'),
  );
  const fallback = await plugin(['check', '-n', 'inside'], { user: tenant });
  t.match(
    fallback,
    { code: 2, stdout: /min-over-partitions.*From the stored Report, written/ },
    'with no route to Kafka, the stored Report stands in',
  );
  t.match(fallback.stdout, "The webhook's settings could not be read");
});
