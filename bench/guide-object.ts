import type { KubeObject } from '../core/objects.ts';
import type { Subject } from '../core/subject.ts';
import { withPartitions } from '../core/simulate/world.ts';
import { evaluate } from '../facts/evaluate.ts';

/** The tuning guide's consumer: 80 ms a message and a 30 s SLO. The defaults are its hand-tuned settings. */
export function guideObject(spec: object = {}, metadata: object = {}, trigger: object = {}): KubeObject {
  const kafka = {
    bootstrapServers: 'kafka-bootstrap.kafka:9092',
    consumerGroup: 'orders',
    topic: 'orders.v1',
    lagThreshold: '375',
    ...metadata,
  };
  return {
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'ScaledObject',
    metadata: {
      name: 'orders',
      namespace: 'orders',
      annotations: { 'keda-kafka/processing-time': '80ms', 'keda-kafka/drain-time': '30s' },
    },
    spec: {
      scaleTargetRef: { name: 'orders' },
      pollingInterval: 15,
      minReplicaCount: 1,
      maxReplicaCount: 24,
      triggers: [{ type: 'kafka', metadata: kafka, ...trigger }],
      ...spec,
    },
  };
}

export async function subjectOf(object: KubeObject, partitions = 24): Promise<Subject> {
  const [evaluation] = await evaluate([{ object, origin: 'file' }], { policy: {} });
  if (!evaluation) throw new Error('The object has no Kafka trigger.');
  return withPartitions(evaluation.subject, partitions);
}
