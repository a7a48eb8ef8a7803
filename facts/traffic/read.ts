import type { Traffic } from '../../core/simulate/traffic.ts';
import { UserError } from '../../core/user-error.ts';
import { readText } from '../files/text.ts';
import { quote } from '../../core/text.ts';
import { TrafficError } from './cells.ts';
import { csvSeries, type CsvOptions } from './csv.ts';
import { prometheusSeries } from './prometheus.ts';
import { toTraffic, type GapFilling, type Series } from './series.ts';

export interface TrafficOptions extends CsvOptions {
  readonly column?: string;
  readonly gaps?: GapFilling;
}

const namesShown = 6;

function listOf(series: readonly Series[]): string {
  return (
    series
      .slice(0, namesShown)
      .map(({ name }) => quote(name))
      .join(', ') + (series.length > namesShown ? ', ...' : '')
  );
}

function choose(all: readonly Series[], topics: readonly string[], column: string | undefined): Series[] {
  const narrowings: ((series: Series) => boolean)[] =
    column === undefined
      ? [({ name }) => /messages.per.second$/i.test(name), () => true]
      : [({ name }) => name === column, ({ topic }) => topic === column, ({ name }) => name.includes(column)];
  const series = narrowings.map((wanted) => all.filter(wanted)).find(({ length }) => length > 0);
  if (!series)
    throw new TrafficError(all.length > 0 ? `it has no series ${quote(column ?? '')}, only ${listOf(all)}.` : 'it has no rates.');
  const byTopic = topics.map((name) => series.filter(({ topic }) => topic === name));
  if (byTopic.every(({ length }) => length === 1)) return byTopic.flat();
  if (series.length === 1) {
    if (column !== undefined || byTopic.flat().length === 0) return series;
    throw new TrafficError(
      `it has only ${listOf(series)}, and the object reads more topics. Export each, or spread it over all with --column.`,
    );
  }
  throw new TrafficError(`it has ${series.length} series (${listOf(series)}). Choose one with --column, or export one sum for each topic.`);
}

/** One series for all of `topics`, or one for each, in their order. */
export function parseTraffic(text: string, file: string, topics: readonly string[], options: TrafficOptions = {}): Traffic[] {
  try {
    const series = /^\s*(\{\s*["}]|\[\s*[[{\]])/.test(text) ? prometheusSeries(text) : csvSeries(text, options);
    const traffic = choose(series, topics, options.column).map((chosen) => toTraffic(chosen, options.gaps));
    if (traffic.some(({ startMs, times }) => startMs !== traffic[0]?.startMs || times.at(-1) !== traffic[0]?.times.at(-1))) {
      throw new TrafficError('its topics do not cover the same time.');
    }
    return traffic;
  } catch (error) {
    if (!(error instanceof TrafficError)) throw error;
    throw new UserError(`${file}${error.line === undefined ? '' : `:${error.line}`}: ${error.message}`);
  }
}

export function readTraffic(file: string, topics: readonly string[], options?: TrafficOptions): Traffic[] {
  return parseTraffic(readText(file), file, topics, options);
}
