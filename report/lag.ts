import colours from 'picocolors';
import { append } from '../core/lists.ts';
import { formatRate } from '../core/observe/measured.ts';
import { rounded, type GroupDigest, type Status, type TopicDigest } from '../core/observe/report.ts';
import { terminalText } from './terminal.ts';

/** One group on one topic. What is not known is left out. */
export interface LagRow extends Pick<
  TopicDigest,
  'topic' | 'status' | 'lag' | 'lagSeconds' | 'produceRate' | 'consumeRate' | 'commitIntervalSeconds'
> {
  readonly cluster: string;
  readonly group: string;
  /** `namespace/name` of what scales on it. */
  readonly objects: readonly string[];
  readonly members?: number;
  readonly trend?: 'rising' | 'steady' | 'falling';
  /** At the present rates. Left out too when the lag is not falling. */
  readonly drainSeconds?: number;
}

/** Rates that differ by less than this share are the same, as far as commits can tell. */
const noise = 0.05;

export function lagRow(cluster: string, { group, members }: GroupDigest, digest: TopicDigest): LagRow {
  const { topic, status, keepsUp, lag, lagSeconds, produceRate, consumeRate, commitIntervalSeconds } = digest;
  const row = { cluster, group, topic, status, members, lag, lagSeconds, produceRate, consumeRate, commitIntervalSeconds, objects: [] };
  if (keepsUp) return { ...row, trend: 'steady', drainSeconds: 0 };
  if (lag === undefined || produceRate === undefined || consumeRate === undefined) return row;
  const gain = consumeRate - produceRate;
  const trend = Math.abs(gain) <= noise * produceRate ? 'steady' : gain > 0 ? 'falling' : 'rising';
  return { ...row, trend, drainSeconds: trend === 'falling' ? rounded(lag / gain) : undefined };
}

/** One row for each group and topic, however many objects or credentials lead to it. */
export function mergeRows(rows: readonly LagRow[]): LagRow[] {
  const alike = new Map<string, LagRow[]>();
  for (const row of rows) {
    const names = [row.cluster, row.group, row.topic];
    // A Secret's reference reads the same in every namespace.
    append(alike, JSON.stringify(names.some((name) => name.startsWith('<Secret ')) ? [names, row.objects] : names), row);
  }
  return [...alike.values()].map((same) => ({
    ...((same.find(({ objects, status }) => objects.length > 0 && status !== 'ASLEEP') ??
      same.find(({ objects }) => objects.length > 0) ??
      same[0]) as LagRow),
    objects: [...new Set(same.flatMap(({ objects }) => objects))],
  }));
}

function span(seconds: number): string {
  const [size, unit] = seconds < 120 ? [1, 's'] : seconds < 7200 ? [60, 'm'] : seconds < 172_800 ? [3600, 'h'] : [86_400, 'd'];
  return `${Math.round(seconds / size)}${unit}`;
}

const shown = (value: number | undefined, format: (value: number) => string = String): string =>
  value === undefined ? '-' : format(value);

const columns: readonly (readonly [heading: string, cell: (row: LagRow) => string, numeric?: boolean])[] = [
  ['CLUSTER', (row) => row.cluster],
  ['GROUP', (row) => row.group],
  ['TOPIC', (row) => row.topic],
  ['MEMBERS', (row) => shown(row.members), true],
  ['LAG', (row) => shown(row.lag), true],
  ['IN', (row) => shown(row.produceRate, formatRate), true],
  ['OUT', (row) => shown(row.consumeRate, formatRate), true],
  ['TREND', (row) => row.trend ?? '-'],
  ['STATUS', (row) => row.status],
  ['DRAIN', (row) => (row.drainSeconds === undefined && row.trend ? 'never' : shown(row.drainSeconds, span)), true],
  ['OBJECT', ({ objects: [first = '-', ...others] }) => (others.length > 0 ? `${first} +${others.length}` : first)],
];

export function renderLag(rows: readonly LagRow[], colour: boolean): string {
  const { bold, dim, green, red, yellow } = colours.createColors(colour);
  const paint: Record<Status, (text: string) => string> = {
    OK: green,
    ASLEEP: dim,
    UNKNOWN: dim,
    WARN: yellow,
    REWIND: red,
    STOP: red,
    STALL: red,
  };
  const unused = {
    CLUSTER: new Set(rows.map(({ cluster }) => cluster)).size < 2,
    OBJECT: rows.every(({ objects }) => objects.length === 0),
  };
  const table = columns
    .filter(([heading]) => !(unused as Record<string, boolean>)[heading])
    .map(([heading, cell, numeric]) => {
      const texts = [heading, ...rows.map((row) => terminalText(cell(row)))];
      const width = texts.reduce((most, text) => Math.max(most, text.length), 0);
      const padded = texts.map((text) => (numeric ? text.padStart(width) : text.padEnd(width)));
      return heading === 'STATUS'
        ? padded.map((text, line) => paint[rows[line - 1]?.status ?? 'OK'](text)).with(0, padded[0] ?? '')
        : padded;
    });
  const line = (index: number): string =>
    table
      .map((column) => column[index])
      .join('  ')
      .trimEnd();
  return `${[bold(line(0)), ...rows.map((_, index) => line(index + 1))].join('\n')}\n`;
}
