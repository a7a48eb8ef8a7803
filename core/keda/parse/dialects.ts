import type { TriggerType } from '../../objects.ts';
import { goInteger, jsonInteger } from './scalars.ts';

/** How one of KEDA's parsers differs from the others. */
export interface Dialect {
  readonly type: TriggerType;
  /**
   * KEDA's typed parser trims values, takes an empty one as unset, prefers a literal to its `FromEnv`, and checks
   * every key whether or not it is used. The hand-written parser does none of that.
   */
  readonly typed: boolean;
  /** `sasl` or `tls` in both the metadata and the TriggerAuthentication. */
  readonly refusesBoth: boolean;
  readonly mechanisms: readonly string[];
  readonly integer: (text: string) => number | undefined;
  readonly partition: (text: string) => number | undefined;
  readonly keys: ReadonlySet<string>;
}

const commonKeys = [
  ...['bootstrapServers', 'consumerGroup', 'topic'].flatMap((key) => [key, `${key}FromEnv`]),
  'lagThreshold',
  'activationLagThreshold',
  'offsetResetPolicy',
  'partitionLimitation',
  'allowIdleConsumers',
  'excludePersistentLag',
  'scaleToZeroOnInvalidOffset',
  'limitToPartitionsWithLag',
  'ensureEvenDistributionOfPartitions',
  'sasl',
  'tls',
  'awsRegion',
  'identityOwner',
  'awsAccessKeyID',
  'awsAccessKeyIDFromEnv',
  'awsSecretAccessKeyFromEnv',
];

const passwordMechanisms = ['none', 'plaintext', 'scram_sha256', 'scram_sha512'];

export const handWrittenKafka: Dialect = {
  type: 'kafka',
  typed: false,
  refusesBoth: true,
  mechanisms: [...passwordMechanisms, 'oauthbearer', 'gssapi'],
  integer: goInteger,
  partition: (text) => goInteger(text, 32),
  keys: new Set([...commonKeys, 'version', 'unsafeSsl', 'saslTokenProvider']),
};

export const typedKafka: Dialect = {
  ...handWrittenKafka,
  typed: true,
  refusesBoth: false,
  integer: jsonInteger,
  partition: (text) => goInteger(text.trim(), 32),
};

export const apacheKafka: Dialect = {
  type: 'apache-kafka',
  typed: true,
  refusesBoth: true,
  mechanisms: [...passwordMechanisms, 'aws_msk_iam'],
  integer: jsonInteger,
  partition: (text) => jsonInteger(text.trim()),
  keys: new Set(commonKeys),
};

/** Settings that only a TriggerAuthentication can supply. */
export const credentialParameters: ReadonlySet<string> = new Set([
  ...['username', 'password', 'ca', 'cert', 'key', 'keyPassword'],
  ...['scopes', 'oauthTokenEndpointUri', 'oauthExtensions'],
  ...['keytab', 'realm', 'kerberosConfig', 'kerberosServiceName', 'kerberosDisableFAST'],
  ...['awsRoleArn', 'awsAccessKeyID', 'awsAccessKeyId', 'awsSecretAccessKey', 'awsSessionToken'],
]);

export const authenticationParameters: ReadonlySet<string> = new Set([...credentialParameters, 'sasl', 'tls', 'saslTokenProvider']);
