import { typedKafka } from '../core/keda/parse/dialects.ts';

// Any other key may be a credential, or a misspelling of one.
const harmlessKeys = new Set([
  ...['apiVersion', 'kind', 'name', 'namespace', 'type', 'metricType', 'useCachedMetrics', 'replicas', 'failureThreshold'],
  ...['minReplicaCount', 'maxReplicaCount', 'idleReplicaCount', 'pollingInterval', 'cooldownPeriod', 'initialCooldownPeriod'],
  'stabilizationWindowSeconds',
  ...[...typedKafka.keys].filter((key) => !/^aws.*Key/.test(key)),
]);
const harmlessAnnotation = /^(?:keda-kafka|autoscaling\.keda\.sh)\//;

export const longestShown = 100;

/** Whether a manifest's value is known to hold no credential, so that it may be printed. */
export function isHarmless(key: string, value: string): boolean {
  // An address can carry `user:password@`, and an unclosed value can swallow the keys after it.
  return (harmlessKeys.has(key) || harmlessAnnotation.test(key)) && !/[@=;]|: /.test(value) && value.length <= longestShown;
}
