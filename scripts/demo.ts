import { spawnSync } from 'node:child_process';

const check = ['check', '-f', 'examples/manifests', '--snapshot', 'examples/snapshot.yaml', ...process.argv.slice(2)];
console.log(`$ kubectl keda-kafka ${check.join(' ')}\n`);
const { status } = spawnSync(process.execPath, ['dist/kubectl-keda_kafka.cjs', ...check], { stdio: 'inherit' });
// The examples are wrong on purpose, so findings (1) are a success here.
process.exitCode = status === 1 ? 0 : (status ?? 2);
