import { annotationPrefix } from '../../core/annotations.ts';
import { isRecord, type KubeObject } from '../../core/objects.ts';
import { manifestSetsReplicas } from '../../core/rules/replicas-pinned.ts';

/** `true` keeps a field whole. A shape applies to each item of a list. */
interface Shape {
  readonly [field: string]: true | Shape;
}

const metadata: Shape = { name: true, namespace: true, resourceVersion: true, deletionTimestamp: true };
const conditions: Shape = { type: true, status: true, reason: true, message: true };
const template: Shape = { spec: { containers: { name: true, env: true, envFrom: true } } };

const scaler: Shape = { metadata: { ...metadata, uid: true, annotations: true }, spec: true, status: { hpaName: true, conditions } };
const authentication: Shape = { metadata, spec: true };
const data: Shape = { metadata, data: true };
const workload: Shape = {
  metadata: { ...metadata, creationTimestamp: true },
  spec: { replicas: true, strategy: true, template },
  status: { readyReplicas: true, conditions: { type: true, status: true, lastTransitionTime: true } },
};

const shapes = new Map<string, Shape>([
  ['ScaledObject', scaler],
  ['ScaledJob', scaler],
  ['TriggerAuthentication', authentication],
  ['ClusterTriggerAuthentication', authentication],
  ['HorizontalPodAutoscaler', { metadata, status: { conditions } }],
  ['KafkaTopic', { metadata: { ...metadata, labels: { 'strimzi.io/cluster': true } }, spec: { topicName: true, partitions: true } }],
  ['ConfigMap', data],
  ['Secret', data],
]);

function pick(value: unknown, shape: true | Shape): unknown {
  if (shape === true) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, shape));
  if (!isRecord(value)) return value;
  const kept: Record<string, unknown> = {};
  for (const [field, inner] of Object.entries(shape)) if (value[field] !== undefined) kept[field] = pick(value[field], inner);
  return kept;
}

const isRead = ([key]: [string, string]): boolean => key.startsWith(annotationPrefix) || key.startsWith('autoscaling.keda.sh/');
const appliedWithReplicas = { 'kubectl.kubernetes.io/last-applied-configuration': '{"spec":{"replicas":1}}' };

/** Only the fields that rules read, for objects that are kept in memory. A kind that is not listed is a workload. */
export function slim(object: KubeObject): KubeObject {
  const shape = shapes.get(object.kind) ?? workload;
  const kept = Object.assign(pick(object, shape) as KubeObject, { apiVersion: object.apiVersion, kind: object.kind });
  const { annotations } = kept.metadata;
  if (annotations) kept.metadata.annotations = Object.fromEntries(Object.entries(annotations).filter(isRead));
  if (shape === workload && manifestSetsReplicas(object)) kept.metadata.annotations = appliedWithReplicas;
  return kept;
}
