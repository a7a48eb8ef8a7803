import { condition } from '../conditions.ts';
import { valueOf } from '../fact.ts';
import { dig } from '../objects.ts';
import type { ResolvedObject } from '../resolve/object.ts';

export function pausedAtZero({ object }: ResolvedObject): boolean {
  return dig(object.metadata.annotations, 'autoscaling.keda.sh/paused-replicas') === '0';
}

/** Whether KEDA wants no replica just now. Undefined when neither the object's status nor its workload tells. */
export function heldAtZero(resolved: ResolvedObject): boolean | undefined {
  const { object, scaling, workload } = resolved;
  if (pausedAtZero(resolved)) return true;
  const active = condition(object, 'Active').status;
  // An object that KEDA cannot serve is at zero because nothing will wake it.
  if (!scaling.sleeps || active === 'True' || condition(object, 'Ready').status === 'False') return false;
  const replicas = dig(valueOf(workload)?.spec, 'replicas');
  if (resolved.origin !== 'file' && typeof replicas === 'number') return replicas === 0;
  return active === 'False' || undefined;
}
