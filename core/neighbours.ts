import type { Fact } from './fact.ts';
import type { KubeObject } from './objects.ts';

/** One object or, without a name, every object of a kind (in one namespace, or in all without one). */
export interface Reference {
  readonly kind: string;
  /** Given for a scale target, whose kind may be a custom one. */
  readonly apiVersion?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** The objects around a ScaledObject: its workload, TriggerAuthentications, Secrets, ConfigMaps and KafkaTopics. */
export interface Neighbours {
  get(reference: Reference & { name: string }): Fact<KubeObject>;
  /** Strimzi KafkaTopics, in any namespace, that declare this topic. */
  kafkaTopics(topic: string): readonly KubeObject[];
  /** ScaledObjects of any trigger type that target this workload. Unknown when they could not be listed. */
  scalers(namespace: string | undefined, kind: string, name: string): Fact<readonly KubeObject[]>;
}
