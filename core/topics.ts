import { requiresTls } from './address.ts';
import type { Neighbours } from './neighbours.ts';
import { asInteger, asText, dig, type KubeObject } from './objects.ts';

export function isLegalTopicName(name: string): boolean {
  return /^[\w.-]{1,249}$/.test(name) && name !== '.' && name !== '..';
}

/** Only a Strimzi Service's name, or a hosted service's, shows that a KafkaTopic belongs elsewhere. */
function isForAnotherKafka(kafkaTopic: KubeObject, servers: readonly string[]): boolean {
  const cluster = asText(dig(kafkaTopic.metadata.labels, 'strimzi.io/cluster'));
  if (!cluster || servers.length === 0) return false;
  return servers.every((server) => {
    const service = /^([a-z0-9-]{1,63})-kafka-(?:[a-z0-9]{1,11}-)?(?:bootstrap|brokers)[.:]/.exec(server.trim());
    return service ? !service[0].startsWith(`${cluster}-kafka-`) : requiresTls(server) || server.includes('.amazonaws.com:');
  });
}

export interface Declaration {
  /** Unset when the KafkaTopic leaves it to the broker. */
  readonly partitions: number | undefined;
}

/** What Strimzi KafkaTopics say of a topic. Of several, the largest count wins. */
export function declaredTopic(neighbours: Neighbours, topic: string, servers: readonly string[]): Declaration | undefined {
  let declaration: Declaration | undefined;
  for (const kafkaTopic of neighbours.kafkaTopics(topic)) {
    if (kafkaTopic.metadata.deletionTimestamp || isForAnotherKafka(kafkaTopic, servers)) continue;
    const partitions = Math.max(asInteger(dig(kafkaTopic.spec, 'partitions')) ?? 0, declaration?.partitions ?? 0);
    declaration = { partitions: partitions > 0 && partitions < 2 ** 31 ? partitions : undefined };
  }
  return declaration;
}
