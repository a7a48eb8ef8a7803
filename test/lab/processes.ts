import { spawn, type ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/user-error.ts';

const scratchRoot = mkdtempSync(join(tmpdir(), 'keda-kafka-lab-'));
const runningGroups = new Set<number>();

// The pipe closes however this process ends, SIGKILL included. The last line read names the process groups still running.
const reaperScript = 'while read -r line; do groups=$line; done; for g in $groups; do kill -9 "-$g"; done; sleep 1; rm -rf "$0"';
const reaper = spawn('sh', ['-c', reaperScript, scratchRoot], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
reaper.unref();
if (reaper.stdin instanceof Socket) reaper.stdin.unref();

function reapOnExit(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined) return;
  const tell = (): boolean => reaper.stdin.write(`${[...runningGroups].join(' ')}\n`);
  runningGroups.add(pid);
  tell();
  child.once('exit', () => {
    runningGroups.delete(pid);
    tell();
  });
}

/** A new directory, removed when this process ends. */
export function scratchDirectory(name: string): string {
  return mkdtempSync(join(scratchRoot, `${name}-`));
}

export interface ProcessOptions {
  /** Added to this process's environment; `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

export interface Server {
  readonly pid: number;
  readonly logFile: string;
  /** Its stdout and stderr so far. */
  log(): string;
  running(): boolean;
  /** SIGSTOP freezes it and SIGCONT thaws it. */
  signal(signal: NodeJS.Signals): void;
  /** Resolves with the exit code once it has ended. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
  /** Like `waitUntil`, but fails at once if the server ends, and shows the end of its log. */
  waitUntil<T>(what: string, probe: Probe<T>, timeoutMs?: number): Promise<T>;
}

/** Starts a long-running program that cannot outlive this process. */
export function startServer(name: string, command: string, args: readonly string[], options: ProcessOptions = {}): Server {
  const logFile = join(scratchDirectory(name), `${name}.log`);
  const output = openSync(logFile, 'a');
  const env = { ...process.env, ...options.env };
  const child = spawn(command, args, { cwd: options.cwd, env, detached: true, stdio: ['ignore', output, output] });
  closeSync(output);
  if (child.pid === undefined) throw new Error(`Could not start ${command}.`);
  reapOnExit(child);
  child.unref();

  const ended = new AbortController();
  const exited = new Promise<number | null>((resolve) => {
    child.once('exit', (code, signal) => {
      ended.abort(new Error(`${name} ended with ${signal ?? `exit code ${String(code)}`}`));
      resolve(code);
    });
  });
  const log = (): string => readFileSync(logFile, 'utf8');
  return {
    pid: child.pid,
    logFile,
    log,
    running: () => !ended.signal.aborted,
    signal: (signal) => void child.kill(signal),
    stop(signal = 'SIGKILL') {
      child.ref();
      child.kill(signal);
      return exited;
    },
    waitUntil: (what, probe, timeoutMs) =>
      waitUntil(what, probe, timeoutMs, ended.signal).catch((error: unknown) => {
        throw new Error(`${messageOf(error)}\nThe end of ${name}'s log:\n${log().slice(-4000)}`);
      }),
  };
}

export interface Outcome {
  /** Null when a signal ended it. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions extends ProcessOptions {
  readonly stdin?: string;
  /** Passes its output on to our stderr as it comes. */
  readonly showProgress?: boolean;
}

/** Runs a program to its end, whatever its exit code. */
export async function run(command: string, args: readonly string[], options: RunOptions = {}): Promise<Outcome> {
  const child = spawn(command, args, { cwd: options.cwd, env: { ...process.env, ...options.env }, detached: true });
  reapOnExit(child);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      output[stream] += text;
      if (options.showProgress) process.stderr.write(text);
    });
  }
  // A program may end without reading its input.
  child.stdin.on('error', () => undefined).end(options.stdin);
  const [code] = (await once(child, 'close')) as [number | null];
  return { code, ...output };
}

/** The stdout of a program that must succeed. */
export async function runOrThrow(command: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { code, stdout, stderr } = await run(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${(stderr || stdout).slice(-4000)}`);
  return stdout;
}

type Falsy = false | undefined | null | '' | 0;
export type Probe<T> = () => T | Falsy | Promise<T | Falsy>;

/** Polls until `probe` gives a truthy value, and returns it. A throw counts as "not yet". */
export async function waitUntil<T>(what: string, probe: Probe<T>, timeoutMs = 120_000, signal?: AbortSignal): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  let lastError = '';
  for (let pause = 20; Date.now() < deadline; pause = Math.min(pause * 1.5, 250)) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = ` Last error: ${messageOf(error)}`;
    }
    signal?.throwIfAborted();
    await sleep(pause);
  }
  throw new Error(`Waited ${timeoutMs / 1000}s for ${what}.${lastError}`);
}

/**
 * A loopback port that stays ours across restarts of its server: it lies below the range of outgoing connections, and
 * holding the UDP port of the same number keeps other labs from choosing it.
 */
export async function freePort(): Promise<number> {
  for (let attempt = 1; ; attempt++) {
    const port = randomInt(20_000, 32_000);
    const claim = createSocket('udp4').unref();
    try {
      await once(claim.bind(port, '127.0.0.1'), 'listening');
      const probe = createServer().listen(port, '127.0.0.1');
      await once(probe, 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      claim.close();
      if (attempt === 100) throw error;
    }
  }
}

/** A new file in a folder of its own. Objects are written as JSON. */
export function writeScratch(name: string, content: string | object): string {
  const file = join(scratchDirectory('file'), name);
  writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o600 });
  return file;
}
