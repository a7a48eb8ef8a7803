import { keepHeapSmall } from '../service/heap.ts';
import { createLogger } from '../service/log.ts';
import { runProgram } from '../service/program.ts';
import { parseFlags } from './flags.ts';
import { startMonitor } from './start.ts';

keepHeapSmall();
await runProgram('keda-kafka-monitor', () => {
  const flags = parseFlags(process.argv);
  return startMonitor(flags, createLogger(flags.logLevel));
});
