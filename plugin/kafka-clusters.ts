import { canonicalAddress, parseAddress } from '../core/address.ts';
import type { Evaluation } from '../core/evaluation.ts';
import type { Trigger } from '../core/subject.ts';

export interface NamedKafka {
  /** As the first trigger spells them. */
  readonly bootstrapServers: readonly string[];
  readonly triggers: Trigger[];
}

/** The Kafka clusters that triggers name, in a stable order. An address from a Secret is left out, as it must not be written down. */
export function kafkaClustersOf(evaluations: readonly Evaluation[]): NamedKafka[] {
  const clusters = new Map<string, NamedKafka>();
  for (const trigger of evaluations.flatMap(({ subject }) => subject.triggers)) {
    const bootstrapServers = trigger.request.bootstrapServers.filter((server) => parseAddress(server));
    if (trigger.request.secretAddress || bootstrapServers.length === 0) continue;
    const key = bootstrapServers.map(canonicalAddress).sort().join();
    const cluster = clusters.get(key) ?? { bootstrapServers, triggers: [] };
    clusters.set(key, cluster);
    cluster.triggers.push(trigger);
  }
  return inOrder(clusters).map(([, cluster]) => cluster);
}

export function inOrder<T>(entries: Iterable<[string, T]>): [string, T][] {
  return [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
}
