import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { marked } from 'marked';
import t from 'tap';
import { render } from '../../report/render.ts';
import { startBrowser } from '../lab/browser.ts';
import { fleet, kafkaWith, manifest, reportOn } from './sample.ts';

const browser = await startBrowser();
t.teardown(() => browser.close());

/** Opens the report from a file, and fails the test if the page errs or asks for anything else. */
async function open(t, report, options = {}) {
  const file = join(t.testdir(), 'report.html');
  writeFileSync(file, await render(report, 'html'));
  const page = await browser.newPage(options);
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => faults.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || faults.push(request.url()));
  t.teardown(async () => {
    await page.close();
    if (faults.length > 0) throw new Error(faults.join('\n'));
  });
  await page.goto(pathToFileURL(file).href);
  return page;
}

const names = (page) => page.locator('.name b').allTextContents();
const hostile = `</script><!--<img src=x onerror=alert(1)>"'&amp; [a](b) *c* \`d\` | @e www.f.invalid https://g.invalid ]]>`;
const hostileReport = () =>
  reportOn(
    {
      [hostile]: manifest({ name: hostile, namespace: hostile, topic: hostile, threshold: 2000 }),
      exempted: manifest({ threshold: 2000, annotations: { 'keda-kafka/ignore.lag-threshold-slo': hostile } }),
    },
    {
      scope: hostile,
      notes: [hostile],
      problems: [{ message: hostile }],
      audit: { health: [{ component: hostile, state: 'unknown', detail: hostile }] },
    },
  );

t.test('5,000 objects can be searched and filtered', async (t) => {
  const { files, kafka } = fleet(5000);
  const report = await reportOn(files, { kafka, audit: {} });
  const having = (test) => report.objects.filter((object) => object.findings.some(test));
  const failing = having(({ severity }) => severity === 'error');
  const page = await open(t, report);
  t.equal(await page.textContent('.verdict h2'), `${failing.length} of 5,000 autoscalers have errors`);
  t.equal(await page.locator('details.error').count(), 50, 'one page is laid out, worst first');
  await page.click('#more');
  t.equal(await page.textContent('#count'), 'Showing 100 of 5000');

  await page.fill('#search', 'TRACKER-4999');
  t.same(await names(page), ['tracker-4999']);
  t.ok(await page.isVisible('svg'), 'a few matches open by themselves');
  await page.fill('#search', 'no-such-thing');
  t.equal(await page.textContent('#count'), 'No object matches.');

  await page.click('.tile.error');
  t.equal(await page.textContent('#count'), `Showing 50 of ${failing.length} that match`);
  await page.click('a[data-value="topic-missing"]');
  await page.selectOption('#namespace', 'search');
  const expected = having(({ rule }) => rule === 'topic-missing').filter(({ namespace }) => namespace === 'search');
  t.same((await names(page)).sort(), expected.map(({ name }) => name).sort());
});

t.test('an object shows its fix, and its lag against its bounds', async (t) => {
  const report = await reportOn(
    { 'so.yaml': manifest({ threshold: 2000, max: 2 }) },
    { kafka: kafkaWith({ orders: [4000, 2000, 0, 1000] }) },
  );
  const page = await open(t, report, { viewport: { width: 390, height: 800 } });
  t.match(await page.innerText('details'), /Fix: Set lagThreshold to "300"[^]*Lag 7,000[^]*Replicas allowed: 1 to 2/);
  const bars = await page.locator('svg').first().locator('.lag').getAttribute('d');
  t.same(
    [...bars.matchAll(/ (\d+)V(\d+)/g)].map(([, bottom, top]) => bottom - top),
    [80, 40, 20],
  );
  t.same(await page.locator('.value').allTextContents(), ['4', '4']);
  t.equal(await page.locator('path.over').count(), 1, 'it wants more than it may have');
  t.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), 'it fits a phone');
});

t.test('it can be read without scripts', async (t) => {
  const page = await open(t, await reportOn({ 'so.yaml': manifest() }), { javaScriptEnabled: false });
  t.equal(await page.textContent('.verdict h2'), 'No errors or warnings from the rules that ran');
  await page.click('summary');
  t.match(await page.innerText('details'), /partly checked[^]*Kafka was not asked[^]*Lag was not read/);
  t.notOk(await page.isVisible('#search'));
});

t.test('text stays text in HTML', async (t) => {
  const page = await open(t, await hostileReport());
  t.same([await page.locator('img').count(), await page.locator('script').count()], [0, 2]);
  await page.selectOption('#namespace', hostile);
  await page.fill('#search', '"\'&amp;');
  t.same(await names(page), [hostile]);
});

t.test('text stays text in Markdown and JUnit', async (t) => {
  const report = await hostileReport();
  const page = await browser.newPage();
  const parsed = (text, type, selectors) =>
    page.evaluate(
      ([source, mime, queries]) => {
        const document = new globalThis.DOMParser().parseFromString(source, mime);
        return queries.map(([query, attribute]) =>
          [...document.querySelectorAll(query)].map((node) => (attribute ? node.getAttribute(attribute) : node.textContent)),
        );
      },
      [text, type, selectors],
    );

  const [foreign, headings, cells] = await parsed(marked(await render(report, 'markdown')), 'text/html', [
    ['img, a, em, code, script'],
    ['h3'],
    ['td'],
  ]);
  t.same([foreign, headings], [[], [`ScaledObject ${hostile}/${hostile}`]]);
  t.equal(cells.filter((cell) => cell === hostile).length, 4, 'the problem, the health detail, the namespace and the reason');

  const queries = [['parsererror'], ['testsuite', 'name'], ['testsuites', 'failures'], ['failure'], ['error', 'message']];
  const [faults, suites, [declared], failures, errors] = await parsed(await render(report, 'junit'), 'text/xml', queries);
  t.same([faults, suites, errors], [[], ['Input', `ScaledObject ${hostile}/${hostile}`, 'ScaledObject shop/orders'], [hostile]]);
  t.same([Number(declared), failures.length], [report.summary.errors, report.summary.errors]);
  const warned = await reportOn({ 'so.yaml': manifest({ threshold: 10 }) });
  t.match(await render(warned, 'junit'), 'failures="0"');
  t.match(await render(warned, 'junit', { failOn: 'warning' }), 'failures="1"');
});
