import { valueOf } from '../fact.ts';
import { asInteger, dig } from '../objects.ts';
import type { Subject } from '../subject.ts';
import type { Measured } from './measured.ts';
import { total } from './report.ts';

/** Messages a second that one replica handles, by the annotations. */
export function declaredRate({ tuning: { processingTime, concurrency } }: Subject): number | undefined {
  return processingTime && concurrency / processingTime;
}

/** Replicas that hold partitions. A pod may run several members, and pods behind NAT share a host, so the workload knows best. */
export function workingReplicas({ group: { members, hosts } }: Measured, { workload }: Subject): number | undefined {
  const ready = asInteger(dig(valueOf(workload)?.status, 'readyReplicas'));
  // Several members on one host are one pod or many.
  const replicas = ready ?? (hosts === members || (hosts ?? 0) > 1 ? hosts : undefined);
  return members && replicas ? Math.min(members, replicas) : undefined;
}

/** What one replica did, over all of the group's topics. Undefined unless the members stayed the same. */
export function ratePerReplica(measured: Measured, subject: Subject): number | undefined {
  const { topics, steady } = measured.group;
  const [rate, replicas] = [total(topics, ({ consumeRate }) => consumeRate), workingReplicas(measured, subject)];
  if (!steady || rate === undefined || !replicas) return undefined;
  return rate / Math.min(replicas, total(topics, ({ partitionCount }) => partitionCount) ?? replicas);
}

/** The most that one replica can do. It shows only while every member has a backlog, and has no other group's work to share its time with. */
export function measuredCapacity(measured: Measured, subject: Subject): number | undefined {
  const oneGroup = subject.triggers.every(({ request }) => request.group === subject.triggers[0]?.request.group);
  return (measured.group.saturated && oneGroup && ratePerReplica(measured, subject)) || undefined;
}
