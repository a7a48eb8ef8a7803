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
  /** The largest count. Unset when the KafkaTopics leave it to the broker. */
  readonly partitions: number | undefined;
  /** Several KafkaTopics could be the one, and their counts differ. */
  readonly disputed: boolean;
}

/** Environments often each have a Kafka of the same name, so a KafkaTopic in the namespace that the address names comes first. */
function likeliest(kafkaTopics: readonly KubeObject[], servers: readonly string[]): readonly KubeObject[] {
  const namespaces = servers.map((server) => server.split(/[.:]/)[1]);
  const beside = kafkaTopics.filter(({ metadata }) => metadata.namespace && namespaces.includes(metadata.namespace));
  return beside.length > 0 ? beside : kafkaTopics;
}

/** What Strimzi KafkaTopics say of a topic. */
export function declaredTopic(neighbours: Neighbours, topic: string, servers: readonly string[]): Declaration | undefined {
  const candidates = neighbours.kafkaTopics(topic).filter((each) => !each.metadata.deletionTimestamp && !isForAnotherKafka(each, servers));
  if (candidates.length === 0) return undefined;
  const counts = likeliest(candidates, servers).map(({ spec }) => asInteger(dig(spec, 'partitions')) ?? 0);
  const most = counts.reduce((a, b) => Math.max(a, b));
  return { partitions: most > 0 && most < 2 ** 31 ? most : undefined, disputed: counts.some((count) => count !== most) };
}
