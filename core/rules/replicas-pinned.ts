import { asList, asText, dig, type KubeObject } from '../objects.ts';
import { defineRule } from '../rule.ts';

export default defineRule({
  id: 'replicas-pinned',
  summary: "The workload's manifest sets spec.replicas",
  severity: 'info',
  scaledObjectsOnly: true,
  checkObject({ workload }, results) {
    const target = results.need(workload);
    if (!target || !manifestSetsReplicas(target)) return;
    results.add('info', {
      path: ['spec', 'scaleTargetRef', 'name'],
      message: "The workload's manifest sets spec.replicas, so every sync resets what KEDA chose.",
      fix: "Remove spec.replicas from the workload's manifest.",
    });
  },
});

/** A stored workload always has `spec.replicas`, so there the record of the last apply is read instead. */
export function manifestSetsReplicas({ metadata, spec }: KubeObject): boolean {
  if (!metadata.resourceVersion && !metadata.uid) return (dig(spec, 'replicas') ?? null) !== null;
  const applies = asList(dig(metadata, 'managedFields')).filter((entry) => dig(entry, 'operation') === 'Apply');
  if (applies.some((entry) => dig(entry, 'fieldsV1', 'f:spec', 'f:replicas'))) return true;
  try {
    const lastApplied = asText(dig(metadata.annotations, 'kubectl.kubernetes.io/last-applied-configuration')) ?? '{}';
    return typeof dig(JSON.parse(lastApplied), 'spec', 'replicas') === 'number';
  } catch {
    return false;
  }
}
