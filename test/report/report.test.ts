import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';
import { parse as parseCsv } from 'csv-parse/sync';
import fc from 'fast-check';
import t from 'tap';
import { parse } from 'yaml';
import { unknown } from '../../core/fact.ts';
import { unknownFacts } from '../../core/kafka.ts';
import { evaluate } from '../../facts/evaluate.ts';
import { parseDocument } from '../../facts/files/documents.ts';
import { parseBaseline } from '../../report/baseline.ts';
import { buildReport, reportObject } from '../../report/build.ts';
import { exitCode } from '../../report/exit-code.ts';
import { formats, render } from '../../report/render.ts';
import { terminalJson, terminalLines, terminalText } from '../../report/terminal.ts';
import { fleet, kafkaWith, manifest, reportOn } from './sample.ts';

const kafka = kafkaWith({ orders: [100, 200, 0, 400], refunds: [0, 0, 0, 0] });
const tooHigh = manifest({ threshold: 2000 });
const exempt = { 'keda-kafka/ignore.lag-threshold-slo': 'Nightly batch' };
const json = async (report) => JSON.parse(await render(report, 'json'));
const baselineOf = async (report) => parseBaseline(parseDocument(await render(report, 'json'), 'baseline.json'));
const down = unknown('kafka.kafka:9092 refused the connection.', { stage: 'TCP', field: 'bootstrapServers', remedy: 'Check the port.' });
const kafkaDown = (request) => unknownFacts(request, down);
const health = [
  { component: 'operator', state: 'healthy', detail: 'It is ready.' },
  { component: 'metrics-api', state: 'unhealthy', detail: 'The external metrics API is down.' },
];

/** Something of every kind that a report can hold. */
const mixed = (input = {}) =>
  reportOn(
    {
      'my apps/so.yaml': tooHigh,
      '<stdin>': manifest({ name: 'piped', max: 40 }),
      'batch.yaml': manifest({ name: 'batch', threshold: 2000, annotations: exempt }),
      'broken.yaml': 'kind: [',
    },
    { kafka, notes: ['Namespaces could not be listed.'], audit: { health }, ...input },
  );

t.test('json', async (t) => {
  const report = await json(await reportOn({ 'so.yaml': tooHigh }, { kafka }));
  t.strictSame([report.version, report.summary, report.problems], [1, { objects: 1, errors: 1, warnings: 0, infos: 0 }, []]);
  t.hasStrict(report.objects[0], {
    ...{ kind: 'ScaledObject', namespace: 'shop', name: 'orders', file: 'so.yaml', exempted: [], replicas: { min: 1, max: 4 } },
    findings: [
      { rule: 'lag-threshold-slo', severity: 'error', path: 'spec.triggers[0].metadata.lagThreshold', line: 21, column: 23, fixable: true },
    ],
    triggers: [{ index: 0, partitions: 4, lag: 700, metric: 700, active: true, wantedReplicas: 1 }],
  });
  const triggerOf = async (text, input) => (await json(await reportOn({ 'so.yaml': text }, input))).objects[0].triggers[0];
  t.strictSame(await triggerOf(manifest(), {}), { index: 0, topics: ['orders'], lagThreshold: 300 }, 'unknown is left out, not zero');
  t.same(Object.keys(await triggerOf(manifest({ topic: 'absent' }), { kafka })), ['index', 'topics', 'lagThreshold', 'error']);
});

t.test('text', async (t) => {
  const report = await reportOn({ 'orders/so.yaml': tooHigh }, { kafka });
  const { message, fix } = report.objects[0].findings[0];
  const text = await render(report, 'text');
  t.same(text.split('\n').slice(0, 5), [
    `error[lag-threshold-slo]: ${message}`,
    '  orders/so.yaml:21  ScaledObject shop/orders',
    '  21 |         lagThreshold: "2000"',
    '     |                       ^^^^^^',
    `  fix: ${fix}`,
  ]);
  t.match(text, /\n1 object: 1 error\. Some rules did not run on 1 object\.\n$/);
  t.notMatch(text, '\x1b');
  t.match(await render(report, 'text', { colour: true }), '\x1b[31merror[lag-threshold-slo]');
  t.match(await render(await reportOn({ 'so.yaml': manifest() }), 'text'), /Kafka was not asked[^]*no findings from the rules that ran/);
  t.equal(await render(await reportOn({}), 'text'), 'No object with a Kafka trigger was checked.\n');
  const oneLine = await render(await reportOn({ 'so.json': JSON.stringify(parse(tooHigh)) }), 'text');
  t.match(oneLine, '  1 | … "lagThreshold":"2000"\n    |                  ^^^^^^\n');
});

t.test('exit codes', async (t) => {
  const warned = await reportOn({ 'so.yaml': manifest({ max: 40 }) }, { kafka });
  t.same(
    ['error', 'warning', 'info'].map((failOn) => exitCode(warned, failOn)),
    [0, 1, 1],
  );
  t.equal(exitCode(await reportOn({ 'so.yaml': tooHigh })), 1);
  t.equal(exitCode(await reportOn({ 'so.yaml': manifest({ threshold: 2000, annotations: exempt }) })), 0);
  t.equal(exitCode(await mixed()), 2, 'a problem');
  t.equal(exitCode(await reportOn({ 'so.yaml': manifest() }, { kafka: kafkaDown })), 2, 'live facts were not obtained');
  const accepted = manifest({ annotations: { 'keda-kafka/ignore.kafka-access': 'No route from CI' } });
  t.equal(exitCode(await reportOn({ 'so.yaml': accepted }, { kafka: kafkaDown })), 0);
  t.equal(exitCode(await reportOn({}, { audit: { health } })), 1, 'a fault of the whole cluster');
  t.equal(exitCode(await reportOn({}, { audit: { health, level: 'off' } })), 0);
});

t.test('baselines', async (t) => {
  const baseline = await baselineOf(await reportOn({ 'so.yaml': tooHigh }, { kafka, audit: { health } }));
  const codeOf = async (files, input = {}) => exitCode(await reportOn(files, { kafka, baseline, ...input }));
  const moved = `# a comment\n${manifest({ threshold: 5000 })}`.replace(
    '  triggers:\n',
    '  triggers:\n    - { type: cron, metadata: {} }\n',
  );
  t.equal(await codeOf({ 'elsewhere.yaml': moved }, { audit: { health } }), 0, 'another file, line, index and number');
  t.equal(await codeOf({ 'so.yaml': manifest({ threshold: 2000, name: 'other' }) }), 1, 'another object');
  t.equal(await codeOf({ 'so.yaml': manifest({ threshold: 2000, topic: 'refunds' }) }), 1, 'another topic');

  const copied = await reportOn({ 'copy/so.yaml': tooHigh, 'so.yaml': tooHigh }, { kafka, baseline });
  t.same(
    copied.objects.map(({ findings }) => findings[0].known),
    [undefined, true],
    'a copy is new',
  );
  t.match(await render(copied, 'text'), /^(?![^]*^ {2}so\.yaml)[^]*1 new, 1 in the baseline/m);

  const [warning, error] = [{ 'so.yaml': manifest({ threshold: 10 }) }, { 'so.yaml': tooHigh }];
  t.equal(await codeOf(error, { baseline: await baselineOf(await reportOn(warning)) }), 1, 'risen in severity');
  t.equal(exitCode(await reportOn(warning, { baseline }), 'warning'), 0, 'fallen in severity');
  const named = (topic) => ({
    'so.yaml': manifest({ threshold: 2000, topic }).replace('- type: kafka', '- name: main\n      type: kafka'),
  });
  t.equal(await codeOf(named('refunds'), { baseline: await baselineOf(await reportOn(named('orders'))) }), 0, 'a named trigger');

  const refused = (text, reason) => t.throws(() => parseBaseline(parseDocument(text, 'b.json')), reason);
  refused('{"version": "2.1.0", "runs": []}', /b.json:1: A baseline must be a report/);
  refused('', /must be a report/);
  refused('{"objects": [],\n"version": 2}', /b.json:2: .* version 1/);
  refused(
    '{"version": 1, "objects": [{"findings": [\n{"rule": "a"}]}]}',
    /b.json:2: objects\[0\].findings\[0\] needs a rule and a severity/,
  );
});

t.test('stored findings stand in, with their age, only where Kafka could not be read', async (t) => {
  const object = parse(manifest());
  object.metadata.uid = 'u1';
  const finding = (rule) => ({ rule, severity: 'error', path: ['spec'], message: 'Stored.', fix: 'Mend it.', identity: '' });
  const stored = [{ subject: { uid: 'u1' }, writtenAt: new Date(0), findings: [finding('topic-missing'), finding('lag-threshold-slo')] }];
  const reportWith = async (source) =>
    buildReport({ stored, objects: (await evaluate([{ object, origin: 'cluster' }], { policy: {}, kafka: source })).map(reportObject) });
  const report = await reportWith(kafkaDown);
  t.same(
    report.objects[0].findings.map(({ rule }) => rule),
    ['topic-missing', 'kafka-access'],
  );
  t.match(await render(report, 'text', { now: new Date(3 * 3600_000) }), 'Stored. (From the stored Report, written 3 hours ago.)');
  t.same((await reportWith(kafka)).objects[0].findings, []);
});

t.test('an audit', async (t) => {
  const report = await mixed();
  const { audit, summary } = await json(report);
  t.strictSame(summary, { objects: 3, errors: 2, warnings: 1, infos: 0 });
  t.same(
    audit.rules.map(({ rule }) => rule),
    ['lag-threshold-slo', 'max-over-partitions'],
  );
  t.same(audit.exemptions, [
    { kind: 'ScaledObject', namespace: 'shop', name: 'batch', rule: 'lag-threshold-slo', reason: 'Nightly batch' },
  ]);
  const files = {
    a: manifest({ namespace: 'a' }),
    b: manifest({ namespace: 'b', max: 40 }),
    c: manifest({ namespace: 'c', threshold: 2000 }),
  };
  t.same(
    (await reportOn(files, { kafka, audit: {} })).audit.namespaces.map(({ namespace }) => namespace),
    ['c', 'b', 'a'],
  );
  t.match(await render(report, 'text'), /^shop +3 +1 +1 +0$/m);

  for (const format of formats) {
    const output = await render(report, format);
    const expected = [
      'metrics API is down',
      'not valid YAML',
      'could not be listed',
      'not in a cluster',
      ...(format === 'github' ? [] : ['Nightly batch']),
    ];
    t.same(
      expected.filter((words) => !output.includes(words)),
      [],
      `${format} leaves nothing out`,
    );
  }
  const { files: many, kafka: facts } = fleet(40);
  t.match(await render(await reportOn(many, { kafka: facts, audit: {} }), 'text'), /\d+ more findings/);
});

t.test('sarif', async (t) => {
  const schemaFile = createRequire(import.meta.url).resolve('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
  // The schema is draft 4, which for its keywords differs from draft 7 only in these two names.
  const schema = { ...JSON.parse(readFileSync(schemaFile, 'utf8')), $schema: undefined, id: undefined };
  const uri = /^[\w.~!$&'()*+,;=:@/?#%-]+$/;
  const ajv = new Ajv({ strict: false, unicodeRegExp: false, formats: { uri, 'uri-reference': uri, 'date-time': true } });
  const validate = ajv.compile(JSON.parse(JSON.stringify(schema)));
  const log = JSON.parse(await render(await mixed({ baseline: await baselineOf(await reportOn({ a: tooHigh })) }), 'sarif'));
  validate(log);
  t.equal(validate.errors, null);
  t.notOk(validate({ ...log, runs: [{ ...log.runs[0], results: [{ level: 'info' }] }] }), 'the schema can refuse');
  const [cluster, known, piped, exempted] = log.runs[0].results;
  t.hasStrict(known, { level: 'error', baselineState: 'unchanged' });
  t.strictSame(known.locations[0].physicalLocation, {
    artifactLocation: { uri: 'my%20apps/so.yaml' },
    region: { startLine: 21, startColumn: 23, endColumn: 29 },
  });
  t.same([cluster.baselineState, piped.locations[0].physicalLocation], ['new', { artifactLocation: { uri: 'shop/ScaledObject/piped' } }]);
  t.same(exempted.suppressions, [{ kind: 'inSource', justification: 'Nightly batch' }]);
  t.equal(log.runs[0].invocations[0].executionSuccessful, false);
});

t.test('github', async (t) => {
  const report = await reportOn({ './a,b:c%.yaml': manifest({ threshold: 2000, name: 'x\n::stop-commands::y' }) });
  const lines = (await render(report, 'github')).trimEnd().split('\n');
  t.equal(lines.length, 1 + report.objects[0].findings.length);
  const title = '[lag-threshold-slo] ScaledObject shop/x\\n%3A%3Astop-commands%3A%3Ay';
  t.match(
    lines.find((line) => line.includes('[lag-threshold-slo]')),
    `::error file=a%2Cb%3Ac%25.yaml,line=21,col=23,title=${title}::One replica`,
  );
});

t.test('csv', async (t) => {
  const rows = parseCsv(await render(await mixed(), 'csv'), { columns: true });
  t.same([...new Set(rows.map(({ status }) => status))], ['problem', 'note', 'finding', 'unchecked', 'exempted']);
  t.has(rows[3], { severity: 'error', rule: 'lag-threshold-slo', name: 'orders', file: 'my apps/so.yaml', line: '21' });
  for (const name of ['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t=1', 'a;=1+1', 'a",=1']) {
    const output = await render(await reportOn({ '=file': manifest({ name }) }), 'csv');
    const cells = parseCsv(output).flatMap((row) => row.flatMap((cell) => cell.split(';')));
    t.same(
      cells.filter((cell) => /^\s*[=+@-]/.test(cell)),
      [],
      JSON.stringify(name),
    );
  }
});

t.test('no format passes on a terminal escape', async (t) => {
  const hostile = 'a\x1b[2J\x9b1m\u202e\r\x07\nb';
  const text = manifest({ name: hostile, namespace: hostile, topic: hostile, threshold: 2000, metadata: { [hostile]: hostile } });
  const exempted = manifest({ threshold: 2000, annotations: { 'keda-kafka/ignore.lag-threshold-slo': hostile } });
  for (const audit of [undefined, { health: [{ component: hostile, state: 'unhealthy', detail: hostile }] }]) {
    const report = await reportOn(
      { [hostile]: text, exempted },
      { notes: [hostile], scope: hostile, problems: [{ file: hostile, message: hostile }], audit },
    );
    t.equal(report.objects.length, 2);
    for (const format of formats) t.notMatch(await render(report, format), /[^\P{Cc}\n]|\u202e|\nb[^\w]/u, format);
  }
  t.equal(terminalLines('-a\r\n+\tb\x1b\r'), '-a\n+\tb\\u001b\\u000d');
  const keepsValue = (text) => JSON.parse(terminalJson(text)) === text && !/\p{Cc}/u.test(terminalText(text));
  fc.assert(fc.property(fc.string({ unit: 'binary' }), keepsValue), { seed: 4 });
});

t.test('no format shows a credential', async (t) => {
  const secret = 'hunter2';
  const object = parse(
    manifest({ threshold: 2000, metadata: { password: secret, passwrd: secret, saslJaasConfig: `password="${secret}"` } }),
  );
  const theSecret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's', namespace: 'shop' }, stringData: { topic: secret } };
  const env = [{ name: 'TOPIC', valueFrom: { secretKeyRef: { name: 's', key: 'topic' } } }];
  const workload = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: object.metadata,
    spec: { template: { spec: { containers: [{ name: 'a', env }] } } },
  };
  const list = (...items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const samples = {
    block: manifest({ metadata: { password: secret, passwrd: secret, awsAccessKeyID: secret } }),
    comment: tooHigh.replace('"2000"', `"2000" # ${secret}`).replace('      metadata:', `      metadata: # ${secret}`),
    flow: tooHigh.replace(/ {6}metadata:\n[^]*/, `      metadata: {password: ${secret}, lagThreshold: "2000", token: ${secret}}`),
    oneLine: list(theSecret, object),
    fromSecret: list(theSecret, workload, parse(tooHigh.replace('topic: "orders"', 'topicFromEnv: TOPIC'))),
  };
  for (const [name, text] of Object.entries(samples)) {
    const report = await reportOn({ [name]: text }, { kafka });
    t.ok(report.summary.errors > 0, name);
    const outputs = await Promise.all(formats.map((format) => render(report, format)));
    t.same(
      formats.filter((_, index) => outputs[index].includes(secret)),
      [],
      name,
    );
  }
});
