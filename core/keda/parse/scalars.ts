import type { PartitionRange } from '../settings.ts';

function within(text: string, bits: 32 | 64): number | undefined {
  if (text.length < 10) return Number(text) || 0;
  const value = text.length < 400 ? BigInt(text) : undefined;
  return value !== undefined && BigInt.asIntN(bits, value) === value ? Number(value) : undefined;
}

/** As Go's strconv reads it: a sign and leading zeros pass. */
export function goInteger(text: string, bits: 32 | 64 = 64): number | undefined {
  return /^[+-]?\d+$/.test(text) ? within(text, bits) : undefined;
}

/** As a JSON decoder reads it, which is what KEDA's typed parser uses. */
export function jsonInteger(text: string): number | undefined {
  return /^-?(0|[1-9]\d*)$/.test(text) ? within(text, 64) : undefined;
}

const booleans = new Map([
  ...['1', 't', 'T', 'true', 'True', 'TRUE'].map((text) => [text, true] as const),
  ...['0', 'f', 'F', 'false', 'False', 'FALSE'].map((text) => [text, false] as const),
]);

export function goBoolean(text: string): boolean | undefined {
  return booleans.get(text);
}

/** The Kafka client wants three numbers, or four for 0.x. */
export function isKafkaVersion(text: string): boolean {
  return text.startsWith('0') ? /^0\.\d+\.\d+\.\d+$/.test(text) : /^\d+\.\d+\.\d+$/.test(text);
}

/** Reads `0,2-5` into sorted, disjoint ranges. A backward range holds nothing. */
export function partitionRanges(text: string, integer: (text: string) => number | undefined): PartitionRange[] | undefined {
  const ranges: [number, number][] = [];
  for (const term of text.split(',')) {
    const bounds = term.split('-').map((bound) => integer(bound));
    const [from, to] = [bounds[0], bounds.at(-1)];
    if (bounds.length > 2 || from === undefined || to === undefined) return undefined;
    if (from <= to) ranges.push([from, to]);
  }
  const merged: [number, number][] = [];
  for (const range of ranges.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && range[0] <= last[1] + 1) last[1] = Math.max(last[1], range[1]);
    else merged.push(range);
  }
  return merged;
}
