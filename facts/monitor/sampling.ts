import { setTimeout as sleep } from 'node:timers/promises';
import type { Fact } from '../../core/fact.ts';
import type { KafkaFacts, KafkaRequest } from '../../core/kafka.ts';
import { measure, nothingCommitted, type Measured } from '../../core/observe/measured.ts';
import { GroupSampler, paceFor } from '../../core/observe/sampler.ts';
import type { ResolvedObject } from '../../core/resolve/object.ts';
import type { FactSource } from '../evaluate.ts';

/** From a read that began at or after `notBefore`, a time of `performance.now()`. */
export type FreshRead = (request: KafkaRequest, about: ResolvedObject, notBefore: number) => KafkaFacts | Promise<KafkaFacts>;

/** Measures by looking at Kafka again and again for a while. All triggers are sampled in step, so that their reads are batched, and each once. */
export function sampledSource(read: FreshRead, seconds: number): FactSource<Fact<Measured>> {
  const pace = paceFor(seconds);
  const results = new Map<string, Promise<Fact<Measured>>>();
  let next: Promise<number> | undefined;
  const nextTick = (): Promise<number> =>
    (next ??= sleep(pace.intervalMs - (performance.now() % pace.intervalMs) + 2).then(() => {
      next = undefined;
      return performance.now();
    }));

  async function observe(request: KafkaRequest, about: ResolvedObject): Promise<Fact<Measured>> {
    const sampler = new GroupSampler(request.group ?? '', pace);
    // The first read may wait for a connection, or for the user's consent.
    const { group } = await read(request, about, 0);
    if (group.state !== 'known') return group.state === 'unknown' ? group : nothingCommitted;
    for (let startedAt: number | undefined; ;) {
      const at = await nextTick();
      const facts = await read(request, about, at);
      const report = sampler.sample(facts, Math.round(performance.timeOrigin + at), false);
      if (at - (startedAt ??= at) < seconds * 1000 - pace.intervalMs / 2) continue;
      return facts.group.state === 'unknown' ? facts.group : measure(report, request.topics);
    }
  }

  return (request, about) => {
    const key = JSON.stringify([request.namespace, request.bootstrapServers, request.group, request.topics]);
    const result = results.get(key) ?? observe(request, about);
    results.set(key, result);
    return result;
  };
}
