import { known, unknown, type Fact, type Unknown } from '../fact.ts';
import type { Credentials, SaslSettings } from '../kafka.ts';
import type { Value } from '../resolve/value.ts';
import { parameter, type Parsed, type TriggerInput } from './parse/input.ts';

const anonymous = known<Credentials>({});

/** The credentials that KEDA would connect with. */
export function triggerCredentials(input: TriggerInput, { security, doubts }: Parsed): Fact<Credentials> {
  const doubt = doubts.get('tls') ?? doubts.get('sasl');
  if (doubt) return unknown(doubt);
  if (!security.tls && security.sasl === 'none') return anonymous;

  const unread: Unknown[] = [];
  const text = (value: Value): string | undefined => {
    if (value?.state === 'unknown') unread.push(value);
    return (value?.state === 'text' && value.text.trim()) || undefined;
  };
  const read = (name: string): string | undefined => text(parameter(input, name));
  const login = (): { username: string; password: string } => ({ username: read('username') ?? '', password: read('password') ?? '' });

  const readSasl = (): SaslSettings | Unknown | undefined => {
    const mechanism = security.sasl;
    if (mechanism === 'plaintext' || mechanism === 'scram_sha256' || mechanism === 'scram_sha512') return { mechanism, ...login() };
    if (mechanism === 'gssapi') return unknown('Kerberos is not supported.');
    if (mechanism === 'oauthbearer') {
      const pairs =
        read('oauthExtensions')
          ?.split(',')
          .map((pair) => pair.split('=')) ?? [];
      const extensions = Object.fromEntries(pairs.map(([key = '', value = '']) => [key, value]));
      return {
        mechanism,
        ...login(),
        tokenEndpoint: read('oauthTokenEndpointUri') ?? '',
        scopes: read('scopes')?.split(',') ?? [],
        extensions,
      };
    }
    if (mechanism !== 'aws_msk_iam') return undefined;
    const { metadata, variables, authentication } = input;
    const delegated =
      authentication.podIdentity?.startsWith('aws') === true || text(metadata.get('identityOwner')) === 'operator' || read('awsRoleArn');
    const accessKeyId =
      read('awsAccessKeyID') ?? read('awsAccessKeyId') ?? text(metadata.get('awsAccessKeyID') ?? variables.get('awsAccessKeyIDFromEnv'));
    const secretAccessKey = read('awsSecretAccessKey') ?? text(variables.get('awsSecretAccessKeyFromEnv'));
    if (delegated || !accessKeyId || !secretAccessKey) return unknown('The trigger uses an AWS identity that only KEDA holds.');
    return {
      mechanism,
      region: text(metadata.get('awsRegion')) ?? '',
      identity: { accessKeyId, secretAccessKey, sessionToken: read('awsSessionToken') },
    };
  };

  const tls = security.tls
    ? { ca: read('ca'), cert: read('cert'), key: read('key'), keyPassword: read('keyPassword'), insecure: security.unsafeSsl }
    : undefined;
  const sasl = readSasl();
  return unread[0] ?? (sasl && 'state' in sasl ? sasl : known({ tls, sasl }));
}
