// Replays recordings of real KEDA and a real HPA through the model: replay-scaling.ts scaling.jsonl [-v]
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { replay, reproducingPhase, scalingOf, type Trace } from './scaling-trace.ts';

const { values, positionals } = parseArgs({ options: { verbose: { type: 'boolean', short: 'v' } }, allowPositionals: true });
const [file] = positionals;
if (!file) throw new Error('Usage: replay-scaling.ts scaling.jsonl [-v]');

const traces = readFileSync(file, 'utf8')
  .split('\n')
  .filter(Boolean)
  .map((line) => JSON.parse(line) as Trace);
let failed = 0;
for (const trace of traces) {
  const scaling = await scalingOf(trace);
  const phase = reproducingPhase(trace, scaling);
  if (!phase) failed++;
  if (phase && !values.verbose) continue;
  const modelled = replay(trace, scaling, phase).map(([second, replicas]) => [Math.round(second), replicas]);
  console.log(`${phase ? 'ok' : 'FAILED'} ${trace.name} ${JSON.stringify(phase ?? {})}`);
  console.log(`  recorded ${JSON.stringify(trace.replicas)}\n  modelled ${JSON.stringify(modelled)}`);
}
console.log(`scaling: ${traces.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 || traces.length === 0 ? 1 : 0;
