export interface ObjectMeta {
  name?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

/** Any Kubernetes object. One from a file may hold anything below `metadata`, so readers go through `dig`. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: unknown;
}

export type Path = readonly (string | number)[];

/** Where a judged object came from. `cluster` and `admission` objects have passed the API server's schema. */
export type Origin = 'file' | 'cluster' | 'admission';

export const kafkaTriggerTypes = ['kafka', 'apache-kafka'] as const;
export type TriggerType = (typeof kafkaTriggerTypes)[number];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function dig(value: unknown, ...path: Path): unknown {
  let current = value;
  for (const key of path) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, key)) return undefined;
    current = (current as Record<string | number, unknown>)[key];
  }
  return current;
}

const nothing = Object.freeze({});

export function asRecord(value: unknown): Readonly<Record<string, unknown>> {
  return isRecord(value) ? value : nothing;
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function asInteger(value: unknown): number | undefined {
  return Number.isInteger(value) ? (value as number) : undefined;
}

export function isKafkaTrigger(trigger: unknown): trigger is Record<string, unknown> & { type: TriggerType } {
  return isRecord(trigger) && kafkaTriggerTypes.includes(trigger.type as TriggerType);
}

/** True for the objects that we judge. */
export function hasKafkaTrigger(object: KubeObject): boolean {
  return (object.kind === 'ScaledObject' || object.kind === 'ScaledJob') && asList(asRecord(object.spec).triggers).some(isKafkaTrigger);
}

/** `spec.triggers[0].metadata.topic`, or `metadata.annotations["keda-kafka/traffic"]`. */
export function formatPath(path: Path): string {
  let text = '';
  for (const key of path) {
    if (typeof key === 'number') text += `[${key}]`;
    else if (/^\w+$/.test(key)) text += text ? `.${key}` : key;
    else text += `[${JSON.stringify(key)}]`;
  }
  return text;
}
