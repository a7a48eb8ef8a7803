import type { Traffic } from '../../core/simulate/traffic.ts';
import { quote } from '../../core/text.ts';
import { TrafficError } from './cells.ts';

export type GapFilling = 'zero' | 'hold';

export interface Sample {
  readonly second: number;
  /** NaN for no value. */
  readonly rate: number;
  readonly line?: number;
}

export interface Samples {
  readonly dated: boolean;
  readonly samples: readonly Sample[];
}

/** One column of a table, or one series of a query. Its values are read only if it is chosen. */
export interface Series {
  readonly name: string;
  /** The topic that it is labelled with. */
  readonly topic?: string;
  read(): Samples;
}

export const longestDays = 35;
/** Offsets must stay exact in a double. */
const highestRate = 1e9;
/** A step this much longer than usual is a gap. Less is a recorder's jitter. */
const gapFactor = 1.5;

function usualStep(samples: readonly Sample[]): number {
  const steps = Float64Array.from(samples.slice(1), ({ second }, index) => second - (samples[index]?.second ?? 0)).sort();
  return steps[Math.floor((steps.length - 1) / 2)] ?? 0;
}

function inOrder(samples: readonly Sample[], when: (second: number) => string): Sample[] {
  return samples
    .toSorted((a, b) => a.second - b.second)
    .filter((sample, index, sorted) => {
      if (sample.rate < 0 || sample.rate > highestRate) {
        throw new TrafficError(`${sample.rate} at ${when(sample.second)} cannot be messages a second.`, sample.line);
      }
      const previous = sorted[index - 1];
      if (previous?.second !== sample.second) return true;
      if (Object.is(previous.rate, sample.rate)) return false;
      throw new TrafficError(
        `${when(sample.second)} appears twice, with different rates. Export the times with their seconds, and in UTC.`,
        sample.line,
      );
    });
}

export function toTraffic(series: Series, gaps: GapFilling | undefined): Traffic {
  if (/(?:per[ _-]?|\/ ?)(?:min|minute|h|hr|hour|day)\b|^[\w:]+(?:_total|_offset)(?:\{|$)/i.test(series.name)) {
    throw new TrafficError(`${quote(series.name)} is not in messages a second. Export a rate a second, as PromQL's rate() gives.`);
  }
  const { dated, samples: all } = series.read();
  if (all.some(({ second }) => !(Math.abs(second) < 1e11))) throw new TrafficError('it has a time that is no date.');
  const when = (second: number): string => (dated ? new Date(second * 1000).toISOString().replace('.000', '') : `second ${second}`);
  const ordered = inOrder(all, when);
  const samples = ordered.filter(({ rate }) => !Number.isNaN(rate));
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last || first === last) throw new TrafficError('it needs at least two samples of time and messages a second.');
  const step = usualStep(ordered);

  const times: number[] = [];
  const rates: number[] = [];
  samples.forEach(({ second, rate }, index) => {
    times.push(second - first.second);
    rates.push(rate);
    const next = samples[index + 1];
    if (!next || next.second - second <= gapFactor * step || gaps === 'hold') return;
    if (!gaps) {
      throw new TrafficError(
        `a gap: no value between ${when(second)} and ${when(next.second)}, where samples are ${+step.toFixed(3)}s apart. ` +
          'Pass --gaps zero if nothing was produced, or --gaps hold to keep the last rate.',
        next.line,
      );
    }
    times.push(second + step - first.second);
    rates.push(0);
  });
  const end = last.second + step - first.second;
  if (end > longestDays * 86_400) throw new TrafficError(`it covers ${Math.ceil(end / 86_400)} days; the limit is ${longestDays}.`);
  return { startMs: dated ? first.second * 1000 : undefined, times: Float64Array.from([...times, end]), rates: Float64Array.from(rates) };
}
