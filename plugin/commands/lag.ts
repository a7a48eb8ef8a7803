import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import { paceFor } from '../../core/observe/sampler.ts';
import { quote } from '../../core/text.ts';
import { messageOf, UserError } from '../../core/user-error.ts';
import type { OverviewReader } from '../../facts/monitor/client.ts';
import { renderLag } from '../../report/lag.ts';
import { terminalJson } from '../../report/terminal.ts';
import { exitCodes } from '../exit-codes.ts';
import { addScopeFlags, seconds } from '../flags.ts';
import { recordTraffic } from '../lag/record.ts';
import { withSelection, type Selection, type SelectionFlags } from '../lag/selection.ts';
import { monitorView, SampledView, type LagView } from '../lag/views.ts';
import { chooseMonitor } from '../live/measured.ts';
import { print, progress, say, usesColour } from '../terminal.ts';

interface LagFlags extends SelectionFlags {
  readonly output: 'text' | 'json';
  readonly watch?: boolean;
  readonly record?: string;
  /** Seconds. */
  readonly interval?: number;
  readonly for?: number;
}

const examples = `
Examples:
  kubectl keda-kafka lag -n orders --watch                   The groups that a namespace's objects scale on
  kubectl keda-kafka lag --bootstrap-server localhost:9092   Every group of a Kafka, with no cluster
  kubectl keda-kafka lag -A --topic orders.v1                Who reads a topic
  kubectl keda-kafka lag order-consumer --record day.csv --for 24h

With no monitor it samples Kafka, for 6s unless --observe says otherwise. A bad status takes 15s or more to show.`;

/** Longer than a default consumer's 5s between commits. */
const glanceSeconds = 6;
const watchWindowSeconds = 60;
const reloadEveryMs = 30_000;

/** Now, and then at a steady beat until the time is up or the user interrupts. */
async function* ticks(intervalMs: number, limitSeconds = Infinity): AsyncIterator<void> {
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  yield;
  const start = performance.now();
  for (let due = 0; due < limitSeconds * 1000 && !interrupted.signal.aborted;) {
    due = Math.max(due + intervalMs, performance.now() - start);
    if (await sleep(start + due - performance.now(), true, { signal: interrupted.signal }).catch(() => false)) yield;
  }
}

async function show({ rows, problems, notes }: LagView, selection: Selection, flags: LagFlags): Promise<boolean> {
  const sorted = rows.toSorted((a, b) => (b.lag ?? -1) - (a.lag ?? -1) || a.group.localeCompare(b.group) || a.topic.localeCompare(b.topic));
  const allProblems = [...selection.problems, ...problems];
  process.exitCode = allProblems.length > 0 ? exitCodes.notChecked : exitCodes.passed;
  const redraws = flags.watch && flags.output === 'text';
  const lead = !redraws ? '' : process.stdout.isTTY ? '\x1b[H\x1b[2J' : `\n${new Date().toISOString()}\n`;
  const document = { version: 1, time: new Date().toISOString(), groups: sorted, problems: allProblems };
  const reading = await print(
    flags.output === 'json' ? terminalJson(document) : lead + (rows.length > 0 ? renderLag(sorted, usesColour()) : ''),
  );
  if (rows.length + allProblems.length === 0)
    say(flags.topic === undefined ? 'No consumer group was found.' : `No group has commits on ${quote(flags.topic)}.`);
  for (const note of notes) say(`note: ${note}`);
  for (const problem of allProblems) say(`problem: ${problem}`);
  return reading;
}

/** A monitor that was merely found, and cannot be read, gives way to sampling. */
async function usableMonitor(flags: LagFlags, { client }: Selection): Promise<OverviewReader | undefined> {
  const read = flags.observe === undefined ? await chooseMonitor(flags, client) : undefined;
  if (!read || flags.monitor) return read;
  return read().then(
    () => read,
    (error: unknown) => {
      say(`note: ${messageOf(error)} Sampling Kafka instead.`);
      return undefined;
    },
  );
}

async function list(first: Selection, flags: LagFlags): Promise<void> {
  const monitor = await usableMonitor(flags, first);
  if (!monitor && first.scalers.length === 0 && !first.named && first.problems.length === 0) {
    throw new UserError('No object with a Kafka trigger was found. Try -A, or name a Kafka with --bootstrap-server.');
  }
  const duration = flags.observe ?? (flags.watch ? watchWindowSeconds : glanceSeconds);
  const natural = paceFor(duration);
  const intervalMs = flags.watch ? (flags.interval ?? 2) * 1000 : natural.intervalMs;
  const sampled = new SampledView({
    intervalMs,
    window: Math.max(3, Math.min(120, Math.ceil((natural.intervalMs * natural.window) / intervalMs))),
  });
  let [selection, loadedAt, view] = [first, performance.now(), undefined as LagView | undefined];
  const beat = ticks(intervalMs, flags.watch ? flags.for : monitor ? 0 : duration);
  while (!(await beat.next()).done) {
    if (flags.watch && performance.now() - loadedAt > reloadEveryMs)
      [selection, loadedAt] = [{ ...(await selection.reload().catch(() => selection)) }, performance.now()];
    if (!flags.watch) progress(monitor ? 'Asking the monitor' : `Sampling Kafka for ${duration}s`);
    const failed = (error: unknown): LagView => ({ rows: [], notes: [], problems: [messageOf(error)] });
    view = await (monitor ? monitor().then((overview) => monitorView(overview, selection), failed) : sampled.sample(selection));
    if (flags.watch ? !(await show(view, selection, flags)) : view.rows.length === 0) break;
  }
  if (view && !flags.watch) await show(view, selection, flags);
}

function lag(names: string[], flags: LagFlags): Promise<void> {
  const { record, interval = 10 } = flags;
  if (interval < 1) throw new UserError('--interval must be 1s or more.');
  return withSelection(names, flags, (selection) =>
    record === undefined ? list(selection, flags) : recordTraffic(selection, record, ticks(interval * 1000, flags.for ?? flags.observe)),
  );
}

export function define(command: Command): void {
  command
    .description('List consumer groups with their lag, trend, status and time to drain')
    .argument('[name...]', 'only the groups of these objects')
    .addOption(new Option('-o, --output <format>', 'the format of the list').choices(['text', 'json']).default('text'))
    .option('-w, --watch', 'keep the list up to date')
    .option('--topic <name>', "list this topic's readers, whatever scales them")
    .option('--all-groups', "list every group of the objects' Kafkas")
    .addOption(
      new Option('--record <file>', "write the topic's traffic as CSV for simulate and recommend; - for standard output").conflicts(
        'watch',
      ),
    )
    .option('--interval <duration>', 'between lists (default: 2s) or recorded rows (default: 10s)', seconds)
    .option('--for <duration>', 'stop watching or recording after this long (default: at Ctrl-C)', seconds);
  addScopeFlags(command).addHelpText('after', examples).action(lag);
}
