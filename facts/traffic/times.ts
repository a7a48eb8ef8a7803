import { quote } from '../../core/text.ts';
import { TrafficError, type Cell } from './cells.ts';

export type DateOrder = 'dmy' | 'mdy';

export interface Times {
  readonly seconds: number[];
  /** The seconds count from 1970, and not from the start of the recording. */
  readonly dated: boolean;
}

const clock = String.raw`(?<hour>\d{1,2})[:.](?<minute>\d\d)(?:[:.](?<second>\d\d(?:[.,]\d+)?))?\s?(?<half>[ap])?(?:\.?m\.?)?`;
const zone = String.raw`\s?(?:Z|UTC|GMT)?(?:(?<sign>[+-])(?<zoneHour>\d\d?):?(?<zoneMinute>\d\d)?)?(?: UTC| \([\w ]+\))?`;
const weekday = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?';
const dates = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4}|\d\d)`,
  String.raw`(?<first>\d\d?)[-/](?<other>\d\d?)[-/](?<year>\d{4}|\d\d)`,
  String.raw`${weekday}(?<day>\d\d?)[- ](?<monthName>[a-z]{3})[a-z]*\.?[- ](?<year>\d{4}|\d\d)`,
  String.raw`${weekday}(?<monthName>[a-z]{3})[a-z]*\.? (?<day>\d\d?),? (?<year>\d{4})`,
];
const spellings = [...dates.map((date) => `${date}(?:(?:T|,? +| at | @ )${clock}${zone})?`), clock.replaceAll('[:.]', ':')].map(
  (pattern) => new RegExp(`^${pattern}$`, 'i'),
);
const plainNumber = /^\d+(?:[.,]\d+)?$/;
const monthNames = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

type Fields = Readonly<Record<string, string | undefined>>;

function fieldsOf(text: string): Fields | undefined {
  const spaced = text.replace(/\s/g, ' ');
  for (const spelling of spellings) {
    const fields = spelling.exec(spaced)?.groups;
    if (fields) return fields;
  }
  return undefined;
}

export function looksLikeDateOrClock(text: string): boolean {
  return fieldsOf(text) !== undefined;
}

export function looksLikeTime(text: string): boolean {
  return plainNumber.test(text) || looksLikeDateOrClock(text);
}

/** Only a day past the 12th settles the order. */
function dateOrderOf(rows: readonly Fields[], cells: readonly Cell[]): DateOrder {
  if (rows.some(({ first }) => Number(first) > 12)) return 'dmy';
  if (rows.some(({ other }) => Number(other) > 12)) return 'mdy';
  const unclear = cells[rows.findIndex(({ first, other }) => first !== undefined && Number(first) !== Number(other))];
  if (!unclear) return 'dmy';
  throw new TrafficError(`the date in ${quote(unclear.text)} is ambiguous: pass --date-order dmy (day first) or mdy.`, unclear.line);
}

/** NaN for a date or time that does not exist. A time without a zone is taken as UTC, which keeps it as written. */
function secondsOf(fields: Fields, order: DateOrder): number {
  const number = (name: string): number => Number(fields[name]?.replace(',', '.') ?? 0);
  const hour = fields.half ? (number('hour') % 12) + (fields.half.toLowerCase() === 'p' ? 12 : 0) : number('hour');
  const ofDay = hour * 3600 + number('minute') * 60 + number('second');
  if (number('minute') > 59 || number('second') >= 61) return NaN;
  if (fields.year === undefined) return ofDay;

  const [dayField, monthField] = fields.first === undefined ? ['day', 'month'] : order === 'dmy' ? ['first', 'other'] : ['other', 'first'];
  const month = fields.monthName ? monthNames.indexOf(fields.monthName.toLowerCase()) : number(monthField) - 1;
  const date = new Date(Date.UTC(number('year') + (fields.year.length === 2 ? 2000 : 0), month, number(dayField)));
  if (date.getUTCMonth() !== month || ofDay > 86_400) return NaN;
  return date.getTime() / 1000 + ofDay - (fields.sign === '-' ? -1 : 1) * (number('zoneHour') * 3600 + number('zoneMinute') * 60);
}

/** As the column's title names them, in seconds. */
const elapsedUnits: readonly (readonly [RegExp, number])[] = [
  [/^(s|secs?|seconds?)$/i, 1],
  [/^(ms|millis|milliseconds?)$/i, 0.001],
  [/^(m|mins?|minutes?)$/i, 60],
  [/^(h|hrs?|hours?)$/i, 3600],
  [/^(d|days?)$/i, 86_400],
];

/** Unix time in seconds, milliseconds, microseconds or nanoseconds; a spreadsheet's days since 1900; or time from the start. */
function numericTimes(cells: readonly Cell[], title: string): Times {
  const numbers = cells.map(({ text }) => Number(text.replace(',', '.')));
  const [first = 0, second = Infinity] = numbers;
  const perSecond = [1e9, 1e6, 1e3, 1].find((unit) => first / unit >= 5e8);
  if (perSecond) return { seconds: numbers.map((number) => number / perSecond), dated: true };
  const spreadsheetDays = first > 36_000 && first < 80_000 && Math.abs(second - first) < 1;
  const daysTo1970 = 25_569;
  if (spreadsheetDays) return { seconds: numbers.map((days) => Math.round((days - daysTo1970) * 86_400)), dated: true };
  const words = title.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/);
  const unit = elapsedUnits.find(([name]) => words.some((word) => name.test(word)))?.[1] ?? 1;
  return { seconds: numbers.map((number) => number * unit), dated: false };
}

function notATime({ text, line }: Cell): TrafficError {
  return new TrafficError(`${quote(text)} is not a time. Write times like 2026-03-02T14:30:00Z, or as Unix seconds.`, line);
}

export function readTimes(cells: readonly Cell[], dateOrder: DateOrder | undefined, title = ''): Times {
  if (plainNumber.test(cells[0]?.text ?? '')) {
    const odd = cells.find(({ text }) => !plainNumber.test(text));
    if (odd) throw notATime(odd);
    return numericTimes(cells, title);
  }
  const rows = cells.map((cell) => {
    const fields = fieldsOf(cell.text);
    if (!fields) throw notATime(cell);
    return fields;
  });
  const order = dateOrder ?? dateOrderOf(rows, cells);
  const seconds = rows.map((fields) => secondsOf(fields, order));
  const impossible = cells[seconds.findIndex(Number.isNaN)];
  if (impossible) throw notATime(impossible);
  return { seconds, dated: rows[0]?.year !== undefined };
}
