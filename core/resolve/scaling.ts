import { asInteger, asRecord, type KubeObject } from '../objects.ts';

export type ScalingField = 'minReplicaCount' | 'maxReplicaCount' | 'idleReplicaCount' | 'cooldownPeriod' | 'pollingInterval';

/** An object's replica bounds and timers, with KEDA's defaults applied. */
export interface Scaling {
  readonly min: number;
  readonly max: number;
  readonly idle: number | undefined;
  readonly cooldownPeriod: number;
  readonly pollingInterval: number;
  readonly minIsSet: boolean;
  readonly maxIsSet: boolean;
  readonly cooldownIsSet: boolean;
  /** It can go to zero replicas. */
  readonly sleeps: boolean;
  readonly usesModifiers: boolean;
}

/** `doubt` is told of each field that is set to something other than a count. */
export function readScaling(object: KubeObject, doubt: (field: ScalingField, reason: string) => void): Scaling {
  const spec = asRecord(object.spec);
  const read = (field: ScalingField, least: number): number | undefined => {
    const value = asInteger(spec[field]);
    if (value !== undefined && value >= least) return value;
    if (spec[field] !== undefined && spec[field] !== null) doubt(field, `${field} is not a whole number of ${least} or more.`);
    return undefined;
  };
  const isJob = object.kind === 'ScaledJob';
  const min = read('minReplicaCount', 0);
  const max = read('maxReplicaCount', 0);
  const idle = isJob ? undefined : read('idleReplicaCount', 0);
  const cooldownPeriod = isJob ? undefined : read('cooldownPeriod', 0);
  return {
    min: min ?? 0,
    max: max ?? 100,
    idle,
    cooldownPeriod: cooldownPeriod ?? 300,
    pollingInterval: read('pollingInterval', 0) ?? 30,
    minIsSet: min !== undefined,
    maxIsSet: max !== undefined,
    cooldownIsSet: cooldownPeriod !== undefined,
    sleeps: !min || idle === 0,
    // KEDA writes an empty scalingModifiers back into every object.
    usesModifiers: !isJob && Object.values(asRecord(asRecord(spec.advanced).scalingModifiers)).some(Boolean),
  };
}
