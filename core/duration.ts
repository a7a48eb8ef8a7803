const unitSeconds: Readonly<Record<string, number>> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

export const durationPattern = '^((\\d+(\\.\\d*)?|\\.\\d+)(ns|us|µs|ms|s|m|h))+$';
const term = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/y;

/** Seconds in a duration such as `250ms` or `1m30s`. */
export function parseDuration(text: string): number | undefined {
  let seconds = 0;
  term.lastIndex = 0;
  do {
    const match = term.exec(text);
    if (!match) return undefined;
    seconds += Number(match[1]) * (unitSeconds[match[2] ?? ''] ?? NaN);
  } while (term.lastIndex < text.length);
  return Number.isFinite(seconds) ? seconds : undefined;
}

/** In the units that KEDA's own settings use: seconds, or milliseconds below one. */
export function formatSeconds(seconds: number): string {
  return seconds > 0 && seconds < 1 ? `${Number((seconds * 1000).toPrecision(3))}ms` : `${Math.round(seconds * 10) / 10}s`;
}
