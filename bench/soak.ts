// Ten minutes of audits, changing objects and reviews, some of which name topics and brokers never seen before.
import { named } from '../facts/cluster/client.ts';
import { connectToCluster } from '../facts/cluster/connect.ts';
import { reviewOf } from '../test/lab/reviews.ts';
import { figure, median, printTable, verdict } from './harness.ts';
import { auditsOf, mebibytes, sendSteadily, startAuditedFleet } from './support/audited-fleet.ts';
import { Fleet, fleetBroker } from './support/fleet.ts';

const [count, steps] = [2000, 10];
const stepSeconds = Number(process.env.SOAK_MINUTES ?? 10) * (60 / steps);
const fleet = new Fleet(200);
const { webhook, kubernetes } = await startAuditedFleet(fleet, count, '2s');
const client = connectToCluster(kubernetes.kubeconfig);

let serial = 0;
function nextReview(): string {
  const body = reviewOf(fleet.object(++serial % count), serial);
  if (serial % 20 === 0) return body.replaceAll('"topic-', `"new-${serial}-`);
  return serial % 20 === 1 ? body.replaceAll(fleetBroker, `broker-${serial}.invalid:9092`) : body;
}

let oldest = 0;
const churn = setInterval(() => {
  const index = oldest++;
  void client?.create(fleet.object(index + count)).then(() => client.delete(named(fleet.object(index))));
}, 200);

const rows: [number, number, number, number, number][] = [];
for (let step = 1; step <= steps; step++) {
  const samples: number[] = [];
  const heaps: Promise<number | undefined>[] = [];
  const sampling = setInterval(() => {
    samples.push(mebibytes(webhook, 'VmRSS'));
    heaps.push(webhook.metric('nodejs_heap_space_size_used_bytes{space="old"'));
  }, 500);
  await sendSteadily(webhook, nextReview, 200, stepSeconds);
  clearInterval(sampling);
  const leastHeap = Math.min(...(await Promise.all(heaps)).map(Number)) / 2 ** 20;
  rows.push([
    (step * stepSeconds) / 60,
    median(samples),
    Math.max(...samples),
    leastHeap,
    (await webhook.metric('process_open_fds')) ?? NaN,
  ]);
}
clearInterval(churn);

printTable('Soak', ['Minute', 'Resident MiB, median', 'Resident MiB, most', 'Old heap MiB, least', 'Open files and sockets'], rows);
const level = (from: number, to: number): number => median(rows.slice(from, to).map(([, resident]) => resident));
const growth = level(7, 10) / level(2, 5) - 1;
console.log(
  `\n${figure(serial)} reviews and ${auditsOf(webhook, count).length} audits of ${figure(count)} objects, five of them replaced a second.`,
);
console.log(`From rows 3-5 to rows 8-10, memory changed by ${(growth * 100).toFixed(1)}% (flat is under 5%: ${verdict(growth < 0.05)}).`);
