export type MetricType = 'AverageValue' | 'Value';

/** How far the metric may stray from its target, as a fraction, before the HPA acts. */
export interface Tolerance {
  readonly up: number;
  readonly down: number;
}

export interface HpaTarget {
  readonly target: number;
  readonly metricType: MetricType;
}

/** minReplicaCount and maxReplicaCount. */
export interface HpaBounds {
  readonly min: number;
  readonly max: number;
}

export interface HpaStep extends HpaTarget, HpaBounds {
  readonly metric: number;
  readonly current: number;
  readonly tolerance?: Tolerance;
}

export interface HpaDecision {
  /** What the metric asks for, before the bounds. */
  readonly proposed: number;
  readonly replicas: number;
  /** What settled it. `asleep`: the HPA leaves a workload at zero alone, and only KEDA wakes it. */
  readonly by: 'metric' | 'tolerance' | 'min' | 'max' | 'asleep';
}

export const defaultTolerance: Tolerance = { up: 0.1, down: 0.1 };
export const defaultSyncSeconds = 15;

function withinTolerance(metric: number, { target, metricType }: HpaTarget, current: number, { up, down }: Tolerance): boolean {
  const ratio = metric / (metricType === 'Value' ? target : target * current);
  return 1 - down <= ratio && ratio <= 1 + up;
}

/** The replicas that one metric asks for. `Value` multiplies by the ready pods, so a steady metric compounds. */
export function proposeReplicas(metric: number, target: HpaTarget, current: number, ready: number, tolerance: Tolerance): number {
  if (withinTolerance(metric, target, current, tolerance)) return current;
  return Math.ceil((metric / target.target) * (target.metricType === 'Value' ? ready : 1));
}

/** KEDA gives the HPA a minimum of at least 1, and keeps the step to and from zero for itself. */
export function boundReplicas(replicas: number, { min, max }: HpaBounds): number {
  return Math.min(Math.max(replicas, min, 1), max);
}

/** Where one reading sends the HPA, before stabilization windows and rate policies slow it down. */
export function decideReplicas(step: HpaStep): HpaDecision {
  const { metric, current, tolerance = defaultTolerance } = step;
  if (current === 0) return { proposed: 0, replicas: 0, by: 'asleep' };
  const proposed = proposeReplicas(metric, step, current, current, tolerance);
  const replicas = boundReplicas(proposed, step);
  if (replicas !== proposed) return { proposed, replicas, by: replicas > proposed ? 'min' : 'max' };
  return { proposed, replicas, by: withinTolerance(metric, step, current, tolerance) ? 'tolerance' : 'metric' };
}
