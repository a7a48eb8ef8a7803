import { messageOf, UserError } from '../core/user-error.ts';

/** Starts a server, and exits with 2 and one line when the user can correct what stopped it. */
export async function runProgram(name: string, start: () => Promise<void>): Promise<void> {
  try {
    await start();
  } catch (error) {
    // A system error, such as a port in use, is the user's to correct too.
    if (!(error instanceof UserError) && !(error instanceof Error && 'syscall' in error)) throw error;
    console.error(`${name}: ${messageOf(error)}`);
    process.exit(2);
  }
}
