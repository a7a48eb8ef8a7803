import { setImmediate as tick } from 'node:timers/promises';
import { Registry } from 'prom-client';
import t from 'tap';
import { createLogger } from '../../service/log.ts';
import { readGauge } from '../../service/metrics.ts';
import { repeat } from '../../service/repeat.ts';
import { Records } from '../../webhook/audit/records.ts';
import { authorityOf, nextStored } from '../../webhook/certificates/stored.ts';
import { scaledObject } from '../lab/objects.ts';
import { run, waitUntil } from '../lab/processes.ts';

const day = 86_400_000;
const wanted = { hosts: ['keda-kafka.keda-kafka.svc'], lifetimeMs: 90 * day };
const empty = { cert: '', key: '', bundle: '' };
const authorities = ({ bundle }) => bundle.match(/BEGIN CERTIFICATE/g).length;

await t.test('a certificate is kept for two thirds of its life, then replaced with overlap', async (t) => {
  const first = await nextStored(empty, '', wanted);
  t.equal(await nextStored(first, first.bundle, wanted, Date.now() + 59 * day), first);
  const second = await nextStored(first, first.bundle, wanted, Date.now() + 61 * day);
  t.not(second.cert, first.cert);
  t.ok(authorityOf(first.cert, second.bundle) && authorityOf(second.cert, second.bundle));
  t.equal(await nextStored(second, second.bundle, wanted, Date.now() + 9 * 60_000), second);

  const retired = await nextStored(second, second.bundle, wanted, Date.now() + 11 * 60_000);
  t.same([retired.cert, authorities(retired), authorityOf(first.cert, retired.bundle)], [second.cert, 1, undefined]);
  t.equal(await nextStored(retired, retired.bundle, wanted, Date.now() + day), retired);
});

await t.test('a damaged Secret is replaced, and the bundle stays small', async (t) => {
  const [good, other] = [await nextStored(empty, '', wanted), await nextStored(empty, '', wanted)];
  const garbage = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----';
  for (const damage of [{ key: other.key }, { key: '' }, { bundle: other.bundle }, { cert: garbage }, { bundle: garbage }]) {
    const next = await nextStored({ ...good, ...damage }, garbage, wanted);
    t.ok(next.cert !== good.cert && authorityOf(next.cert, next.bundle), Object.keys(damage).join());
  }
  t.not((await nextStored(good, '', { ...wanted, hosts: ['other.svc'] })).cert, good.cert, 'another host');
  let stored = good;
  for (let wipes = 0; wipes < 8; wipes++) stored = await nextStored(empty, stored.bundle, wanted);
  t.equal(authorities(stored), 4);
});

await t.test('an Event is for a finding that is new, and an outage of Kafka makes none new', async (t) => {
  const created = [];
  const records = new Records({ create: async (event) => created.push(event.message) });
  const finding = { rule: 'topic-missing', severity: 'error', path: ['spec'], fix: '' };
  const audit = async (findings, unchecked = []) => {
    for (const write of records.writesFor({ subject: { object: scaledObject('app') }, findings, exempted: [], unchecked }))
      await write.run();
  };
  await audit([
    { ...finding, message: 'first' },
    { ...finding, severity: 'info', message: 'advice' },
  ]);
  await audit([{ ...finding, message: 'other numbers' }]);
  await audit([], [{ rules: ['topic-missing'], reason: 'Kafka is down.' }]);
  await audit([{ ...finding, message: 'after the outage' }]);
  await audit([]);
  await audit([{ ...finding, message: 'back after a repair' }]);
  t.match(created, { length: 2, 0: 'first', 1: 'back after a repair' });
});

await t.test('a repeated task survives failure, and a wake during a run is not lost', async (t) => {
  let runs = 0;
  const repeating = repeat({ what: 'count', everyMs: day, retryMs: 1, log: createLogger('silent') }, async () => {
    await tick();
    if (++runs === 1) throw new Error('once');
    if (runs === 2) repeating.wake();
  });
  await waitUntil('three runs', () => runs === 3);
  await repeating.stop();
  t.equal(runs, 3);
});

await t.test('a gauge with nothing to report is absent, not zero', async (t) => {
  const registry = new Registry();
  readGauge(registry, 'nothing', 'Help.', [], () => []);
  t.notMatch(await registry.metrics(), /^nothing /m);
});

await t.test("the lab's servers end with their parent, even when it is killed", async (t) => {
  const script = `const { startServer } = await import('./test/lab/processes.ts');
    process.stdout.write(String(startServer('sleeper', 'sleep', ['600']).pid), () => process.kill(process.pid, 'SIGKILL'));`;
  const { stdout } = await run(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
  t.match(stdout, /^\d+$/);
  t.ok(await waitUntil('the server to end', async () => !/^[^Z]/.test((await run('ps', ['-o', 'stat=', '-p', stdout])).stdout)));
});
