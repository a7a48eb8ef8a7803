import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

// Where it is set, Node reads this file at every start, which would distort every comparison.
delete process.env.NODE_EXTRA_CA_CERTS;

export const built = {
  plugin: resolve('dist/kubectl-keda_kafka.cjs'),
  webhook: resolve('dist/keda-kafka-webhook.js'),
  monitor: resolve('dist/keda-kafka-monitor.js'),
};

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** Three significant digits, or a whole number. */
export function figure(value: number): string {
  return (value >= 100 ? Math.round(value) : Number(value.toPrecision(3))).toLocaleString('en-US');
}

export function verdict(met: boolean): string {
  return met ? 'met' : '**missed**';
}

/** Prints Markdown, ready for docs/performance.md. */
export function printTable(title: string, header: readonly string[], rows: readonly (readonly (string | number)[])[]): void {
  const line = (cells: readonly (string | number)[]): string =>
    `| ${cells.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)).join(' | ')} |`;
  console.log([`\n### ${title}\n`, line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n'));
}

export interface Command {
  readonly argv: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** Any other exit code stops the benchmark, so that a quick failure is never timed as a success. Default: 0 and 1. */
  readonly exits?: readonly number[];
}

export interface Run {
  readonly ms: number;
  readonly stdout: string;
  readonly stderr: string;
}

export function runOnce({ argv: [program = '', ...args], env, exits = [0, 1] }: Command): Run {
  const started = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    env: { ...process.env, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  if (status === null || !exits.includes(status))
    throw new Error(`${program} ${args.join(' ')} exited with ${status ?? 'a signal'}: ${stderr}`, { cause: error });
  return { ms: performance.now() - started, stdout, stderr };
}

/** Median wall time of each command in milliseconds. They take turns, so that a noisy moment hits all alike. */
export function timeSideBySide(commands: readonly Command[], runs: number): number[] {
  const rounds = Array.from({ length: runs }, () => commands.map((command) => runOnce(command).ms));
  return commands.map((_, index) => median(rounds.map((round) => round[index] ?? NaN)));
}
