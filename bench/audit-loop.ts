// The webhook's audit of 10,000 stored objects, with its writes and a steady stream of reviews going on.
import { reviewOf } from '../test/lab/reviews.ts';
import { median, percentile, printTable, verdict } from './harness.ts';
import { auditsOf, mebibytes, sendSteadily, startAuditedFleet } from './support/audited-fleet.ts';
import { Fleet } from './support/fleet.ts';

const count = 10_000;
const fleet = new Fleet(200);
const bodies = fleet.objects(1000).map(reviewOf);
const { webhook } = await startAuditedFleet(fleet, count, '1s');
await webhook.waitUntil('the first audit', () => auditsOf(webhook, count).length);

const answers = await sendSteadily(webhook, (index) => bodies[index % bodies.length] ?? '', 100, 30);
const peak = mebibytes(webhook, 'VmHWM');
const audits = auditsOf(webhook, count);
if (await webhook.metric('keda_kafka_audit_findings{rule="kafka-access"'))
  throw new Error('Kafka was not read, so live rules did not run.');

const seconds = audits.map(({ from, to }) => (to - from) / 1000);
const during = answers.filter((answer) => audits.some(({ from, to }) => answer.from >= from && answer.from <= to));
const p99 = percentile(
  during.map(({ from, to }) => to - from),
  0.99,
);
printTable(
  'The audit loop: 10,000 objects, each with a Deployment and an HPA, on 200 topics',
  ['Measure', 'Result', 'Target'],
  [
    [`Seconds an audit, median of ${audits.length}`, median(seconds), ''],
    ['Seconds, slowest', Math.max(...seconds), `10: ${verdict(Math.max(...seconds) < 10)}`],
    ['Peak resident MiB', peak, `256: ${verdict(peak < 256)}`],
    [`Admission p99 ms, of ${during.length} reviews sent during an audit`, p99, `50: ${verdict(p99 < 50)}`],
  ],
);
