import { keepHeapSmall } from '../service/heap.ts';
import { createLogger } from '../service/log.ts';
import { runProgram } from '../service/program.ts';
import { parseFlags } from './flags.ts';
import { startWebhook } from './start.ts';

keepHeapSmall();
await runProgram('keda-kafka-webhook', () => {
  const flags = parseFlags(process.argv);
  return startWebhook(flags, createLogger(flags.logLevel));
});
