import { asList, asRecord, asText, dig } from '../../core/objects.ts';
import { messageOf } from '../../core/user-error.ts';
import { quote } from '../../core/text.ts';
import { TrafficError } from './cells.ts';
import type { Sample, Series } from './series.ts';

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new TrafficError(`it is not valid JSON: ${messageOf(error)}`);
  }
}

function nameOf(metric: unknown): string {
  const { __name__: name, ...labels } = asRecord(metric);
  const pairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
  return `${asText(name) ?? ''}{${pairs.join(',')}}`;
}

function sampleOf(pair: unknown): Sample {
  const [second, rate] = asList(pair).map((value) =>
    typeof value === 'number' || (typeof value === 'string' && value) ? Number(value) : NaN,
  );
  if (second === undefined || rate === undefined) throw new TrafficError(`${quote(JSON.stringify(pair))} is not a [time, "value"] pair.`);
  return { second, rate };
}

/** The answer of /api/v1/query_range, or the bare list of series that `promtool query range -o json` prints. */
export function prometheusSeries(text: string): Series[] {
  const answer = parseJson(text);
  if (dig(answer, 'status') === 'error') throw new TrafficError(`the query failed: ${quote(asText(dig(answer, 'error')) ?? '')}`);
  const result = dig(answer, 'data', 'result') ?? dig(answer, 'result') ?? answer;
  if (!Array.isArray(result) || result.some((series) => !Array.isArray(dig(series, 'values')))) {
    throw new TrafficError('it is not the JSON of a Prometheus range query: use /api/v1/query_range, or give CSV.');
  }
  if (result.length === 0) throw new TrafficError('the query matched no series.');
  return result.map((series) => ({
    name: nameOf(dig(series, 'metric')),
    topic: asText(dig(series, 'metric', 'topic')),
    read: () => ({ dated: true, samples: asList(dig(series, 'values')).map(sampleOf) }),
  }));
}
