import type { KubeObject } from '../../core/objects.ts';

export interface ConsumerOptions {
  readonly namespace?: string;
  /** Merged into the spec. */
  readonly spec?: object;
  /** Merged into the trigger's metadata. */
  readonly metadata?: object;
  /** Merged into the trigger. */
  readonly trigger?: object;
}

export const labBootstrap = 'kafka-bootstrap.kafka:9092';

/** A ScaledObject for the Deployment of the same name. Unchanged, it has no error or warning against orders.v1 with 24 partitions. */
export function scaledObject(name: string, { namespace = 'orders', spec, metadata, trigger }: ConsumerOptions = {}): KubeObject {
  const settings = { bootstrapServers: labBootstrap, consumerGroup: 'orders', topic: 'orders.v1', lagThreshold: '100', ...metadata };
  return {
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'ScaledObject',
    metadata: { name, namespace },
    spec: {
      scaleTargetRef: { name },
      minReplicaCount: 1,
      maxReplicaCount: 24,
      triggers: [{ type: 'kafka', metadata: settings, ...trigger }],
      ...spec,
    },
  };
}

export function deployment(name: string, namespace = 'orders', container: object = {}): KubeObject {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'consumer', image: 'consumer:1', ...container }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: { selector: { matchLabels: labels }, template },
  };
}
