import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse, parseAllDocuments } from 'yaml';
import { checkPolicy } from '../../facts/settings-files.ts';
import { parseFlags } from '../../webhook/flags.ts';
import { chartDirectory } from '../lab/chart.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { run, runOrThrow } from '../lab/processes.ts';
import { program } from '../lab/programs.ts';
import { startWebhook } from '../lab/webhook.ts';

t.setTimeout(420_000);
const [helm, promtool] = [await program('helm'), await program('promtool')];
const kubernetes = await startKubernetes();
t.teardown(() => kubernetes.stop());

const template = (values) =>
  run(helm, ['template', 'keda-kafka', chartDirectory, '-n', 'keda-kafka', '-f', '-'], {
    stdin: typeof values === 'string' ? values : JSON.stringify(values),
  });

async function render(values) {
  const { code, stdout, stderr } = await template(values);
  if (code !== 0) throw new Error(stderr);
  const objects = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
  const find = (kind, name = 'keda-kafka') => objects.find((object) => object.kind === kind && object.metadata.name === name);
  const pod = find('Deployment').spec.template.spec;
  const policy = checkPolicy(parse(find('ConfigMap', 'keda-kafka-policy').data['policy.yaml']), 'policy');
  return { objects, find, pod, policy, flags: parseFlags(['node', 'webhook', ...pod.containers[0].args]) };
}

/** The API server's own strict validation, for the kinds that it serves. */
async function validate(t, { objects }) {
  const items = objects.filter(({ apiVersion }) => !/cert-manager|monitoring/.test(apiVersion));
  const result = await kubernetes.kubectl(
    ['apply', '--dry-run=server', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
  t.match(result, { code: 0, stderr: /^$/ });
}

await t.test('install.yaml is current, and applies under the restricted Pod Security profile', async (t) => {
  t.match(await run(process.execPath, ['--import=tsx', 'scripts/render-install.ts', '--check']), { code: 0, stderr: /^$/ });
  t.match(await kubernetes.kubectl(['apply', '-f', 'manifests/install.yaml']), { code: 0, stderr: /^$/ });
  const { pod } = await render({});
  const tryPod = (spec) =>
    kubernetes.kubectl(
      ['-n', 'keda-kafka', 'create', '--dry-run=server', '-f', '-'],
      JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec }),
    );
  t.match(await tryPod(pod), { code: 0 });
  t.match(await tryPod({ ...pod, securityContext: {} }), { code: 1, stderr: 'violates PodSecurity' });
});

await t.test('by default it fails open, and renders nothing that the webhook or an operator writes', async (t) => {
  const { find } = await render({});
  const [webhook] = find('ValidatingWebhookConfiguration').webhooks;
  t.equal(webhook.failurePolicy, 'Ignore');
  t.same(
    [webhook.clientConfig.caBundle, find('Secret', 'keda-kafka-tls').data, find('ConfigMap', 'keda-kafka-off')],
    [undefined, undefined, undefined],
  );
  t.notMatch(JSON.stringify(find('ClusterRole')), 'secrets');
});

await t.test('the example values give a valid policy whose files are mounted', async (t) => {
  const folder = join(chartDirectory, '../examples');
  for (const file of readdirSync(folder)) {
    const rendered = await render(readFileSync(join(folder, file), 'utf8'));
    const mounts = rendered.pod.containers[0].volumeMounts.map(({ mountPath }) => `${mountPath}/`);
    const paths = Object.entries(rendered.policy.clusters[0].credentials).filter(([key]) => key.endsWith('File'));
    t.same(
      paths.filter(([, path]) => !mounts.some((mount) => path.startsWith(mount))),
      [],
      file,
    );
    await validate(t, rendered);
  }
});

await t.test('every option renders valid objects and flags', async (t) => {
  const rendered = await render({
    policy: { clusters: [{ bootstrapServers: ['kafka.kafka:9092'], credentials: 'trigger' }] },
    networkPolicy: {
      enabled: true,
      apiServerCIDRs: ['192.0.2.0/28'],
      metricsFrom: [{ namespaceSelector: {} }],
      egress: [{ ports: [{ port: 53 }] }],
    },
    tls: { source: 'cert-manager' },
    metrics: { serviceMonitor: true, prometheusRule: true, labels: { release: 'prometheus' } },
    audit: { enabled: false },
    publishSettings: false,
    runAsUser: null,
    rbac: { extraRules: [{ apiGroups: ['argoproj.io'], resources: ['rollouts'], verbs: ['get'] }] },
    webhook: { excludeNamespaces: ['sandbox'] },
    podLabels: { team: 'platform' },
    nodeSelector: { pool: 'system' },
    tolerations: [{ operator: 'Exists' }],
    imagePullSecrets: [{ name: 'registry' }],
    extraEnv: [{ name: 'A', value: 'b' }],
  });
  await validate(t, rendered);
  const { find, flags, pod } = rendered;
  t.match(flags, { networkLimitsCallers: true, tlsCert: '/etc/keda-kafka/tls/tls.crt', auditInterval: undefined });
  t.equal(find('Certificate').spec.secretName, pod.volumes.find(({ name }) => name === 'tls').secret.secretName);
  t.same(find('Certificate').spec.dnsNames, ['keda-kafka.keda-kafka.svc']);
  t.same(find('PrometheusRule').spec, parse(readFileSync(join(chartDirectory, 'files/alerts.yaml'), 'utf8')));
  t.same(
    find('ClusterRole').rules.filter(({ verbs }) => verbs.some((verb) => !['get', 'list', 'watch'].includes(verb))),
    [],
    'nothing to write',
  );
  await validate(t, await render({ tls: { source: 'secret', secretName: 'mine', caBundle: kubernetes.authority.cert } }));
});

await t.test('a bare `off` in the values turns a rule off', async (t) => {
  t.same((await render('policy: { rules: { slo-missing: off } }')).policy.rules, { 'slo-missing': 'off' });
});

await t.test('bad values are refused', async (t) => {
  const trusting = { clusters: [{ bootstrapServers: ['kafka.kafka:9092'], credentials: 'trigger' }] };
  const cases = [
    [{ replica: 3 }, /replica/],
    [{ audit: { interval: 60 } }, /interval/],
    [{ policy: { mode: 'block' } }, /mode/],
    [{ policy: { rules: { 'no-such-rule': 'error' } } }, /no-such-rule/],
    [{ policy: trusting }, /needs callers limited/],
    [{ policy: trusting, networkPolicy: { enabled: true } }, /needs callers limited/],
    [{ networkPolicy: { apiServerCIDRs: ['0.0.0.0/0'] } }, /apiServerCIDRs/],
    [{ tls: { source: 'secret' } }, /needs tls\./],
    [{ webhook: { clientCAConfigMap: 'ca' } }, /needs webhook.clientNames/],
  ];
  for (const [values, stderr] of cases) t.match(await template(values), { code: 1, stderr }, JSON.stringify(values));
});

await t.test('the alerts fire when they should, on metrics that the webhook has', async (t) => {
  t.match(await runOrThrow(promtool, ['test', 'rules', 'test/manifests/alerts.promtool.yaml']), 'SUCCESS');
  const webhook = await startWebhook({ kubernetes, register: false, args: ['--audit-interval=1m'] });
  t.teardown(() => webhook.stop());
  const exposed = await (await fetch(`${webhook.metricsUrl}/metrics`)).text();
  const used = readFileSync(join(chartDirectory, 'files/alerts.yaml'), 'utf8').match(/keda_kafka_(?!monitor_)\w+/g);
  t.same(
    used.filter((name) => !exposed.includes(`# TYPE ${name} `)),
    [],
  );
  const documented = readFileSync('docs/operations.md', 'utf8');
  t.same(
    [...exposed.matchAll(/# TYPE keda_kafka_(\w+)/g)].map(([, name]) => name).filter((name) => !documented.includes(`\`${name}\``)),
    [],
  );
});
