import type { Test } from 'tap';
import type { Fact } from '../../../core/fact.ts';
import type { KafkaFacts } from '../../../core/kafka.ts';
import { KafkaPool, type KafkaPoolOptions } from '../../../facts/kafka/pool.ts';
import { failuresIn } from '../../../facts/kafka/round.ts';

/** Patient enough for a loaded machine, and with no cache unless asked. */
export function newPool(t: Test, options: Partial<KafkaPoolOptions> = {}) {
  const pool = new KafkaPool({ maxAgeMs: 0, timeoutMs: 60_000, ...options });
  t.teardown(() => pool.close());
  return pool;
}

export function value<T>(fact: Fact<T> | undefined): T {
  if (fact?.state !== 'known') throw new Error(`Not known: ${JSON.stringify(fact)}`);
  return fact.value;
}

export function failure(facts: KafkaFacts) {
  const [first] = failuresIn(facts);
  return first && { ...first.access, reason: first.reason };
}

/** In the shape of `kafka.describeGroup`. */
export function lagRows(facts: KafkaFacts, topic: string) {
  const ends = value(facts.topics.get(topic)).endOffsets!;
  return value(facts.group)
    .offsets.get(topic)!
    .flatMap((commit, partition) => {
      return commit < 0 ? [] : { topic, partition, commit, end: ends[partition], lag: ends[partition] - commit };
    });
}
