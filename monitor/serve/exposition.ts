// Prometheus's text format, written as it is sent. prom-client would hold every series as objects, and then the whole text.

/** Labels as `labels` wrote them, and the value. A series without a value is left out. */
export type Series = readonly [labels: string, value: number | undefined];

export interface Family {
  /** A counter's ends in `_total`. */
  readonly name: string;
  readonly help: string;
  readonly series: Iterable<Series>;
}

const chunkLength = 64 * 1024;

export function labels(values: Readonly<Record<string, string | undefined>>): string {
  const escape = (text: string): string => text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
  return Object.entries(values)
    .flatMap(([name, text]) => (text === undefined ? [] : `${name}="${escape(text)}"`))
    .join();
}

export function* exposition(families: Iterable<Family>): Iterable<string> {
  let chunk = '';
  for (const { name, help, series } of families) {
    chunk += `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`;
    for (const [labelText, value] of series) {
      if (value !== undefined) chunk += labelText ? `${name}{${labelText}} ${value}\n` : `${name} ${value}\n`;
      if (chunk.length < chunkLength) continue;
      yield chunk;
      chunk = '';
    }
  }
  yield chunk;
}
