import { messageOf, UserError } from '../core/user-error.ts';
import { createLogger } from '../service/log.ts';
import { parseFlags } from './flags.ts';
import { startWebhook } from './start.ts';

try {
  const flags = parseFlags(process.argv);
  await startWebhook(flags, createLogger(flags.logLevel));
} catch (error) {
  // A system error, such as a port in use, is the user's to correct too.
  if (!(error instanceof UserError) && !(error instanceof Error && 'syscall' in error)) throw error;
  console.error(`keda-kafka-webhook: ${messageOf(error)}`);
  process.exit(2);
}
