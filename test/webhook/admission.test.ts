import t from 'tap';
import { unknown } from '../../core/fact.ts';
import { unknownFacts } from '../../core/kafka.ts';
import { ObjectStore } from '../../core/object-store.ts';
import { createAdmissionServer } from '../../webhook/admission/server.ts';
import { kafkaWith, merge, scaledObject, slo, sourceOf } from '../core/support.ts';

const down = (request) =>
  unknownFacts(request, unknown('Nothing listens.', { stage: 'TCP', field: 'bootstrapServers', remedy: 'Start it.' }));

/** `warm` answers from the cache, and `fresh` a read begun after the request. */
function webhook({ policy = {}, warm = sourceOf(kafkaWith(24)), fresh = warm, switchedOff = false, ...world } = {}) {
  const seen = { freshReads: 0, verdicts: [] };
  const kafka = ({ notBefore }) => (notBefore === undefined ? warm : (seen.freshReads++, fresh));
  const app = createAdmissionServer({
    https: {},
    world: () => ({ policy, kafka, ...world }),
    ready: () => true,
    switchedOff: () => switchedOff,
    onReview: ({ verdict }) => seen.verdicts.push(verdict),
  });
  const post = (payload) =>
    app.inject({ method: 'POST', url: '/validate?timeout=1s', headers: { 'content-type': 'application/json' }, payload });
  const admit = async (object, oldObject, more) => {
    const request = { uid: 'u', operation: oldObject ? 'UPDATE' : 'CREATE', userInfo: { username: 'dev' }, object, oldObject, ...more };
    return (await post(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request }))).json().response;
  };
  return { seen, post, admit, allows: async (...review) => (await admit(...review)).allowed };
}

const withMin = (min) => scaledObject({ spec: { minReplicaCount: min, maxReplicaCount: min } });
const threshold = (lagThreshold, more) => scaledObject({ annotations: slo, metadata: { lagThreshold }, ...more });

await t.test('a denial names the rule, the numbers, the fix and the exemption', async (t) => {
  const { status } = await webhook().admit(threshold('2000'));
  t.match(
    status.message,
    /\[lag-threshold-slo\] One replica needs 160s to clear 2000 messages at 80ms each; the SLO is 30s.\n {2}fix: Set lagThreshold to "300"/,
  );
  t.match(status.message, /keda-kafka\/ignore.lag-threshold-slo: REASON$/);
  t.match(
    (await webhook({ policy: { forbidExemptions: ['lag-threshold-slo'] } }).admit(threshold('2000'))).status.message,
    /allows no exemption from lag-threshold-slo.$/,
  );
});

await t.test('warnings are short lines of text, and fit the limit', async (t) => {
  const metadata = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`stray\u001b[2J\u009b\n${n}`, 'x']));
  const { allowed, warnings } = await webhook().admit(scaledObject({ metadata }));
  t.ok(allowed);
  t.ok(warnings.join('').length <= 4096 && warnings.every((line) => !/\p{C}/u.test(line)));
  t.match(warnings.at(-1), /\d+ more findings/);
  t.same((await webhook().admit(scaledObject())).warnings, undefined, 'infos stay in reports');
});

await t.test('it denies only on fresh facts', async (t) => {
  const plain = webhook();
  t.ok(await plain.allows(withMin(24)));
  t.notOk(await plain.allows(threshold('2000')));
  t.equal(plain.seen.freshReads, 0, 'an admit, and a denial that needs no fact, read nothing');
  t.notOk(await plain.allows(withMin(30)));
  t.equal(plain.seen.freshReads, 1);
  t.ok(await webhook({ fresh: sourceOf(kafkaWith(32)) }).allows(withMin(30)), 'the topic has grown');
  t.match(await webhook({ fresh: down }).admit(withMin(30)), { allowed: true, warnings: [/\[kafka-access\]/] });

  const declaring = new ObjectStore('');
  declaring.put({ kind: 'KafkaTopic', metadata: { name: 'orders.v1' }, spec: { partitions: 48 } });
  t.ok(await webhook({ freshNeighbours: () => declaring }).allows(withMin(30)), 'a KafkaTopic that the cache has not seen yet');
  const silent = Object.assign(new ObjectStore('Slow.'), { load: () => new Promise(() => {}) });
  t.notOk(await webhook({ freshNeighbours: () => silent }).allows(withMin(30)), 'a silent API server does not hold up the answer');
});

await t.test('it traps no one', async (t) => {
  const { allows } = webhook();
  const bad = threshold('2000');
  t.ok(await allows(merge(bad, { spec: { advanced: { scalingModifiers: {} } }, metadata: { finalizers: ['finalizer.keda.sh'] } }), bad));
  t.ok(await allows(threshold('1500'), bad));
  t.notOk(await allows(threshold('2001'), bad));
  t.ok(await allows(merge(threshold('9000'), { metadata: { deletionTimestamp: '2027-01-01T00:00:00Z' } }), bad));
  t.ok(await allows(threshold('2000', { trigger: { name: 'orders' } }), bad), 'naming the trigger');
  const named = (topic) => threshold('2000', { trigger: { name: 'orders' }, metadata: { topic, lagThreshold: '2000' } });
  t.ok(await allows(named('orders.v1'), named('typo')), "correcting a named trigger's topic");
  const triggers = (...list) => ({ ...bad, spec: { ...bad.spec, triggers: list } });
  const [trigger] = bad.spec.triggers;
  t.ok(await allows(triggers({ type: 'cpu', metadata: { value: '70' } }, trigger), bad), 'moving it down the list');
  t.notOk(await allows(triggers(trigger, trigger), bad), 'a second bad trigger is new');
  t.notOk(await allows(bad, triggers({ type: 'cpu', metadata: {} })), 'so is the first Kafka trigger');
  t.notOk(await allows(bad, threshold('50')), 'a warning excuses no error');
});

await t.test('a dry run defers only what a sibling could cure', async (t) => {
  const { admit, allows } = webhook();
  t.match(await admit(withMin(30), undefined, { dryRun: true }), {
    allowed: true,
    warnings: [/\[min-over-partitions\] The real apply would be denied/],
  });
  t.notOk(await allows(threshold('2000'), undefined, { dryRun: true }));
});

await t.test('kafka-access raised to error holds back changes that live rules would see', async (t) => {
  const { allows } = webhook({ warm: down, policy: { rules: { 'kafka-access': 'error' } } });
  t.notOk(await allows(withMin(2)));
  t.notOk(await allows(withMin(3), withMin(2)));
  t.ok(await allows(merge(withMin(2), { metadata: { labels: { team: 'orders' } } }), withMin(2)));
});

await t.test('modes', async (t) => {
  const under = (policy, options) => webhook({ policy, ...options }).admit(threshold('2000'));
  const warned = { allowed: true, warnings: [/\[lag-threshold-slo\]/] };
  t.match(await under({ overrides: [{ namespaces: ['ord*'], mode: 'warn' }] }), warned);
  t.match(await under({ warnOnly: { users: ['dev'] } }), warned);
  t.same(await under({ mode: 'audit' }), { uid: 'u', allowed: true });
  t.match(await under({}, { switchedOff: true }), { allowed: true, warnings: [/switched off/] });
});

await t.test('a fault of ours admits with a warning, and is counted', async (t) => {
  const { admit, seen } = webhook({ warm: () => JSON.parse('') });
  t.match(await admit(withMin(30)), { allowed: true, warnings: [/was not checked/] });
  t.same(seen.verdicts, ['fault']);
});

await t.test('what is no AdmissionReview gets a clear refusal', async (t) => {
  const { post, allows } = webhook();
  const review = (request) => JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
  const refusals = [
    ['{"apiVersion":', 400, /not valid JSON/],
    ['[]', 400, /not an AdmissionReview/],
    [review({}), 400, /uid is missing/],
    [review({ uid: 'u' }), 400, /object is missing/],
    [review({ uid: 'u', object: 5 }), 400, /not a Kubernetes object/],
    ['['.repeat(1e6), 400, /deeper than 200/],
    [' '.repeat(8 * 2 ** 20), 413, /larger than 7340032 bytes/],
  ];
  for (const [payload, statusCode, body] of refusals) t.match(await post(payload), { statusCode, body });
  const large = merge(withMin(2), { metadata: { annotations: { note: '\\"{['.repeat(400_000) } } });
  t.ok(await allows(large, large), 'large objects pass, and brackets in text are text');
});
