import plain from 'kafkajs/src/broker/saslAuthenticator/plain.js';
import scram256 from 'kafkajs/src/broker/saslAuthenticator/scram256.js';
import scram512 from 'kafkajs/src/broker/saslAuthenticator/scram512.js';
import oauthBearer from 'kafkajs/src/broker/saslAuthenticator/oauthBearer.js';
import authenticateV0 from 'kafkajs/src/protocol/requests/saslAuthenticate/v0/request.js';
import authenticatedV0 from 'kafkajs/src/protocol/requests/saslAuthenticate/v0/response.js';
import authenticateV1 from 'kafkajs/src/protocol/requests/saslAuthenticate/v1/request.js';
import authenticatedV1 from 'kafkajs/src/protocol/requests/saslAuthenticate/v1/response.js';
import handshakeRequest from 'kafkajs/src/protocol/requests/saslHandshake/v1/request.js';
import handshakeResponse from 'kafkajs/src/protocol/requests/saslHandshake/v1/response.js';
import type { SaslSettings } from '../../core/kafka.ts';
import { type BrokerConnection, silentLogger } from './connection.ts';
import { KafkaFailure, notKafka } from './failure.ts';
import { errorCode } from './protocol.ts';
import { mskToken, oauthToken, type Token } from './tokens.ts';
import type { Call } from './wire.ts';

const mechanisms = {
  plaintext: { name: 'PLAIN', provider: plain },
  scram_sha256: { name: 'SCRAM-SHA-256', provider: scram256 },
  scram_sha512: { name: 'SCRAM-SHA-512', provider: scram512 },
  oauthbearer: { name: 'OAUTHBEARER', provider: oauthBearer },
  aws_msk_iam: { name: 'OAUTHBEARER', provider: oauthBearer },
};

/** Kafka allows 16,384. Each one costs us time that cannot be aborted. */
const maxScramIterations = 100_000;
/** The share of a token's or a session's lifetime that we use. */
const safeShare = 0.8;

interface Handshake {
  readonly errorCode: number;
  readonly enabledMechanisms: readonly string[];
}

interface Authenticated {
  readonly errorCode: number;
  /** With its length in front. */
  readonly authBytes: Buffer;
  readonly sessionLifetimeMs?: string;
}

interface Step {
  readonly request: { encode(): Promise<Buffer> };
  readonly response?: { decode(bytes: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
}

function handshake(broker: BrokerConnection, mechanism: string): Promise<Handshake> {
  return broker.send<Handshake>({ request: handshakeRequest({ mechanism }), response: handshakeResponse });
}

function chooseAmong({ enabledMechanisms }: Handshake): string {
  const settings = Object.entries(mechanisms).flatMap(([setting, { name }]) =>
    setting === 'aws_msk_iam' ? [] : [[setting, name] as const],
  );
  const offered = [...settings, ['gssapi', 'GSSAPI'] as const].filter(([, name]) => enabledMechanisms.includes(name));
  return offered.length > 0 ? `Set sasl to ${offered.map(([setting]) => setting).join(' or ')}.` : "Set sasl to the listener's mechanism.";
}

/** Asks a new connection whether its listener wants SASL, and throws if so. */
export async function failIfSaslRequired(broker: BrokerConnection): Promise<void> {
  const answer = await handshake(broker, 'NONE');
  if (answer.errorCode !== errorCode.unsupportedMechanism) return;
  throw new KafkaFailure('SASL', 'sasl', `${broker.name} requires SASL, and sasl is not set.`, chooseAmong(answer));
}

/** Signs connections in as one user, and shares a token among them. */
export class Authenticator {
  private token: Promise<Token> | undefined;
  private renewAt = 0;
  private readonly aborts = new Set<AbortController>();

  constructor(
    private readonly sasl: SaslSettings,
    private readonly timeoutMs: number,
  ) {}

  async signIn(broker: BrokerConnection): Promise<void> {
    const { name, provider } = mechanisms[this.sasl.mechanism];
    const token = await this.currentToken();
    const answer = await handshake(broker, name);
    if (answer.errorCode === errorCode.unsupportedMechanism) {
      throw new KafkaFailure('SASL', 'sasl', `${broker.name} does not offer SASL ${name}.`, chooseAmong(answer));
    }
    if (answer.errorCode === errorCode.illegalSaslState) {
      throw new KafkaFailure('SASL', 'sasl', `${broker.name} does not use SASL.`, 'Set sasl to none, or use the port of a SASL listener.');
    }
    if (answer.errorCode !== errorCode.none) throw notKafka(broker.name);

    const extensions = 'extensions' in this.sasl ? this.sasl.extensions : undefined;
    const settings = { ...this.sasl, oauthBearerProvider: () => ({ value: token?.value, extensions }) };
    try {
      await provider(settings)({ logger: silentLogger, saslAuthenticate: (step: Step) => exchange(broker, step) }).authenticate();
    } catch {
      this.renewAt = 0;
      throw broker.failure && !broker.hungUp ? broker.failure : this.refusal(broker.name);
    }
  }

  close(): void {
    for (const abort of this.aborts) abort.abort();
  }

  private currentToken(): Promise<Token> | undefined {
    const { sasl } = this;
    if (sasl.mechanism !== 'oauthbearer' && sasl.mechanism !== 'aws_msk_iam') return undefined;
    if (performance.now() < this.renewAt) return this.token;
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), this.timeoutMs);
    this.aborts.add(abort);
    this.renewAt = Infinity;
    this.token = sasl.mechanism === 'oauthbearer' ? oauthToken(sasl, abort.signal) : mskToken(sasl, abort.signal);
    void this.token
      .catch(() => ({ lifetimeMs: 0 }))
      .then(({ lifetimeMs }) => {
        this.renewAt = performance.now() + lifetimeMs * safeShare;
        this.aborts.delete(abort);
        clearTimeout(timer);
      });
    return this.token;
  }

  private refusal(broker: string): KafkaFailure {
    switch (this.sasl.mechanism) {
      case 'aws_msk_iam': {
        const remedy = 'Check awsRegion, and that the IAM identity is allowed kafka-cluster:Connect.';
        return new KafkaFailure('SASL', 'awsRegion', `${broker} refused the IAM token.`, remedy);
      }
      case 'oauthbearer': {
        const remedy = 'Check scopes and oauthExtensions, and that the broker trusts the issuer.';
        return new KafkaFailure('SASL', 'scopes', `${broker} refused the OAuth token.`, remedy);
      }
      default: {
        const remedy = `Set username and password to those of a ${mechanisms[this.sasl.mechanism].name} user.`;
        return new KafkaFailure('SASL', 'password', `${broker} refused the username or password.`, remedy);
      }
    }
  }
}

async function exchange(broker: BrokerConnection, { request, response }: Step): Promise<unknown> {
  const fields = { authBytes: await request.encode() };
  const v1: Call<Authenticated> = { request: authenticateV1(fields), response: authenticatedV1 };
  const answer = await broker.send<Authenticated>(
    broker.supports(v1) ? v1 : { request: authenticateV0(fields), response: authenticatedV0 },
  );
  const challenge = answer.authBytes.toString('utf8', 4);
  // OAUTHBEARER expects no reply, and is refused by one with no error code. kafkajs takes that for a success.
  if (answer.errorCode !== errorCode.none || (!response && challenge.includes('"status"'))) throw new Error('Refused');
  for (const [, iterations] of challenge.matchAll(/(?:^|,)i=([^,]*)/g)) {
    if (parseInt(iterations ?? '', 10) > maxScramIterations) broker.close(notKafka(broker.name));
  }
  if (broker.failure) throw broker.failure;
  const lifetimeMs = Number(answer.sessionLifetimeMs);
  if (lifetimeMs > 0) broker.retireAt = performance.now() + lifetimeMs * safeShare;
  return response?.parse(await response.decode(answer.authBytes));
}
