// Every other command and format, at a usual size and at ten times it. Neither time nor memory may grow faster than the input.
import { formats } from '../report/render.ts';
import { startKafka } from '../test/lab/kafka.ts';
import { startKubernetes } from '../test/lab/kubernetes.ts';
import { scratchDirectory, writeScratch } from '../test/lab/processes.ts';
import { built, figure, printTable, runOnce, verdict } from './harness.ts';
import { Fleet, fleetNamespaces, workloadOf } from './support/fleet.ts';
import { store } from './support/store.ts';

const [usual, large] = [1000, 10_000];
const fleet = new Fleet(40);
const snapshot = fleet.writeSnapshot();
const reportPeak = `--import=data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

interface Cost {
  readonly seconds: number;
  readonly mebibytes: number;
}

const costs = new Map<string, Cost[]>();

function measure(name: string, args: readonly string[], env?: NodeJS.ProcessEnv): string {
  const { ms, stdout, stderr } = runOnce({ argv: [process.execPath, reportPeak, built.plugin, ...args], env });
  costs.set(name, [...(costs.get(name) ?? []), { seconds: ms / 1000, mebibytes: Number(/^peak (\d+)$/m.exec(stderr)?.[1]) / 1024 }]);
  return stdout;
}

function measureFiles(count: number): void {
  const files = ['-f', fleet.write(count), '--snapshot', snapshot];
  const baseline = writeScratch('baseline.json', measure('`check -o json`', ['check', ...files, '-o', 'json']));
  for (const format of formats.filter((name) => name !== 'json')) measure(`\`check -o ${format}\``, ['check', ...files, '-o', format]);
  measure('`check --baseline`', ['check', ...files, '--baseline', baseline]);
  measure('`audit -f`', ['audit', ...files]);
  measure('`fix`', ['fix', ...files]);
  const stream = ['-f', fleet.writeStream(count), '--snapshot', snapshot];
  measure('`check`, all in one file', ['check', ...stream]);
  measure('`fix`, all in one file', ['fix', ...stream]);
}

function measureTraffic(days: number): void {
  const rows = Array.from(
    { length: days * 2880 },
    (_, row) => `${new Date(Date.UTC(2026, 0, 1) + row * 30_000).toISOString()},${80 + 60 * Math.sin(row / 458)}`,
  );
  const traffic = writeScratch('traffic.csv', ['time,messages_per_second', ...rows].join('\n'));
  for (const command of ['simulate', 'recommend']) {
    measure(`\`${command}\`, 1 and 10 days`, [command, '-f', 'examples/manifests/good.yaml', '--partitions', '24', '--traffic', traffic]);
  }
}

for (const count of [usual, large]) measureFiles(count);
for (const days of [1, 10]) measureTraffic(days);

const [kafka, kubernetes] = await Promise.all([startKafka(), startKubernetes()]);
await Promise.all([kubernetes.createNamespaces(...fleetNamespaces), fleet.createIn(kafka)]);
for (const [from, count] of [
  [0, usual],
  [usual, large],
] as const) {
  const objects = fleet.objects(count).slice(from);
  await store(kubernetes, [...objects, ...objects.map(workloadOf)]);
  const live = (name: string, ...args: string[]): string => measure(name, [...args, '--bootstrap-server', kafka.bootstrap], kubernetes.env);
  live('`check -A`, live', 'check', '-A');
  live('`audit -A -o html`, live', 'audit', '-A', '-o', 'html');
  live('`snapshot -A`', 'snapshot', '-A');
  live('`init`', 'init', '--dir', scratchDirectory('init'));
  live('`explain NAME`', 'explain', 'consumer-0', '-n', 'team-0');
  live('`lag -A --observe 2s`', 'lag', '-A', '--observe', '2s');
}

const rows = [...costs].flatMap(([name, [small, big]]) => {
  if (!small || !big) return [];
  const [time, memory] = [big.seconds / small.seconds, big.mebibytes / small.mebibytes];
  return [
    [
      name,
      small.seconds,
      big.seconds,
      small.mebibytes,
      big.mebibytes,
      `${figure(time)} ×, ${figure(memory)} ×: ${verdict(Math.max(time, memory) <= 10)}`,
    ],
  ];
});
printTable('Growth, from 1,000 objects to 10,000', ['Command', 's', 's at 10 ×', 'MiB', 'MiB at 10 ×', 'Time and memory grow by'], rows);
