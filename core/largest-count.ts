import { known, type Known, type Unknown } from './fact.ts';
import type { Subject } from './subject.ts';

/** The largest P among an object's Kafka triggers. Of several triggers the largest wins, so this bounds the replicas. */
export function largestCount({ triggers }: Subject): Known<number> | Unknown {
  let largest = 0;
  for (const { partitions } of triggers) {
    if (partitions.state === 'unknown') return partitions;
    largest = Math.max(largest, partitions.value);
  }
  return known(largest);
}
