import { unknownFacts } from '../../core/kafka.ts';
import { isRecord } from '../../core/objects.ts';
import { measure } from '../../core/observe/measured.ts';
import { snapshotSource } from '../../core/snapshot.ts';
import { evaluate } from '../../facts/evaluate.ts';
import { manifestInputs } from '../../facts/manifest-inputs.ts';
import { route } from '../../facts/routes.ts';

export const broker = 'kafka-bootstrap.kafka:9092';

/** Lists merge by position, and null removes a key. */
export function merge(base, patch) {
  if (Array.isArray(base) && Array.isArray(patch)) return patch.map((item, index) => merge(base[index], item));
  if (!isRecord(base) || !isRecord(patch)) return patch;
  const merged = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = merge(base[key], value);
  }
  return merged;
}

const base = {
  apiVersion: 'keda.sh/v1alpha1',
  kind: 'ScaledObject',
  metadata: { name: 'order-consumer', namespace: 'orders' },
  spec: {
    scaleTargetRef: { name: 'order-consumer' },
    minReplicaCount: 1,
    maxReplicaCount: 24,
    triggers: [{ type: 'kafka', metadata: { bootstrapServers: broker, consumerGroup: 'orders', topic: 'orders.v1', lagThreshold: '300' } }],
  },
};

export const patched = (patch) => merge(base, patch);

/** The base object with changes to its spec, its trigger's metadata, the trigger itself, and its `keda-kafka/` annotations. */
export function scaledObject({ name = 'order-consumer', spec = {}, metadata = {}, trigger = {}, annotations = {} } = {}) {
  const prefixed = Object.fromEntries(Object.entries(annotations).map(([key, value]) => [`keda-kafka/${key}`, value]));
  return patched({ metadata: { name, annotations: prefixed }, spec: { triggers: [{ ...trigger, metadata }], ...spec } });
}

export const slo = { 'processing-time': '80ms', 'drain-time': '30s' };

export function kafkaWith(partitions, lag = 10) {
  const each = (offset) => Array(partitions).fill(offset);
  return {
    topics: { 'orders.v1': { partitions, startOffsets: each(0), endOffsets: each(1000 + lag) } },
    groups: { orders: { state: 'Stable', members: 1, assignor: 'cooperative-sticky', offsets: { 'orders.v1': each(1000) } } },
  };
}

export const sourceOf = (kafka) => snapshotSource({ clusters: [{ bootstrapServers: [broker], ...kafka }] });

/** A group on one topic that has been watched for an hour. Quiet gaps are given by their lengths in seconds. */
export function groupWith({
  members = 1,
  hosts = members,
  saturated = false,
  steady = true,
  polledEverySeconds,
  hours = 1,
  quietGaps = [],
  ...topic
}) {
  let time = 0;
  const gaps = quietGaps.map((seconds) => [(time += 1000), (time += seconds * 1000)]);
  const quiet = { since: 0, until: hours * 3_600_000, gaps, lastMessageAt: time };
  const topics = [{ topic: 'orders.v1', partitionCount: 24, flagged: {}, quiet, ...topic }];
  return { group: 'orders', status: 'OK', members, hosts, saturated, steady, polledEverySeconds, topics };
}

const source = { file: 'test.yaml', locate: () => ({ line: 1, column: 1, length: 1, text: '' }) };

/** Judges the first object, with the rest as its neighbours. `kafka` is a snapshot's entry, a source, or null for none. */
export async function judged(objects, { kafka = kafkaWith(24), policy = {}, origin = 'file', measured, ...world } = {}) {
  const inputs = manifestInputs(
    [objects].flat().map((object) => ({ object: { apiVersion: 'v1', ...object }, source })),
    'orders',
  );
  const recorded = isRecord(kafka) ? sourceOf(kafka) : kafka;
  const routed = (request) => {
    const target = policy.clusters && route(policy, request);
    return target?.state ? unknownFacts(request, target) : recorded(request);
  };
  const [evaluation] = await evaluate([{ ...inputs[0], origin }], {
    policy,
    kafka: kafka ? routed : undefined,
    measured: measured && (() => measure(groupWith(measured), [])),
    ...world,
  });
  return evaluation;
}

export const findingsOf = (evaluation, rule) => evaluation.findings.filter((finding) => finding.rule === rule);
export const severityOf = (evaluation, rule) => findingsOf(evaluation, rule)[0]?.severity;
export const uncheckedReason = (evaluation, rule) => evaluation.unchecked.find(({ rules }) => rules.includes(rule))?.reason;
export const errorsOf = (evaluation) => evaluation.findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule);
