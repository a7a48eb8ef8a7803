import { once } from 'node:events';
import type { SaslSettings } from '../../core/kafka.ts';
import { codeOf, KafkaFailure } from './failure.ts';

type OAuth = Extract<SaslSettings, { mechanism: 'oauthbearer' }>;
type MskIam = Extract<SaslSettings, { mechanism: 'aws_msk_iam' }>;

export interface Token {
  readonly value: string;
  readonly lifetimeMs: number;
}

const maxResponseBytes = 256 * 1024;
const useTokenUrl = "Set oauthTokenEndpointUri to the provider's token URL.";

function endpointFailure(what: string, field = 'oauthTokenEndpointUri', remedy = useTokenUrl): KafkaFailure {
  return new KafkaFailure('SASL', field, `The OAuth token endpoint ${what}.`, remedy);
}

async function readBounded(response: Response): Promise<Record<string, unknown>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > maxResponseBytes) throw endpointFailure(`sent more than ${maxResponseBytes} bytes`);
    chunks.push(chunk);
  }
  try {
    return { ...(JSON.parse(Buffer.concat(chunks).toString()) as object) };
  } catch {
    return {};
  }
}

async function post(
  sasl: OAuth,
  clientIn: 'header' | 'body',
  signal: AbortSignal,
): Promise<{ status: number; json: Record<string, unknown> }> {
  const body = new URLSearchParams({ grant_type: 'client_credentials' });
  const headers = new Headers({ accept: 'application/json' });
  if (sasl.scopes.length > 0) body.set('scope', sasl.scopes.join(' '));
  if (clientIn === 'header') {
    headers.set('authorization', `Basic ${btoa(`${encodeURIComponent(sasl.username)}:${encodeURIComponent(sasl.password)}`)}`);
  } else {
    body.set('client_id', sasl.username);
    body.set('client_secret', sasl.password);
  }
  try {
    // A redirect would carry the secret to an address that nobody listed.
    const response = await fetch(sasl.tokenEndpoint, { method: 'POST', headers, body, redirect: 'manual', signal });
    return { status: response.status, json: await readBounded(response) };
  } catch (error) {
    if (error instanceof KafkaFailure) throw error;
    const code = codeOf((error as Error).cause);
    throw endpointFailure(signal.aborted ? 'gave no answer in time' : `could not be reached${code && ` (${code})`}`);
  }
}

/** The client credentials grant. Like KEDA, it tries the client's secret in the header and then in the body. */
export async function oauthToken(sasl: OAuth, signal: AbortSignal): Promise<Token> {
  const refused = (status: number): boolean => [400, 401, 403].includes(status);
  const first = await post(sasl, 'header', signal);
  const { status, json } = refused(first.status) ? await post(sasl, 'body', signal) : first;
  if (refused(status) && [first.json.error, json.error].includes('invalid_scope')) {
    throw endpointFailure('refused the scopes', 'scopes', 'Set scopes to ones that this client may ask for.');
  }
  if (refused(status)) {
    throw endpointFailure(`refused the client (HTTP ${status})`, 'password', "Set username and password to the client's id and secret.");
  }
  if (status >= 300 && status < 400) throw endpointFailure('redirects, and redirects are not followed');
  if (status !== 200 || typeof json.access_token !== 'string') throw endpointFailure(`gave no access token (HTTP ${status})`);
  return { value: json.access_token, lifetimeMs: (Number(json.expires_in) || 60) * 1000 };
}

export async function mskToken({ region, identity }: MskIam, signal: AbortSignal): Promise<Token> {
  if (!/^[a-z0-9-]+$/.test(region)) {
    throw new KafkaFailure('SASL', 'awsRegion', 'awsRegion is not the name of an AWS region.', "Set awsRegion to the cluster's region.");
  }
  const signer = await import('./msk-signer.ts');
  const signing =
    identity === 'own'
      ? signer.generateAuthToken({ region })
      : signer.generateAuthTokenFromCredentialsProvider({ region, awsCredentialsProvider: () => Promise.resolve({ ...identity }) });
  // AWS's search for credentials takes no signal.
  const signed = await Promise.race([signing.catch(() => undefined), once(signal, 'abort').then(() => undefined)]);
  if (signed) return { value: signed.token, lifetimeMs: signed.expiryTime - Date.now() };
  const remedy = identity === 'own' ? 'Give this process an IAM role or AWS credentials.' : 'Set awsAccessKeyID and awsSecretAccessKey.';
  throw new KafkaFailure('SASL', 'awsAccessKeyID', 'No AWS credentials were at hand in time to sign an MSK token.', remedy);
}
