import type { Value } from '../../resolve/value.ts';
import { parameter, type Security } from './input.ts';
import type { SettingReader } from './reader.ts';

const switches = ['enable', 'disable'];
const tokenProviders = ['bearer', 'aws_msk_iam'];

function trimmed(value: Value): Value {
  return value?.state === 'text' ? { ...value, text: value.text.trim() } : value;
}

function refuseBoth(reader: SettingReader, key: string): void {
  const reason = `${key} is set in both the trigger and its TriggerAuthentication`;
  reader.refuse({ key, cause: 'conflict', reason, fix: `Remove ${key} from one of the two.`, borrowed: true });
}

/** A setting that the metadata or the TriggerAuthentication may hold. */
function eitherPlace(reader: SettingReader, key: string): Value {
  const [literal, supplied] = [reader.input.metadata.get(key), parameter(reader.input, key)];
  const { typed, refusesBoth } = reader.dialect;
  if (refusesBoth && reader.given(literal) && (typed ? reader.given(supplied) : reader.text(supplied))) refuseBoth(reader, key);
  if (typed) return reader.tidy(literal) ?? reader.tidy(supplied);
  const value = trimmed(reader.given(literal) === false ? supplied : literal);
  return value?.state === 'text' && value.text === '' ? undefined : value;
}

function readTls(reader: SettingReader): boolean {
  if (reader.dialect.typed) return reader.choice('tls', eitherPlace(reader, 'tls'), switches, 'tls') === 'enable';
  const supplied = trimmed(reader.parameter('tls'));
  if (reader.choice('tls', reader.metadata('tls'), switches, 'tls') !== 'enable')
    return reader.choice('tls', supplied, switches, 'tls') === 'enable';
  if (reader.text(supplied)) refuseBoth(reader, 'tls');
  return true;
}

function need(reader: SettingReader, because: string, ...names: string[]): void {
  for (const key of names) {
    if (reader.given(reader.parameter(key)) !== false) continue;
    const fix = `Supply the parameter ${key} in a TriggerAuthentication, and name that in authenticationRef.`;
    reader.refuse({ key, cause: 'missing', reason: `${because} needs the parameter ${key}`, fix, borrowed: true });
  }
}

function checkClientCertificate(reader: SettingReader): void {
  if (reader.given(reader.parameter('cert'))) need(reader, 'a client certificate', 'key');
  if (reader.given(reader.parameter('key'))) need(reader, 'a client key', 'cert');
}

function checkOauth(reader: SettingReader): void {
  need(reader, 'OAuth', 'username', 'password', 'oauthTokenEndpointUri');
  const extensions = reader.text(reader.parameter('oauthExtensions'))?.text;
  if (extensions && extensions.split(',').some((pair) => pair.split('=').length !== 2)) {
    const fix = 'Write oauthExtensions as key=value,key=value.';
    reader.refuse({ key: 'oauthExtensions', cause: 'value', reason: 'oauthExtensions is not a list of key=value', fix, borrowed: true });
  }
}

function checkKerberos(reader: SettingReader): void {
  need(reader, 'Kerberos', 'username', 'realm', 'kerberosConfig');
  const password = reader.given(reader.parameter('password'));
  if (password !== undefined && password === reader.given(reader.parameter('keytab'))) {
    const reason = 'Kerberos needs exactly one of the parameters password and keytab';
    reader.refuse({ key: 'keytab', cause: 'conflict', reason, fix: 'Supply either password or keytab.', borrowed: true });
  }
}

function checkAwsIdentity(reader: SettingReader): void {
  const { metadata, variables, authentication } = reader.input;
  const supplied = (name: string): boolean | undefined => reader.given(parameter(reader.input, name));
  const owner = metadata.get('identityOwner');
  const podOwns = !owner || ['', 'pod'].includes(reader.text(owner)?.text ?? 'unknown');
  if (!podOwns || authentication.podIdentity?.startsWith('aws') || supplied('awsRoleArn') !== false) return;

  const keyId = [supplied('awsAccessKeyID'), supplied('awsAccessKeyId')];
  const inlineKeyId = [reader.given(metadata.get('awsAccessKeyID')), reader.given(variables.get('awsAccessKeyIDFromEnv'))];
  const inlineComplete = inlineKeyId.some((given) => given !== false) && reader.given(variables.get('awsSecretAccessKeyFromEnv')) !== false;
  if (keyId.includes(true) ? supplied('awsSecretAccessKey') !== false : keyId.includes(undefined) || inlineComplete) return;
  reader.refuse({
    key: 'awsAccessKeyID',
    cause: 'missing',
    reason: 'MSK IAM has no AWS identity: no pod identity, role, or whole pair of keys',
    fix: 'Use a TriggerAuthentication with podIdentity.provider aws, or with awsAccessKeyID and awsSecretAccessKey.',
    borrowed: true,
    // 2.18 falls back from half a pair of parameters to the metadata.
    since: inlineComplete ? '2.19' : undefined,
  });
}

function checkMsk(reader: SettingReader, tls: boolean): void {
  if (!tls && !reader.doubts.has('tls')) {
    reader.refuse({ key: 'tls', cause: 'missing', reason: 'MSK IAM needs TLS', fix: 'Set tls to "enable".', borrowed: true });
  }
  if (reader.given(reader.metadata('awsRegion')) === false) {
    reader.refuse({ key: 'awsRegion', cause: 'missing', reason: 'MSK IAM needs awsRegion', fix: "Set awsRegion to the cluster's region." });
  }
  checkAwsIdentity(reader);
}

function readMechanism(reader: SettingReader): string {
  const { type, typed, mechanisms } = reader.dialect;
  const sasl = reader.choice('sasl', eitherPlace(reader, 'sasl'), mechanisms, 'sasl') ?? 'none';
  const oauth = sasl === 'oauthbearer';
  if (type !== 'kafka' || !(oauth || typed)) return sasl;
  const provider = reader.choice('saslTokenProvider', eitherPlace(reader, 'saslTokenProvider'), tokenProviders, oauth ? 'sasl' : undefined);
  return oauth && provider === 'aws_msk_iam' ? provider : sasl;
}

export function readSecurity(reader: SettingReader): Security {
  const { type, typed } = reader.dialect;
  const tls = readTls(reader);
  if (tls) checkClientCertificate(reader);
  const unsafeSsl = type === 'kafka' && (typed || tls) && reader.boolean('unsafeSsl', reader.metadata('unsafeSsl'));
  const sasl = readMechanism(reader);
  if (type === 'kafka' && (typed || sasl === 'gssapi')) reader.boolean('kerberosDisableFAST', reader.parameter('kerberosDisableFAST'));

  if (sasl === 'aws_msk_iam') checkMsk(reader, tls);
  else if (sasl === 'gssapi') checkKerberos(reader);
  else if (sasl === 'oauthbearer' && !reader.doubts.has('sasl')) checkOauth(reader);
  // apache-kafka builds a SCRAM client from empty credentials, and fails only at the broker.
  else if (sasl === 'plaintext' || (sasl.startsWith('scram') && type === 'kafka')) need(reader, 'SASL', 'username', 'password');
  return { tls, unsafeSsl, sasl };
}
