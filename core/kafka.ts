import type { Fact, Unknown } from './fact.ts';

export const noCommit = -1;

export interface TopicFacts {
  readonly partitions: number;
  /** By partition. */
  readonly startOffsets?: readonly number[];
  /** High watermarks, by partition. */
  readonly endOffsets?: readonly number[];
  /** Why the offsets are missing, such as a partition without a leader. */
  readonly offsetsUnknown?: Unknown;
}

export interface GroupFacts {
  readonly state?: string;
  readonly members?: number;
  /** Distinct client hosts among the members. */
  readonly hosts?: number;
  readonly assignor?: string;
  /** Every topic that the group has a commit on: offsets by partition. `noCommit`, or a short list, means none. */
  readonly offsets: ReadonlyMap<string, readonly number[]>;
}

/** What one trigger needs to know. */
export interface KafkaQuery {
  readonly topics: readonly string[];
  readonly group?: string;
  /** For a trigger with no topic. `group`: the topics that the group has commits on, or all when it has none. */
  readonly discover?: 'group' | 'all';
  /** Also list the cluster's topic names when a named topic is absent. Only the plugin asks. */
  readonly suggest?: boolean;
}

export interface KafkaFacts {
  /** An entry for each named or discovered topic. */
  readonly topics: ReadonlyMap<string, Fact<TopicFacts>>;
  /** Absent when it has neither members nor commits. */
  readonly group: Fact<GroupFacts>;
  /** Why `discover` could not list the topics. */
  readonly undiscovered?: Unknown;
  readonly topicNames?: readonly string[];
}

export interface TlsSettings {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly keyPassword?: string;
  readonly insecure?: boolean;
}

export interface AwsKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

export type SaslSettings =
  | { readonly mechanism: 'plaintext' | 'scram_sha256' | 'scram_sha512'; readonly username: string; readonly password: string }
  | {
      readonly mechanism: 'oauthbearer';
      readonly username: string;
      readonly password: string;
      readonly tokenEndpoint: string;
      readonly scopes: readonly string[];
      readonly extensions: Readonly<Record<string, string>>;
    }
  /** `own` signs with this process's cloud identity. Only a policy or a flag may say so, never a trigger. */
  | { readonly mechanism: 'aws_msk_iam'; readonly region: string; readonly identity: AwsKeys | 'own' };

/** PEM text and passwords, not paths. */
export interface Credentials {
  readonly tls?: TlsSettings;
  readonly sasl?: SaslSettings;
}

/** A Kafka cluster and who we are to it. Connections and facts are kept per target. */
export interface KafkaTarget {
  /** For logs and metrics. */
  readonly name: string;
  readonly brokers: readonly string[];
  readonly credentials: Credentials;
}

/** A trigger's question, with what decides where it may be asked. */
export interface KafkaRequest extends KafkaQuery {
  readonly namespace: string | undefined;
  readonly bootstrapServers: readonly string[];
  /** The address came from a Secret, so it must not be shown or stored. */
  readonly secretAddress: boolean;
  /** The topic or group came from a Secret. */
  readonly secretNames: boolean;
  /** The trigger's own. Unknown for Kerberos, a pod identity, Vault, or a Secret that we may not read. */
  readonly credentials: Fact<Credentials>;
}

/** The answer when nothing could be read. */
export function unknownFacts(query: KafkaQuery, why: Unknown): KafkaFacts {
  return { topics: new Map(query.topics.map((topic) => [topic, why])), group: why, undiscovered: query.discover && why };
}

export function mapFailures(facts: KafkaFacts, change: (failure: Unknown) => Unknown): KafkaFacts {
  const ofTopic = (topic: Fact<TopicFacts>): Fact<TopicFacts> => {
    if (topic.state === 'unknown') return change(topic);
    const failure = topic.state === 'known' && topic.value.offsetsUnknown;
    return failure ? { state: 'known', value: { ...topic.value, offsetsUnknown: change(failure) } } : topic;
  };
  return {
    ...facts,
    topics: new Map([...facts.topics].map(([name, topic]) => [name, ofTopic(topic)])),
    group: facts.group.state === 'unknown' ? change(facts.group) : facts.group,
    undiscovered: facts.undiscovered && change(facts.undiscovered),
  };
}
