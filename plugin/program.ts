import { Command } from 'commander';
import { version } from '../package.json';
import { exitCodes } from './exit-codes.ts';

interface CommandModule {
  /** Adds the command's summary, arguments, flags and action. An action that does not pass sets `process.exitCode`. */
  define(command: Command): void;
}

/** A run loads only its own command. */
const commands: Readonly<Record<string, () => Promise<CommandModule>>> = {
  check: () => import('./commands/check.ts'),
  audit: () => import('./commands/audit.ts'),
  explain: () => import('./commands/explain.ts'),
  fix: () => import('./commands/fix.ts'),
  init: () => import('./commands/init.ts'),
  snapshot: () => import('./commands/snapshot.ts'),
  lag: () => import('./commands/lag.ts'),
  simulate: () => import('./commands/simulate.ts'),
  recommend: () => import('./commands/recommend.ts'),
  completion: () => import('./commands/completion.ts'),
  __complete: () => import('./commands/complete.ts'),
};

const footer = `
Examples:
  kubectl keda-kafka check -n orders               Stored objects, live
  kubectl keda-kafka check -f manifests/           Files, with no network
  kubectl keda-kafka fix -f manifests/             Repair the files
  kubectl keda-kafka explain order-consumer        Why this many replicas?
  kubectl keda-kafka audit -o html > audit.html    The whole cluster

Exit codes: 0 passed, 1 findings at or above --fail-on, 2 something could not be checked.`;

/** kubectl lets flags come before the command, as in `-n orders check`. */
export function commandFirst(args: readonly string[]): string[] {
  const awaitsValue = (arg = ''): boolean =>
    /^(-\w|--[\w-]+)$/.test(arg) && !/^(-A|--all-namespaces|--insecure-skip-tls-verify)$/.test(arg);
  const at = args[0]?.startsWith('-') ? args.findIndex((arg, index) => Object.hasOwn(commands, arg) && !awaitsValue(args[index - 1])) : 0;
  return at > 0 ? [...args.slice(at, at + 1), ...args.toSpliced(at, 1)] : [...args];
}

/** With only the `wanted` command where that is one, else with all. */
export async function buildProgram(wanted = ''): Promise<Command> {
  const program = new Command('kubectl keda-kafka')
    .description('Checks KEDA Kafka triggers against live partitions, offsets and tuning rules.')
    .version(version, '--version')
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError('Add --help for the flags and some examples.')
    .hook('preAction', () => void (process.exitCode = exitCodes.passed))
    .addHelpText('after', footer);
  for (const [name, load] of Object.entries(commands)) {
    if (name === wanted || !Object.hasOwn(commands, wanted)) (await load()).define(program.command(name, { hidden: name.startsWith('_') }));
  }
  return program;
}
