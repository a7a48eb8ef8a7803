import picomatch from 'picomatch/posix.js';
import { clustersNamed } from '../address.ts';
import type { ClusterPolicy, Mode, Override, Policy } from './policy.ts';

export const defaultKedaNamespace = 'keda';

const matchers = new WeakMap<readonly string[], (text: string) => boolean>();

/** Patterns such as `team-*`. */
export function matchesAny(patterns: readonly string[], text: string | undefined): boolean {
  let matcher = matchers.get(patterns);
  if (!matcher) matchers.set(patterns, (matcher = picomatch([...patterns], { bash: true, nonegate: true, dot: true })));
  return text !== undefined && matcher(text);
}

export function overridesFor({ overrides }: Policy, namespace: string | undefined): readonly Override[] {
  return overrides?.filter(({ namespaces }) => matchesAny(namespaces, namespace)) ?? [];
}

export function modeFor(policy: Policy, namespace: string | undefined): Mode {
  return overridesFor(policy, namespace).findLast(({ mode }) => mode)?.mode ?? policy.mode ?? 'enforce';
}

/** The first entry that lists one of the servers and is open to the namespace. */
export function clusterFor({ clusters }: Policy, servers: readonly string[], namespace: string | undefined): ClusterPolicy | undefined {
  return clusters && clustersNamed(clusters, servers).find(({ namespaces }) => !namespaces || matchesAny(namespaces, namespace));
}

export function clusterName(cluster: ClusterPolicy): string {
  return cluster.name ?? cluster.bootstrapServers.join(',');
}

const baselines = new WeakMap<Policy, Set<string>>();

export function inBaseline(policy: Policy, namespace: string | undefined, name: string, rule: string): boolean {
  if (!policy.baseline) return false;
  let keys = baselines.get(policy);
  if (!keys) baselines.set(policy, (keys = new Set(policy.baseline.map((entry) => `${entry.namespace}/${entry.name}/${entry.rule}`))));
  return keys.has(`${namespace ?? ''}/${name}/${rule}`);
}
