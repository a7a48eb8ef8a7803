import type { KubeObject } from '../../core/objects.ts';

const text = { type: 'string' };
const integer = { type: 'integer' };
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const record = (properties: object, required: string[] = []): object => ({ type: 'object', properties, required });
const textMap = { type: 'object', additionalProperties: text };
const list = (items: object): object => ({ type: 'array', items });

// Quoted trigger metadata is the part of KEDA's schema that the rules lean on.
const triggers = list({ ...anything, ...record({ type: text, metadata: textMap }, ['type', 'metadata']) });
const scaling = { triggers, minReplicaCount: integer, maxReplicaCount: integer, pollingInterval: integer };
const withSpec = (spec: object): object => record({ spec: { ...anything, ...spec }, status: anything });

const reference = record({ apiVersion: text, kind: text, name: text, namespace: text, uid: text });
const report = record({
  scope: reference,
  summary: record({ pass: integer, fail: integer, warn: integer, error: integer, skip: integer }),
  results: list(
    record(
      {
        source: text,
        policy: text,
        rule: text,
        category: text,
        message: text,
        scored: { type: 'boolean' },
        result: { ...text, enum: ['pass', 'fail', 'warn', 'error', 'skip'] },
        severity: { ...text, enum: ['critical', 'high', 'medium', 'low', 'info'] },
        timestamp: record({ seconds: integer, nanos: integer }, ['seconds', 'nanos']),
        properties: textMap,
      },
      ['policy'],
    ),
  ),
});

export function crd(apiVersion: string, kind: string, schema: object = withSpec({}), shortNames: string[] = []): KubeObject {
  const [group = '', version] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: { kind, plural, shortNames },
      scope: kind.startsWith('Cluster') ? 'Cluster' : 'Namespaced',
      versions: [{ name: version, served: true, storage: true, subresources: { status: {} }, schema: { openAPIV3Schema: schema } }],
    },
  };
}

const scaledObject = record({ ...scaling, cooldownPeriod: integer, idleReplicaCount: integer, scaleTargetRef: anything }, [
  'scaleTargetRef',
  'triggers',
]);
const scaledJob = record({ ...scaling, jobTargetRef: anything }, ['jobTargetRef', 'triggers']);

/** Minimal definitions, enough to store the objects that we read and write. */
export const labCrds: readonly KubeObject[] = [
  crd('keda.sh/v1alpha1', 'ScaledObject', withSpec(scaledObject), ['so']),
  crd('keda.sh/v1alpha1', 'ScaledJob', withSpec(scaledJob), ['sj']),
  crd('keda.sh/v1alpha1', 'TriggerAuthentication', withSpec({}), ['ta']),
  crd('keda.sh/v1alpha1', 'ClusterTriggerAuthentication', withSpec({}), ['cta']),
  crd('kafka.strimzi.io/v1beta2', 'KafkaTopic', withSpec({}), ['kt']),
  crd('openreports.io/v1alpha1', 'Report', report),
];

/** The older spelling of Report; not installed unless a test applies it. */
export const policyReportCrd = crd('wgpolicyk8s.io/v1alpha2', 'PolicyReport', report);
