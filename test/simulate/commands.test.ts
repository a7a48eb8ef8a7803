import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { parse, stringify } from 'yaml';
import { guideObject } from '../../bench/guide-object.ts';
import { startBrowser } from '../lab/browser.ts';
import { startKubernetes } from '../lab/kubernetes.ts';
import { scratchDirectory } from '../lab/processes.ts';
import { offline } from '../plugin/support.ts';

const cwd = scratchDirectory('simulate');
const write = (name, text) => writeFileSync(join(cwd, name), text);
const plugin = (line, options = {}) => offline(line.split(' '), { cwd, ...options });
const json = async (line, options) => JSON.parse((await plugin(`${line} -o json`, options)).stdout);
const assumed = ({ assumptions }, wanted) => assumptions.find(({ name }) => name === wanted);

const minutes = Array.from(
  { length: 40 },
  (_, minute) => `2026-04-17T13:${String(minute).padStart(2, '0')}:00Z,${minute >= 10 && minute < 15 ? 170 : 4}`,
);
write('traffic.csv', ['time,messages_per_second', ...minutes].join('\n'));
write('so.yaml', stringify(guideObject()));
write(
  'snapshot.yaml',
  stringify({
    apiVersion: 'keda-kafka/v1',
    kind: 'KafkaSnapshot',
    clusters: [{ bootstrapServers: ['kafka-bootstrap.kafka:9092'], topics: { 'orders.v1': { partitions: 24 } } }],
  }),
);
write(
  'topic.yaml',
  stringify({ apiVersion: 'kafka.strimzi.io/v1beta2', kind: 'KafkaTopic', metadata: { name: 'orders.v1' }, spec: { partitions: 24 } }),
);
const inputs = '--traffic traffic.csv --snapshot snapshot.yaml';

t.test('partitions come from a snapshot, a KafkaTopic or a flag', async (t) => {
  const sources = { Kafka: '--snapshot snapshot.yaml', KafkaTopic: '-f topic.yaml', flag: '--partitions 24' };
  const reports = await Promise.all(Object.values(sources).map((flags) => json(`simulate -f so.yaml --traffic traffic.csv ${flags}`)));
  t.same(
    reports.map((report) => assumed(report, 'partitions').source),
    Object.keys(sources),
  );
  t.match(reports[0], {
    version: 1,
    simulated: true,
    alarms: 1,
    wakeUps: 0,
    rebalances: Number,
    replicaHours: Number,
    maxDelaySeconds: Number,
  });
  for (const report of reports) t.same({ ...report, assumptions: [] }, { ...reports[0], assumptions: [] });
});

t.test('what is missing or not modelled is named', async (t) => {
  write('bare.yaml', stringify({ ...guideObject(), metadata: { name: 'bare' } }));
  write('cron.yaml', stringify(guideObject({ triggers: [...guideObject().spec.triggers, { type: 'cron', metadata: {} }] })));
  write('silent.csv', 'time,messages_per_second\n0,0\n600,0\n');
  write('brief.csv', 'time,messages_per_second\n0,5\n2,5\n');
  const refusals = {
    'recommend -f so.yaml --partitions 24 --traffic silent.csv --write': /no messages/,
    'recommend -f so.yaml --partitions 24 --traffic brief.csv --write': /lasts 4s/,
    'simulate -f so.yaml --traffic traffic.csv': /partition count.*--partitions/,
    [`simulate -f bare.yaml ${inputs}`]: /keda-kafka\/drain-time, or pass --drain-time/,
    [`simulate -f cron.yaml ${inputs}`]: /"cron" trigger is not modelled/,
    [`simulate -f so.yaml -f bare.yaml ${inputs}`]: /One object .* "orders" in so.yaml/,
    [`simulate -f so.yaml ${inputs} --processing-time 80`]: /Give its unit/,
    [`recommend -f - ${inputs} --write`]: /--write edits a file/,
  };
  for (const [line, stderr] of Object.entries(refusals)) t.match(await plugin(line), { code: 2, stdout: /^$/, stderr }, line);
});

t.test('the terminal shows four charts and the assumptions', async (t) => {
  const { code, stdout } = await plugin(`simulate -f so.yaml ${inputs} --cold-start 9s`, { env: { NO_COLOR: '1' } });
  t.equal(code, 0);
  t.match(
    stdout,
    /Traffic, messages a second\n {2}170 │ {24}█{12}\n[^]*Lag, messages[^]*Waiting time[^]* late {2} +!+\n[^]*Replicas[^]*13:10/,
  );
  t.match(stdout, /cold-start +9s \(flag\)[^]*commit-interval +5s \(default\)[^]*It breaks the 30s SLO in 1 episode\./);
});

t.test('--write and -o yaml give one object, which passes check and holds the SLO', async (t) => {
  write('edit.yaml', `# Keep me\r\n${stringify(guideObject()).replaceAll('\n', '\r\n')}`);
  const printed = await plugin(`recommend -f edit.yaml ${inputs} -o yaml`);
  const report = await json(`recommend -f edit.yaml ${inputs} --write`);
  const text = readFileSync(join(cwd, 'edit.yaml'), 'utf8');
  t.match(text, /^# Keep me\r\n(.*\r\n)+$/);
  t.same(parse(printed.stdout), parse(text));
  t.match(report, {
    holdsSlo: true,
    before: { alarms: 1 },
    after: { alarms: 0 },
    changes: [{ path: 'spec.triggers[0].metadata.lagThreshold', from: '375' }],
  });
  t.match(await json(`simulate -f edit.yaml ${inputs}`), report.after);
  t.match(await plugin('check -f edit.yaml --snapshot snapshot.yaml --fail-on warning'), { code: 0 });
});

t.test('an SLO out of reach exits with 1', async (t) => {
  const { code, stdout } = await plugin('recommend -f so.yaml --traffic traffic.csv --partitions 4');
  t.equal(code, 1);
  t.match(stdout.replaceAll('\n', ' '), /No setting can hold the 30s SLO.* That takes 14 partitions .* a processing time of 23ms/);
});

t.test('a stored object is read by name, and its YAML applies', async (t) => {
  const cluster = await startKubernetes();
  t.teardown(() => cluster.stop());
  await cluster.createNamespaces('orders');
  await cluster.apply(guideObject());
  const { env } = cluster;
  const { stdout } = await plugin(`recommend orders -n orders ${inputs} -o yaml`, { env });
  t.notMatch(stdout, /resourceVersion|managedFields|last-applied|uid/);
  await cluster.kubectlOrThrow(['apply', '-f', '-'], stdout);
  const report = await json(`simulate orders -n orders ${inputs}`, { env });
  t.equal(report.alarms, 0);
  t.equal(assumed(report, 'hpa-tolerance').source, 'cluster');
});

t.test('the HTML draws in a browser, loads nothing, and keeps names as text', async (t) => {
  const name = '<img src=x onerror=alert(1)>';
  write('hostile.yaml', stringify({ ...guideObject(), metadata: { ...guideObject().metadata, name } }));
  write('report.html', (await plugin(`recommend -f hostile.yaml ${inputs} -o html`)).stdout);
  const browser = await startBrowser();
  t.teardown(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 390, height: 800 } });
  const faults = [];
  page.on('console', (message) => faults.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || faults.push(request.url()));
  await page.goto(pathToFileURL(join(cwd, 'report.html')).href, { timeout: 120_000 });

  t.match(await page.locator('header p').textContent(), name);
  t.equal(await page.locator('.verdict h2').textContent(), 'With these changes it holds the 30s SLO.');
  t.same(await page.locator('figcaption b').allTextContents(), [
    'Traffic, messages a second',
    'Lag, messages',
    'Waiting time, seconds',
    'Replicas',
  ]);
  const top = (selector) =>
    page
      .locator('figure')
      .nth(2)
      .locator(selector)
      .evaluate((path) => path.getBBox().y);
  t.ok(
    (await top('path.now')) < (await top('.limit')) && (await top('.limit')) < (await top('path.recommended')),
    'only the old waits cross the SLO',
  );
  t.ok(await page.evaluate('document.documentElement.scrollWidth <= 390'), 'it fits a phone');
  t.same(faults, []);
});
