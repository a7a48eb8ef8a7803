import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { formats } from '../../report/render.ts';
import { broker, kafkaWith, scaledObject, slo } from '../core/support.ts';
import { startStandIn } from '../lab/kafka-stand-ins.ts';
import { freePort, run } from '../lab/processes.ts';
import { bareEnv, bin, built, folderWith, follow, inTerminal, offline, root, verdicts, yamlOf } from './support.ts';

t.setTimeout(400_000);

const snapshotOf = (kafka) => ({ clusters: [{ bootstrapServers: [broker], ...kafka }] });
const facts = ['--snapshot', join(folderWith({ 'kafka.yaml': snapshotOf(kafkaWith(24)) }), 'kafka.yaml')];
const slow = scaledObject({ annotations: slo, metadata: { lagThreshold: '2000' } });
const read = (...path) => readFileSync(join(...path), 'utf8');

t.test('check: exit codes', async (t) => {
  const cwd = folderWith({
    'good.yaml': scaledObject(),
    'slow.yaml': slow,
    'wide.yaml': scaledObject({ spec: { maxReplicaCount: 30 } }),
    'broken.yaml': 'kind: ScaledObject\n  spec: [\n',
    'other.yaml': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'other' } },
    'empty/README.md': 'Nothing here.',
  });
  const cases = [
    [['-f', 'good.yaml'], 0, /1 object/],
    [['-f', 'slow.yaml'], 1, /slow\.yaml:\d+ {2}ScaledObject orders\/order-consumer/],
    [['-f', 'wide.yaml', ...facts], 0, /max-over-partitions/],
    [['-f', 'wide.yaml', ...facts, '--fail-on', 'warning'], 1, /max-over-partitions/],
    [['-f', 'slow.yaml', 'broken.yaml'], 2, /lag-threshold-slo[^]*problem: broken\.yaml:\d/],
    [['-f', '.', '--exclude', 'broken.yaml', '--exclude', 'slow*'], 0, /2 objects/],
    [['-f', 'other.yaml'], 0, /No object with a Kafka trigger was checked/],
    [['-f', 'empty'], 2, /No Kubernetes object was read/],
    [['-f', 'empty', '--allow-empty'], 0, /No object/],
    [['-f', '-'], 2, /problem/],
    [['nobody', '-f', 'good.yaml'], 2, /no object named "nobody"/],
    [['-k', '.'], 2, /-k needs kubectl/],
  ];
  for (const [args, code, stdout] of cases) t.match(await offline(['check', ...args], { cwd }), { code, stdout }, args.join(' '));
});

t.test('bad usage is told in words, with no stack', async (t) => {
  const cwd = folderWith({ 'so.yaml': slow, 'policy.yaml': 'mode: enforce\nrulez: {}\n' });
  const cases = [
    [[], /Usage/],
    [['chek'], /Did you mean check/],
    [['check'], /No kubeconfig names a cluster/],
    [['check', '--kubeconfig', 'missing'], /missing: Cannot read it/],
    [['check', '-f', 'so.yaml', '-A'], /cannot be used with/],
    [['check', '-f', 'so.yaml', '--keda-version', 'latest'], /as in 2\.19/],
    [['check', '-f', 'so.yaml', '--bootstrap-server', 'kafka'], /HOST:PORT/],
    [['check', '-f', 'so.yaml', '--policy', 'policy.yaml'], /policy\.yaml:2/],
    [['check', '-f', 'so.yaml', '--baseline', 'so.yaml'], /must be a report/],
    [['check', '-f', 'so.yaml', '--interactive'], /needs a terminal/],
    [['check', '-n', ''], /namespace's name/],
    [['fix', '-f', '-'], /cannot write to standard input/],
    [['explain', 'topic-mising'], /Did you mean the rule topic-missing/],
  ];
  for (const [args, stderr] of cases) {
    const outcome = await offline(args, { cwd });
    t.match(outcome, { code: 2, stdout: /^$/, stderr }, args.join(' '));
    t.notMatch(outcome.stderr, /^\s+at |unexpectedly/m);
  }
});

t.test('check: flags reach the engine, also from before the command', async (t) => {
  const cwd = folderWith({ 'policy.yaml': { kedaVersion: '2.19', rules: { 'lag-threshold-slo': 'warning' } } });
  const object = scaledObject({ annotations: slo, metadata: { lagThreshold: '2000', offsetResetPolicy: 'first' } });
  const stdin = yamlOf({ ...object, metadata: { ...object.metadata, namespace: undefined } });
  const check = (...args) => offline(['-n', 'audit', 'check', '-f', '-', '-o', 'json', '--policy', 'policy.yaml', ...args], { cwd, stdin });
  const [found] = (await check()).report.objects;
  t.equal(found.namespace, 'audit');
  t.same(verdicts(found), ['error trigger-invalid', 'warning lag-threshold-slo']);
  t.same(verdicts((await check('--keda-version', '2.99')).report.objects[0]), ['warning trigger-invalid', 'warning lag-threshold-slo']);
});

t.test('check -f loads no client and dials nothing', async (t) => {
  const listener = await startStandIn();
  t.teardown(listener.close);
  const cwd = folderWith({
    'so.yaml': scaledObject({ metadata: { bootstrapServers: listener.address } }),
    'policy.yaml': { clusters: [{ bootstrapServers: [listener.address] }] },
    config: {
      clusters: [{ name: 'c', cluster: { server: `https://${listener.address}` } }],
      contexts: [{ name: 'c', context: { cluster: 'c' } }],
      'current-context': 'c',
    },
    'spy.cjs': "process.on('exit', () => require('node:fs').writeFileSync('loaded', process.moduleLoadList.join('\\n')));",
  });
  const env = { KUBECONFIG: 'config', NODE_OPTIONS: '--require=./spy.cjs' };
  // Both clients load these of Node's modules as soon as they are loaded themselves.
  const networkModules = () => read(cwd, 'loaded').match(/^NativeModule (tls|https)$/gm);
  t.match(await offline(['check', '-f', 'so.yaml', '--policy', 'policy.yaml', ...facts], { cwd, env }), { code: 0 });
  t.equal(networkModules(), null);
  t.equal(listener.accepted(), 0);
  await offline(['check', '-f', 'so.yaml', `--bootstrap-server=127.0.0.1:${await freePort()}`], { cwd, env });
  t.ok(networkModules(), 'and a live check does load one');
});

t.test('a long report reaches a slow reader whole, and a reader that leaves causes no noise', async (t) => {
  const cwd = folderWith({
    'all.yaml': Array.from({ length: 500 }, (_, index) => ({ ...slow, metadata: { ...slow.metadata, name: `o${index}` } })),
  });
  const piped = (reader) =>
    run('bash', ['-o', 'pipefail', '-c', `"$0" "$1" check -f all.yaml -o json | ${reader}`, process.execPath, built], {
      cwd,
      env: bareEnv,
    });
  t.equal(JSON.parse((await piped('dd bs=512 status=none')).stdout).objects.length, 500);
  t.same(await piped('head -c 1'), { code: 1, stdout: '{', stderr: '' });
  t.match(await piped('cat > /dev/null; "$0" "$1" check -f all.yaml > /dev/full'), { code: 2, stderr: /could not be written/ });
});

t.test('audit prints every format, and a baseline fails only what is new', async (t) => {
  const cwd = folderWith({ 'apps/so.yaml': slow });
  for (const format of formats)
    t.match(await offline(['audit', '-f', 'apps', '-o', format], { cwd }), { code: 1, stdout: /lag-threshold-slo/ }, format);
  writeFileSync(join(cwd, 'last.json'), (await offline(['audit', '-f', 'apps', '-o', 'json'], { cwd })).stdout);
  const against = async (object) => {
    writeFileSync(join(cwd, 'apps/so.yaml'), `# Moved down.\n${yamlOf(object)}`);
    return (await offline(['check', '-f', 'apps', '--baseline', 'last.json'], { cwd })).code;
  };
  t.equal(await against(scaledObject({ annotations: slo, metadata: { lagThreshold: '3000' } })), 0);
  t.equal(await against(scaledObject({ annotations: slo, metadata: { lagThreshold: '3000' }, spec: { minReplicaCount: 99 } })), 1);
});

t.test('fix', async (t) => {
  await t.test('changes only the needed lines, and a second run nothing', async (t) => {
    const object = scaledObject({
      annotations: slo,
      metadata: { lagThreshold: '2000' },
      spec: { minReplicaCount: 30, maxReplicaCount: 40 },
    });
    const before = `# Ours.\n${yamlOf(object).replace('"2000"', "'2000' # tuned")}---\nkind: Other\n`.replaceAll('\n', '\r\n');
    const after = before.replace("'2000'", "'300'").replace('Count: 30', 'Count: 24').replace('Count: 40', 'Count: 24');
    const cwd = folderWith({ 'so.yaml': before, 'copy/so.yaml': before });
    const dry = await offline(['fix', '-f', 'so.yaml', '--dry-run', ...facts], { cwd });
    t.match(dry, { code: 0, stderr: /Would make 3 fixes in 1 object/ });
    t.equal(read(cwd, 'so.yaml'), before);
    await run('git', ['apply', '-p0', '--unidiff-zero', '-'], { cwd: join(cwd, 'copy'), stdin: dry.stdout });
    t.equal(read(cwd, 'copy/so.yaml'), after, 'the diff applies');
    t.match(await offline(['fix', '-f', 'so.yaml', ...facts], { cwd }), { code: 0, stdout: /Made 3 fixes/ });
    t.equal(read(cwd, 'so.yaml'), after);
    t.match(await offline(['fix', '-f', 'so.yaml', ...facts], { cwd }), { code: 0, stdout: /^Nothing was changed/ });
    t.match(await offline(['fix', '-f', 'so.yaml', '--rule', 'persistent-lag-off', '--dry-run'], { cwd }), {
      stdout: /^\+ +useCachedMetrics: true/m,
    });
  });

  await t.test('follows a fix that brings an error to light, and refuses one whose error it cannot cure', async (t) => {
    const misspelt = scaledObject({ annotations: slo, metadata: { lagThreshold: null, lagTreshold: '2000' } });
    const hopeless = scaledObject({
      name: 'b',
      annotations: { ...slo, 'processing-time': '1m' },
      metadata: { lagThreshold: null, lagTreshold: '2000' },
    });
    const cwd = folderWith({
      'a/so.yaml': misspelt,
      'b/so.yaml': hopeless,
      'c/so.yaml': scaledObject({ metadata: { topic: 'order.v1' } }),
    });
    t.match(await offline(['fix', '-f', 'a', '--rule', 'unknown-key'], { cwd }), { code: 0 });
    t.match(read(cwd, 'a/so.yaml'), 'lagThreshold: "300"');
    t.match(await offline(['fix', '-f', 'b'], { cwd }), { code: 1, stdout: /would bring error\[lag-threshold-slo\]/ });
    t.equal(read(cwd, 'b/so.yaml'), yamlOf(hopeless));
    t.match(await offline(['fix', '-f', 'c', ...facts], { cwd }), {
      code: 1,
      stdout: /left error\[topic-missing\][^]*Nothing was changed/,
    });
  });

  await t.test('on any mix of faults: no new error, and a fixed point', async (t) => {
    const faults = [
      { spec: { minReplicaCount: 30 } },
      { spec: { maxReplicaCount: 60, fallback: { failureThreshold: 3, replicas: 50 } } },
      { spec: { minReplicaCount: 0, cooldownPeriod: 30 } },
      { spec: { idleReplicaCount: 1 } },
      { metadata: { allowIdleConsumers: 'true', limitToPartitionsWithLag: 'true' } },
      { metadata: { excludePersistentLag: true, lagThreshold: 2000 } },
      { metadata: { bootstrapServers: `PLAINTEXT://${broker}`, scaleToZeroOnInvalidOffset: 'true' } },
    ];
    const objects = Array.from({ length: 2 ** faults.length }, (_, mask) => {
      const part = (key) => Object.assign({}, ...faults.filter((_, bit) => mask & (1 << bit)).map((fault) => fault[key]));
      return scaledObject({
        name: `o${mask}`,
        annotations: slo,
        spec: { ...part('spec'), scaleTargetRef: { name: `o${mask}` } },
        metadata: part('metadata'),
      });
    });
    const cwd = folderWith({ 'so.yaml': objects });
    const errors = async () => {
      const { report } = await offline(['check', '-f', 'so.yaml', '-o', 'json', ...facts], { cwd });
      return report.objects.flatMap((object) =>
        verdicts(object)
          .filter((each) => each.startsWith('error'))
          .map((each) => `${object.name} ${each}`),
      );
    };
    const before = await errors();
    const fix = () => offline(['fix', '-f', 'so.yaml', '--severity', 'info', ...facts], { cwd });
    await fix();
    const [text, after] = [read(cwd, 'so.yaml'), await errors()];
    t.same(
      after.filter((error) => !before.includes(error)),
      [],
    );
    t.ok(after.length < before.length / 3, `${after.length} of ${before.length} errors are left`);
    await fix();
    t.equal(read(cwd, 'so.yaml'), text);
  });
});

t.test('explain', async (t) => {
  t.match(await offline(['explain']), { code: 0, stdout: /^topic-missing +error +A named topic does not exist$/m });
  const sentence = read(root, 'docs/rules/lag-threshold-slo.md').split('\n')[2];
  t.match((await offline(['explain', 'lag-threshold-slo'])).stdout, `lag-threshold-slo\n\n${sentence}\n`);

  const running = (name, replicas) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'orders' },
    spec: { replicas },
  });
  const cases = [
    [{ metadata: { lagThreshold: '100' } }, 2, /ceil\(400 \/ lagThreshold 100\) = 4\.[^]*4 replicas\. The lag sets it[^]*It has 2 now/],
    [
      { metadata: { lagThreshold: '10' } },
      4,
      /4 partitions × lagThreshold 10 = 40, which the lag exceeds[^]*4 replicas\. The partition count limits it/,
    ],
    [{ metadata: { lagThreshold: '85' } }, 1, /KEDA caps only from 425[^]*5 replicas/],
    [{ metadata: { lagThreshold: '100' }, spec: { maxReplicaCount: 3 } }, 3, /3 replicas\. maxReplicaCount 3 limits it/],
    [
      { spec: { minReplicaCount: 3 } },
      4,
      /3 replicas\. minReplicaCount 3 holds it up[^]*scales down once the lag has asked for that for 300s/,
    ],
    [{ metadata: { lagThreshold: '95' } }, 4, /= 5, but that is within its tolerance[^]*4 replicas\. The HPA's tolerance/],
    [{ metadata: { activationLagThreshold: '400' }, spec: { minReplicaCount: 0 } }, 0, /No: 400 is not above[^]*0 replicas/],
    [{ metadata: { topic: 'gone' } }, 1, /KEDA's poll fails\. The topic does not exist/],
  ];
  const objects = cases.flatMap(([change, replicas], index) => [
    scaledObject({ ...change, name: `o${index}`, spec: { ...change.spec, scaleTargetRef: { name: `o${index}` } } }),
    running(`o${index}`, replicas),
  ]);
  const { apiVersion, spec } = scaledObject({ metadata: { lagThreshold: '100' } });
  const job = {
    apiVersion,
    kind: 'ScaledJob',
    metadata: { name: 'job' },
    spec: { jobTargetRef: { template: {} }, maxReplicaCount: 3, triggers: spec.triggers },
  };
  const cwd = folderWith({ 'so.yaml': [...objects, job], 'kafka.yaml': snapshotOf(kafkaWith(4, 100)) });
  const { code, stdout } = await offline(['explain', '-f', 'so.yaml', '--snapshot', 'kafka.yaml'], { cwd });
  const explained = stdout.split(/^(?=Scaled)/m);
  t.equal(code, 0);
  cases.forEach(([, , expected], index) => t.match(explained[index], expected));
  t.match(explained[0], /^ +3 +1000 +1100 +100 {2}█{30}$/m);
  t.match(explained.at(-1), /3 jobs\. maxReplicaCount 3 limits it: the lag asks for 4/);
  t.match(await offline(['explain', 'o0', '-f', 'so.yaml'], { cwd }), { code: 2, stdout: /Not known/, stderr: /add --live or --snapshot/ });
});

t.test('check --interactive, in a terminal', async (t) => {
  const object = scaledObject({
    annotations: slo,
    metadata: { lagThreshold: '2000' },
    spec: { minReplicaCount: 0, cooldownPeriod: 30, maxReplicaCount: 30 },
  });
  const cwd = folderWith({ 'so.yaml': object, 'policy.yaml': { forbidExemptions: ['max-over-partitions'] } });
  const terminal = inTerminal(t, ['check', '-f', 'so.yaml', '-i', '--policy', 'policy.yaml', ...facts], { cwd });
  t.match(await terminal.see('[q]uit?'), /\(1 of \d\) error\[lag-threshold-slo\][^]*^\+ +lagThreshold: "300"$/m);
  t.match(terminal.raw(), '\x1b[31m', 'in colour');
  terminal.type('w\n');
  t.match(await terminal.see('[q]uit?'), 'total lag');
  terminal.type('f\n');
  t.match(await terminal.see('[q]uit?'), /Saved so\.yaml[^]*\(2 of \d\) error\[scale-to-zero-cooldown\]/);
  terminal.type('e\n');
  await terminal.see('The reason');
  terminal.type('no: "batch" # only\n');
  const third = await terminal.see('[q]uit?');
  const line =
    read(cwd, 'so.yaml')
      .split('\n')
      .findIndex((text) => text.includes('maxReplicaCount')) + 1;
  t.match(third, `so.yaml:${line} `, 'lines follow the edits');
  t.match(third, '[f]ix, [w]hy', 'a forbidden exemption is not offered');
  terminal.type('s\n');
  await terminal.see('[q]uit?');
  terminal.type('q\n');
  t.equal(await terminal.exitCode(), 0);
  const [after] = (await offline(['check', '-f', 'so.yaml', '-o', 'json', ...facts], { cwd })).report.objects;
  t.same(verdicts(after), ['warning max-over-partitions']);
  t.match(after.exempted, [{ rule: 'scale-to-zero-cooldown', reason: 'no: "batch" # only' }]);

  writeFileSync(join(cwd, 'so.yaml'), yamlOf(slow));
  const second = inTerminal(t, ['check', '-f', 'so.yaml', '-i'], { cwd, env: { NO_COLOR: '1' } });
  await second.see('[q]uit?');
  writeFileSync(join(cwd, 'so.yaml'), `# Edited meanwhile.\n${yamlOf(slow)}`);
  second.type('f\n');
  t.match(await second.see('[q]uit?'), 'It has changed since it was read');
  second.type('\x04');
  t.equal(await second.exitCode(), 1, 'the end of input quits');
  t.equal(read(cwd, 'so.yaml'), `# Edited meanwhile.\n${yamlOf(slow)}`);
  t.notMatch(second.raw(), '\x1b[31m', 'NO_COLOR');
});

t.test("in a tree of environments, each object gets its own Kafka's KafkaTopic", async (t) => {
  const topic = (namespace, partitions) => ({
    apiVersion: 'kafka.strimzi.io/v1beta2',
    kind: 'KafkaTopic',
    metadata: { name: 'orders.v1', namespace, labels: { 'strimzi.io/cluster': 'main' } },
    spec: { partitions },
  });
  const reading = (namespace) =>
    scaledObject({ spec: { minReplicaCount: 6 }, metadata: { bootstrapServers: `main-kafka-bootstrap.${namespace}:9092` } });
  const checked = async (files) => (await offline(['check', '-f', '.', '-o', 'json'], { cwd: folderWith(files) })).report.objects[0];
  const tooMany = { rule: 'min-over-partitions', message: 'on 3 partitions' };
  t.match((await checked({ 'so.yaml': reading('dev'), 'topics.yaml': [topic('prod', 24), topic('dev', 3)] })).findings, [tooMany]);
  const folders = { 'dev/topic.yaml': topic('kafka', 3), 'prod/topic.yaml': topic('kafka', 24) };
  t.match((await checked({ ...folders, 'dev/so.yaml': reading('kafka') })).findings, [tooMany]);
  const { unchecked } = await checked({ ...folders, 'base/so.yaml': reading('kafka') });
  t.match(unchecked.find(({ rules }) => rules.includes('min-over-partitions')).reason, 'different partition counts');
});

t.test('credentials in place of an address are never printed', async (t) => {
  for (const bootstrapServers of [
    'Endpoint=sb://hub.invalid/;SharedAccessKey=hunter2',
    'user:hunter2,x@a.b:9092',
    'Key=hunter2;a.b:9092',
  ]) {
    const cwd = folderWith({ 'so.yaml': scaledObject({ metadata: { bootstrapServers } }) });
    for (const command of ['check', 'check -o json', 'fix --dry-run']) {
      const { stdout, stderr } = await offline([...command.split(' '), '-f', 'so.yaml', ...facts], { cwd });
      t.match(stdout + stderr, 'a login or a connection string');
      t.notMatch(stdout + stderr, 'hunter2');
    }
  }
});

t.test('a KEDA version that is not modelled is noted', async (t) => {
  const cwd = folderWith({ 'so.yaml': scaledObject() });
  t.match((await offline(['check', '-f', '.', '--keda-version', '2.15'], { cwd })).stdout, /KEDA 2.15 is not .* as for 2.18/);
  t.notMatch((await offline(['check', '-f', '.', '--keda-version', '2.19.1'], { cwd })).stdout, 'note');
});

t.test('a pipe gets colour only when forced, in CI too', async (t) => {
  const traffic = 'time,messages_per_second\n2026-04-17T13:00:00Z,5\n2026-04-17T13:01:00Z,900\n2026-04-17T13:02:00Z,5\n';
  const cwd = folderWith({ 'so.yaml': slow, 'traffic.csv': traffic });
  for (const command of ['check', 'audit', 'fix --dry-run', 'simulate --traffic traffic.csv']) {
    const args = [...command.split(' '), '-f', 'so.yaml', ...facts];
    t.notMatch((await offline(args, { cwd })).stdout, '\x1b', command);
    t.match((await offline(args, { cwd, env: { FORCE_COLOR: '1' } })).stdout, '\x1b', `${command}, forced`);
  }
});

t.test('long work shows progress, on a terminal only', async (t) => {
  const silent = await startStandIn();
  t.teardown(silent.close);
  const cwd = folderWith({ 'so.yaml': scaledObject() });
  const args = ['check', '-f', 'so.yaml', '--bootstrap-server', silent.address, '--kafka-timeout', '1s'];
  const terminal = inTerminal(t, args, { cwd });
  t.match(await offline(args, { cwd }), { code: 2, stdout: /gave no answer/, stderr: /^$/ });
  await terminal.see('Checking 1 object against Kafka');
  t.equal(await terminal.exitCode(), 2);
});

t.test('check --watch follows a file', async (t) => {
  const cwd = folderWith({ 'so.yaml': slow });
  const watcher = follow(t, process.execPath, [built, 'check', '-f', 'so.yaml', '--interval', '1h'], { cwd });
  t.match(await watcher.see('1 object'), 'lag-threshold-slo');
  await offline(['fix', '-f', 'so.yaml'], { cwd });
  t.notMatch(await watcher.see('1 object'), 'error[');
});

t.test('completion in bash', async (t) => {
  const script = `source <(kubectl-keda_kafka completion bash); COMP_WORDS=(kubectl-keda_kafka "$@"); COMP_CWORD=$#; _keda_kafka; echo "\${COMPREPLY[*]}"`;
  const complete = async (...words) =>
    (await run('bash', ['-c', script, 'bash', ...words], { env: { ...bareEnv, PATH: `${bin}:${process.env.PATH}` } })).stdout.trim();
  t.equal(await complete('ex'), 'explain');
  t.equal(await complete('check', '--fail'), '--fail-on');
  t.equal(await complete('check', '--fail-on', ''), 'error warning info');
  t.equal(await complete('explain', 'topic-m'), 'topic-missing');
});
