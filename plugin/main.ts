import { CommanderError } from 'commander';
import { messageOf, UserError } from '../core/user-error.ts';
import { exitCodes } from './exit-codes.ts';
import { buildProgram, commandFirst } from './program.ts';
import { say } from './terminal.ts';

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? exitCodes.passed : exitCodes.notChecked;
    return;
  }
  process.exitCode = exitCodes.notChecked;
  say(`error: ${error instanceof UserError ? '' : 'keda-kafka failed unexpectedly: '}${messageOf(error)}`);
}

async function main(): Promise<void> {
  const args = commandFirst(process.argv.slice(2));
  const program = await buildProgram(args[0]);
  await program.parseAsync(args, { from: 'user' });
}

function abort(error: unknown): never {
  fail(error);
  process.exit();
}

process.on('uncaughtException', abort);
process.stderr.on('error', () => undefined);
// A reader such as `head` has seen enough. The exit code still tells what was found.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') abort(new UserError(`The output could not be written: ${error.message}`));
});
// A run that ends without a verdict must not pass.
process.exitCode = exitCodes.notChecked;
// Once the output has left, an attempt to connect that nobody waits for any more must not keep the program running.
void main()
  .catch(fail)
  .then(() => process.stdout.write('', () => process.stderr.write('', () => process.exit())));
