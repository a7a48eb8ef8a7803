import type { SchemaObject } from 'ajv';
import { count, fields, flag, listOf, mapOf, name, oneOf, text } from './build.ts';

const trigger = fields(
  {
    type: name,
    name: text,
    metadata: mapOf(text),
    metricType: text,
    useCachedMetrics: flag,
    authenticationRef: fields({ name: text, kind: oneOf('TriggerAuthentication', 'ClusterTriggerAuthentication') }, 'name'),
  },
  'type',
  'metadata',
);

const common = { pollingInterval: count(1), minReplicaCount: count(0), maxReplicaCount: count(1), triggers: listOf(trigger, 1) };
const integer: SchemaObject = { type: 'integer' };

const scalingRules = fields({
  stabilizationWindowSeconds: integer,
  selectPolicy: text,
  tolerance: { type: ['integer', 'string'] },
  policies: listOf(fields({ type: text, value: integer, periodSeconds: integer }, 'type', 'value', 'periodSeconds')),
});

function resource(spec: SchemaObject): SchemaObject {
  const metadata = { type: 'object', properties: { name: text, namespace: text, labels: mapOf(text), annotations: mapOf(text) } };
  const named = { if: { required: ['generateName'] }, else: { required: ['name'] } };
  return { type: 'object', properties: { metadata: { ...metadata, ...named }, spec } };
}

/** What KEDA's CRDs accept, in any supported version. */
export const scaledObjectSchema = resource(
  fields(
    {
      ...common,
      scaleTargetRef: fields({ name, apiVersion: text, kind: text, envSourceContainerName: text }, 'name'),
      cooldownPeriod: count(0),
      initialCooldownPeriod: count(0),
      idleReplicaCount: count(0),
      fallback: fields(
        {
          failureThreshold: count(0),
          replicas: count(0),
          behavior: oneOf('static', 'currentReplicas', 'currentReplicasIfHigher', 'currentReplicasIfLower', 'scalingModifiers'),
        },
        'failureThreshold',
        'replicas',
      ),
      advanced: fields({
        restoreToOriginalReplicaCount: flag,
        horizontalPodAutoscalerConfig: fields({ name: text, behavior: fields({ scaleUp: scalingRules, scaleDown: scalingRules }) }),
        scalingModifiers: fields({ formula: text, target: text, activationTarget: text, metricType: oneOf('AverageValue', 'Value') }),
      }),
    },
    'scaleTargetRef',
    'triggers',
  ),
);

const rolloutStrategy = oneOf('gradual', 'immediate');

export const scaledJobSchema = resource(
  fields(
    {
      ...common,
      jobTargetRef: { type: 'object', required: ['template'] },
      envSourceContainerName: text,
      successfulJobsHistoryLimit: count(0),
      failedJobsHistoryLimit: count(0),
      rolloutStrategy,
      rollout: fields({ strategy: rolloutStrategy, propagationPolicy: oneOf('foreground', 'background') }),
      scalingStrategy: fields({
        strategy: oneOf('default', 'custom', 'accurate', 'eager'),
        customScalingQueueLengthDeduction: integer,
        customScalingRunningJobPercentage: text,
        pendingPodConditions: listOf(text),
        multipleScalersCalculation: oneOf('min', 'avg', 'sum', 'max'),
      }),
    },
    'jobTargetRef',
    'triggers',
  ),
);
