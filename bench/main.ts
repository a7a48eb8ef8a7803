import { spawnSync } from 'node:child_process';
import { cpus, totalmem } from 'node:os';

/** Each is a script in this folder, and runs in a process of its own. */
const benchmarks = ['admission', 'apply', 'live', 'audit-loop', 'check', 'growth', 'monitor', 'simulate'];
/** Run only when named. */
const long = ['soak'];

const named = process.argv.slice(2);
const strangers = named.filter((name) => ![...benchmarks, ...long].includes(name));
if (strangers.length > 0) {
  console.error(`No benchmark is called ${strangers.join(', ')}. Choose from: ${[...benchmarks, ...long].join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus().length} × ${cpus()[0]?.model ?? 'CPU'}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const name of named.length > 0 ? named : benchmarks) {
  const { status } = spawnSync(process.execPath, ['--import=tsx', `bench/${name}.ts`], { stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}
