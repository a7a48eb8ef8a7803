import { snapshotSource } from '../../core/snapshot.ts';
import { evaluate } from '../../facts/evaluate.ts';
import { parseManifests } from '../../facts/files/objects.ts';
import { manifestInputs } from '../../facts/manifest-inputs.ts';
import { buildReport, reportObject } from '../../report/build.ts';

export const broker = 'kafka.kafka:9092';

/** A manifest that breaks no rule until it is told to. */
export function manifest({
  name = 'orders',
  namespace = 'shop',
  topic = 'orders',
  threshold = 300,
  max = 4,
  annotations = {},
  metadata = {},
} = {}) {
  const entries = (record, margin) =>
    Object.entries(record)
      .map(([key, value]) => `${margin}${JSON.stringify(key)}: ${JSON.stringify(value)}\n`)
      .join('');
  return `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ${JSON.stringify(name)}
  namespace: ${JSON.stringify(namespace)}
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
${entries(annotations, '    ')}spec:
  scaleTargetRef: { name: ${JSON.stringify(name)} }
  minReplicaCount: 1
  maxReplicaCount: ${max}
  triggers:
    - type: kafka
      useCachedMetrics: true
      metadata:
        bootstrapServers: ${broker}
        consumerGroup: readers
        topic: ${JSON.stringify(topic)}
        excludePersistentLag: "true"
        lagThreshold: "${threshold}"
${entries(metadata, '        ')}`;
}

/** `lags` gives each topic's lag by partition. */
export function kafkaWith(lags) {
  const each = (value) => Object.fromEntries(Object.entries(lags).map(([topic, lag]) => [topic, value(lag)]));
  const topics = each((lag) => ({ partitions: lag.length, startOffsets: lag.map(() => 0), endOffsets: lag }));
  const groups = { readers: { members: 2, offsets: each((lag) => lag.map(() => 0)) } };
  return snapshotSource({ clusters: [{ bootstrapServers: [broker], topics, groups }] });
}

/** `files` maps names to texts. */
export async function reportOn(files, { kafka = undefined, ...input } = {}) {
  const read = Object.entries(files).map(([file, text]) => parseManifests(text, file));
  const evaluations = await evaluate(manifestInputs(read.flatMap(({ manifests }) => manifests)), { policy: {}, kafka });
  return buildReport({ objects: evaluations.map(reportObject), problems: read.flatMap(({ problems }) => problems), ...input });
}

/** A cluster's worth of objects, some of them faulty. */
export function fleet(size) {
  const namespaces = ['payments', 'orders', 'search', 'logistics', 'analytics', 'identity', 'notifications'];
  const files = {};
  const lags = {};
  for (let index = 0; index < size; index++) {
    const name = `${['invoice', 'ledger', 'indexer', 'mailer', 'tracker'][index % 5]}-${index}`;
    const partitions = [12, 24, 6, 8][index % 4];
    const topic = `${name}.v1`;
    if (index % 17 !== 16)
      lags[topic] = Array.from({ length: partitions }, (_, at) =>
        index % 11 === 0 && at === 2 ? 90_000 : ((at + 3) * (index + 7) * 37) % 420,
      );
    const annotations = index % 18 === 9 ? { 'keda-kafka/ignore.lag-threshold-slo': 'Nightly batch; agreed with the owners.' } : {};
    const max = index % 6 === 0 ? 40 : index % 5 === 0 ? partitions / 2 : partitions;
    files[`apps/${name}.yaml`] = manifest({
      name,
      namespace: namespaces[index % 7],
      topic,
      threshold: index % 9 === 0 ? 2000 : 300,
      max,
      annotations,
    });
  }
  return { files, kafka: kafkaWith(lags) };
}
