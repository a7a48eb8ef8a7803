import { quote } from '../../core/text.ts';
import { TrafficError, type Cell } from './cells.ts';

export type DecimalMark = 'point' | 'comma';

const noValue = /^(|-|nan|null|n\/?a|#n\/a|none|undefined|no data)$/i;
/** Grafana's formatted export adds a multiple and a unit: `1.2K ops/s`. */
const formatted =
  /^(?<digits>[+-]?[\d.,][\d.,'’ ]*?)(?<exponent>[eE][+-]?\d+)? ?(?<multiple>[kK]|Mil|M)? ?(?:[a-z]*\/s(?:ec)?|[mr]ps|ops)?$/;
const multiples: Readonly<Record<string, number>> = { k: 1e3, K: 1e3, M: 1e6, Mil: 1e6 };
const spellings: Readonly<Record<DecimalMark, RegExp>> = {
  point: /^[+-]?(\d+|[1-9]\d{0,2}([,'’ ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|(?=\.\d))(\.\d*)?$/,
  comma: /^[+-]?(\d+|[1-9]\d{0,2}([.'’ ]\d{3})+|(?=,\d))(,\d*)?$/,
};

function partsOf(text: string): Readonly<Record<string, string | undefined>> | undefined {
  return text.length > 64 ? undefined : formatted.exec(text.replace(/\s/g, ' ').replace('−', '-'))?.groups;
}

export function looksLikeRate(text: string): boolean {
  return partsOf(text) !== undefined;
}

export function isMissing(text: string): boolean {
  return noValue.test(text);
}

/** The first number that only one mark can explain settles it for the column. */
function decimalMarkOf(cells: readonly Cell[], separator: string): DecimalMark {
  let unclear: Cell | undefined;
  for (const cell of cells) {
    const digits = partsOf(cell.text)?.digits ?? '';
    const [point, comma] = [spellings.point.test(digits), spellings.comma.test(digits)];
    if (point !== comma) return point ? 'point' : 'comma';
    // Spreadsheets that write a decimal comma separate with semicolons, so only there can 1.234 be a thousand.
    if (point && (digits.includes(',') || (separator === ';' && digits.includes('.')))) unclear ??= cell;
  }
  if (!unclear) return 'point';
  throw new TrafficError(`${quote(unclear.text)} is ambiguous, as thousands or as decimals: pass --decimal point or comma.`, unclear.line);
}

/** NaN where a cell says that it has no value. */
export function readRates(cells: readonly Cell[], separator: string, decimal = decimalMarkOf(cells, separator)): number[] {
  return cells.map(({ text, line }) => {
    if (isMissing(text)) return NaN;
    const { digits = '', exponent = '', multiple = '' } = partsOf(text) ?? {};
    const plain = decimal === 'point' ? digits.replace(/[,'’ ]/g, '') : digits.replace(/[.'’ ]/g, '').replace(',', '.');
    if (!spellings[decimal].test(digits)) throw new TrafficError(`${quote(text)} is not a number of messages a second.`, line);
    return Number(plain + exponent) * (multiples[multiple] ?? 1);
  });
}
