import { parse } from 'csv-parse/sync';
import { append } from '../../core/lists.ts';
import { messageOf } from '../../core/user-error.ts';
import { quote } from '../../core/text.ts';
import { TrafficError, type Cell } from './cells.ts';
import { isMissing, looksLikeRate, readRates, type DecimalMark } from './rates.ts';
import type { Series } from './series.ts';
import { looksLikeDateOrClock, looksLikeTime, readTimes, type DateOrder } from './times.ts';

export interface CsvOptions {
  readonly dateOrder?: DateOrder;
  readonly decimal?: DecimalMark;
}

interface Row {
  readonly cells: readonly string[];
  readonly line: number;
}

/** The comma is last, since it also stands inside the numbers and dates of files that use another. */
const separators = ['\t', ';', '|', ','];
const rowsToFindTable = 50;

function parseRows(text: string, separator: string, to?: number): Row[] {
  const rows: Row[] = [];
  parse(text, {
    delimiter: separator,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    skip_empty_lines: true,
    ltrim: true,
    to,
    on_record: (record: string[], { lines }) => {
      const cells = record.map((cell) => cell.trim());
      if (cells.some(Boolean) && !/^#(?!$)/.test(cells[0] ?? '')) rows.push({ cells, line: lines });
      return null;
    },
  });
  return rows;
}

function isData({ cells }: Row): boolean {
  const time = cells.findIndex(looksLikeDateOrClock);
  const at = time >= 0 ? time : cells.findIndex(looksLikeTime);
  return at >= 0 && cells.some((cell, column) => column !== at && looksLikeRate(cell));
}

function separatorOf(text: string): string {
  const found = separators.find((separator) => {
    try {
      return parseRows(text, separator, rowsToFindTable).some(isData);
    } catch {
      return false;
    }
  });
  return found ?? ',';
}

/** One column, or a date column and a clock column. */
function timeColumns(header: readonly string[], { cells }: Row): number[] {
  const spelled = [...cells.keys()].filter((column) => looksLikeDateOrClock(cells[column] ?? ''));
  const [first, second] = spelled;
  if (first !== undefined && second !== undefined && looksLikeDateOrClock(`${cells[first] ?? ''} ${cells[second] ?? ''}`))
    return [first, second];
  const named = header.findIndex((name) => /^_?(time|date|ts\b|epoch|unix|elapsed|(second|minute|hour)s?$)/i.test(name));
  return [first ?? (named >= 0 ? named : cells.findIndex(looksLikeTime))];
}

function readTable(text: string, separator: string): { header: readonly string[]; rows: Row[]; sample: Row } {
  let all: Row[];
  try {
    all = parseRows(text, separator);
  } catch (error) {
    throw new TrafficError(`it is not valid CSV: ${messageOf(error)}`);
  }
  const start = all.findIndex(isData);
  const sample = all[start];
  if (!sample)
    throw new TrafficError(
      'no row holds a time and a number of messages a second, like 2026-03-02T14:30:00Z,125.5. Units such as ops/m or kB/s are not converted.',
    );
  const header = all.slice(0, start).findLast(({ cells }) => !cells.some(looksLikeTime) && cells.filter(Boolean).length > 1);
  const body = all.slice(
    all.findIndex((row) => row === sample || (row.line > (header?.line ?? Infinity) && row.cells.some(looksLikeTime))),
  );
  // Files joined end to end repeat their header, and spreadsheets end in a sum.
  const rows = body.filter(({ cells }) => cells.join() !== header?.cells.join() && !/^(total|sum|average)$/i.test(cells[0] ?? ''));
  const width = (header ?? sample).cells.length;
  const wide = rows.find(({ cells }) => cells.slice(width).some(Boolean));
  if (wide) {
    const row = quote(wide.cells.join(separator));
    throw new TrafficError(`${row} has more than ${width} fields. A number with a comma needs quotes, or ; as the separator.`, wide.line);
  }
  return { header: header?.cells ?? [], rows, sample };
}

/** A series for each column of numbers; and, where a column names the topic or series of each row, for each name. */
export function csvSeries(text: string, { dateOrder, decimal }: CsvOptions): Series[] {
  const separator = separatorOf(text);
  const { header, rows, sample } = readTable(text, separator);
  const timeAt = timeColumns(header, sample);
  const labelAt = header.findIndex((name) => /^(topic|series|metric)$/i.test(name));
  const cellsOf = (from: readonly Row[], columns: readonly number[]): Cell[] =>
    from.map(({ cells, line }) => ({ text: columns.map((column) => cells[column] ?? '').join(' '), line }));
  const holdsRates = (column: number): boolean => {
    const rowNumbers = header[column] === '' || header[column] === '#';
    if (timeAt.includes(column) || column === labelAt || (column === 0 && rowNumbers)) return false;
    return (
      looksLikeRate(rows.find(({ cells }) => !isMissing(cells[column] ?? ''))?.cells[column] ?? '') ||
      looksLikeRate(sample.cells[column] ?? '')
    );
  };
  const columns = [...(header.length > 0 ? header : sample.cells).keys()].filter(holdsRates);
  const byLabel = new Map<string, Row[]>();
  for (const row of rows) append(byLabel, row.cells[labelAt] ?? '', row);

  return [...byLabel].flatMap(([label, labelled]) =>
    columns.map((column): Series => {
      const title = header[column] ?? `column ${column + 1}`;
      return {
        name: label ? `${label} ${title}` : title,
        topic: label || (/topic="?([\w.-]+)/.exec(title)?.[1] ?? title),
        read() {
          const { seconds, dated } = readTimes(cellsOf(labelled, timeAt), dateOrder, header[timeAt[0] ?? 0]);
          const rates = readRates(cellsOf(labelled, [column]), separator, decimal);
          return { dated, samples: labelled.map(({ line }, row) => ({ second: seconds[row] ?? NaN, rate: rates[row] ?? NaN, line })) };
        },
      };
    }),
  );
}
