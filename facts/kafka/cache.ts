import { LRUCache } from 'lru-cache';
import type { KafkaFacts, KafkaQuery } from '../../core/kafka.ts';

interface Entry {
  readonly facts: KafkaFacts;
  readonly startedAt: number;
  readonly expiresAt: number;
}

/** Names can hold any character, so each has its length in front. */
export function queryKey(targetId: string, { topics, group = '', discover, suggest }: KafkaQuery): string {
  let key = `${targetId}${discover ?? ''}${suggest ? '?' : ' '}${group.length}:${group}`;
  for (const topic of topics) key += `${topic.length}:${topic}`;
  return key;
}

function approximateBytes({ facts: { topics, group, topicNames } }: Entry, key: string): number {
  let bytes = 1000 + 4 * key.length + 50 * (topicNames?.length ?? 0);
  for (const topic of topics.values()) bytes += 200 + (topic.state === 'known' ? 16 * topic.value.partitions : 0);
  if (group.state === 'known') for (const offsets of group.value.offsets.values()) bytes += 200 + 8 * offsets.length;
  return bytes;
}

/** Keeps whole answers, so that the commits and the end offsets in one are always from the same round. */
export class FactCache {
  private readonly entries: LRUCache<string, Entry>;

  constructor(maxBytes: number) {
    this.entries = new LRUCache({ maxSize: maxBytes, sizeCalculation: approximateBytes });
  }

  get size(): number {
    return this.entries.size;
  }

  /** Peeks, so that the entries stay in order of age. */
  get(key: string, notBefore: number, now: number): KafkaFacts | undefined {
    const entry = this.entries.peek(key);
    return entry && now < entry.expiresAt && entry.startedAt >= notBefore ? entry.facts : undefined;
  }

  /** Rounds can overlap: the one that began last wins. */
  set(key: string, entry: Entry): void {
    if ((this.entries.peek(key)?.startedAt ?? 0) <= entry.startedAt) this.entries.set(key, entry);
  }

  dropExpired(now: number): void {
    while ((this.entries.rvalues().next().value?.expiresAt ?? Infinity) <= now) this.entries.pop();
  }
}
