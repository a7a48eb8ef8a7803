import { isatty } from 'node:tty';
import picocolors from 'picocolors';
import { terminalLines, terminalText } from '../report/terminal.ts';

const quietMs = 400;
const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
let activity: string | undefined;
let ticker: NodeJS.Timeout | undefined;
let drawn = false;

/** Asks `isatty`: on a pipe `isTTY` is undefined, which picocolors takes as leave to guess, and it guesses colour in CI. */
export function usesColour(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== '0' : isatty(process.stdout.fd) && TERM !== 'dumb';
}

function draw(): void {
  const now = performance.now();
  if (activity === undefined || now < quietMs) return;
  const line = `${spinner.charAt((now / 100) % spinner.length)} ${terminalText(activity)} (${Math.floor(now / 1000)}s)`;
  process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  drawn = true;
}

/** Shows what a long run is busy with, on a terminal only. Without a text, and at any other output, the display goes. */
export function progress(text?: string): void {
  activity = text;
  clearInterval(ticker);
  if (drawn) process.stderr.write('\r\x1b[K');
  drawn = false;
  if (text === undefined || !process.stderr.isTTY || process.env.TERM === 'dumb') return;
  ticker = setInterval(draw, 100).unref();
  draw();
}

/** A diagnostic, on stderr. */
export function say(text: string): void {
  progress();
  process.stderr.write(`${terminalLines(text)}\n`);
}

/** Output, on stdout and as it is. Resolves once it has left, with whether anyone is still reading. */
export function print(text: string): Promise<boolean> {
  progress();
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** A diff that is safe to show and, since it keeps its line ends, still applies. */
export function diffText(diff: string): string {
  const { red, green, cyan } = picocolors.createColors(usesColour());
  const paints: Readonly<Record<string, typeof red>> = { '-': red, '+': green, '@': cyan };
  return diff.replace(/[^\n]*?(?=\r?\n)/g, (line) => (paints[line.charAt(0)] ?? String)(terminalLines(line)));
}

export function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

let typed: AsyncIterator<string, undefined> | undefined;

/** One line from the terminal, or undefined at the end of input. The terminal's own line editing and Ctrl-C stay in force. */
export async function ask(question: string): Promise<string | undefined> {
  const resumed = activity;
  progress();
  const { createInterface } = await import('node:readline');
  typed ??= createInterface({ input: process.stdin, terminal: false })[Symbol.asyncIterator]();
  process.stderr.write(`${terminalLines(question)} `);
  process.stdin.ref();
  const { value } = await typed.next();
  process.stdin.unref();
  if (value === undefined) process.stderr.write('\n');
  progress(resumed);
  return value?.trim();
}
