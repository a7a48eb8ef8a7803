import { once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import Connection from 'kafkajs/src/network/connection.js';
import { type Address, formatAddress } from '../../core/address.ts';
import type { TlsSettings } from '../../core/kafka.ts';
import { asFailure, brokerFailure, closed, codeOf, KafkaFailure, notKafka, timedOut } from './failure.ts';
import { type ApiVersions, apiVersions } from './protocol.ts';
import { clientCertificateFailure, secureContext, startTls, tlsFailure, tlsRequired } from './tls.ts';
import type { Call } from './wire.ts';

export interface ConnectionOptions {
  /** How long a broker may take to connect, or to give its next answer. */
  readonly timeoutMs: number;
  /** An unused connection closes after this long. Default: a minute. */
  readonly idleMs?: number;
  /** Default: 64 MiB. */
  readonly maxResponseBytes?: number;
  /** Supplies a connected stream, under TLS. Undefined means dial as usual. It may throw a KafkaFailure. */
  readonly dial?: (host: string, port: number) => Duplex | undefined | Promise<Duplex | undefined>;
}

const ignore = (): void => undefined;
export const silentLogger = { namespace: (): object => silentLogger, debug: ignore, info: ignore, warn: ignore, error: ignore };

const maxGreetingBytes = 64 * 1024;
const tlsAlertRecord = 0x1503;

/** One socket to one broker: kafkajs's framing, with the limits, aborts and diagnoses that it lacks. It never reconnects. */
export class BrokerConnection {
  /** Set once the connection is over. */
  failure: KafkaFailure | undefined;
  /** Whether it was the broker that ended it. */
  hungUp = false;
  /** When the SASL session is about to end. */
  retireAt = Infinity;
  readonly name: string;
  private phase: 'dial' | 'tls' | 'greeting' | 'open' = 'dial';
  private versions: ApiVersions['apiVersions'] = [];
  private framing: Connection | undefined;
  private readonly streams: Duplex[] = [];
  private readonly waiting = new Set<(failure: KafkaFailure) => void>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly address: Address,
    private readonly tls: TlsSettings | undefined,
    private readonly options: ConnectionOptions,
  ) {
    this.name = formatAddress(address);
  }

  async open(): Promise<void> {
    await this.guard(this.connect());
    this.versions = (await this.send(apiVersions)).apiVersions;
    this.phase = 'open';
  }

  supports({ request }: Call<unknown>): boolean {
    const range = this.versions.find(({ apiKey }) => apiKey === request.apiKey);
    return range !== undefined && range.minVersion <= request.apiVersion && request.apiVersion <= range.maxVersion;
  }

  /** Requests are pipelined. Rejects only with a KafkaFailure. */
  send<T>(call: Call<T>): Promise<T> {
    if (this.failure || !this.framing) return Promise.reject(this.failure ?? closed);
    if (this.phase === 'open' && !this.supports(call)) {
      const { apiKey, apiVersion } = call.request;
      const reason = `${this.name} does not support version ${apiVersion} of Kafka request ${apiKey}.`;
      return Promise.reject(brokerFailure(reason, 'Point bootstrapServers at a broker, not a controller, of Kafka 1.0 or newer.'));
    }
    // Hiding the decoded answer from kafkajs keeps it from failing a batch for one item, and from queueing on a throttle.
    const decode = (payload: Buffer): object => ({ payload });
    const parse = ({ payload }: { payload: Buffer }): T | Promise<T> => {
      this.checkSize(payload.length);
      return call.response.decode(payload);
    };
    return this.guard(this.framing.send({ request: call.request, response: { decode, parse } }) as Promise<T>);
  }

  close(failure: KafkaFailure = closed): void {
    this.failure ??= failure;
    clearTimeout(this.timer);
    for (const reject of this.waiting) reject(this.failure);
    this.waiting.clear();
    for (const stream of this.streams) stream.destroy();
  }

  /** Waits for work under the timeout. Any error ends the connection. */
  private guard<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.waiting.add(reject).size === 1) this.watch();
      work.then(
        (value) => {
          if (this.waiting.delete(reject)) this.watch();
          resolve(value);
        },
        (error: unknown) => this.close(this.phase === 'dial' ? this.explain(error) : asFailure(error, this.name)),
      );
      if (this.failure) this.close();
    });
  }

  private watch(): void {
    clearTimeout(this.timer);
    const idle = this.waiting.size === 0;
    // If it was this process that was busy, the answer is in the socket by now: let it be read first.
    const expire = (): unknown => setImmediate(() => this.timer === timer && this.close(idle ? closed : this.silent()));
    const timer = setTimeout(expire, idle ? (this.options.idleMs ?? 60_000) : this.options.timeoutMs);
    this.timer = timer;
  }

  private async connect(): Promise<void> {
    const { host, port } = this.address;
    if (this.tls) secureContext(this.tls);
    let stream = await this.options.dial?.(host, port);
    if (stream) this.adopt(stream);
    else if (this.failure) throw this.failure;
    else await once((stream = this.adopt(connect({ host, port, noDelay: true, keepAlive: true }))), 'connect');
    if (this.tls) {
      this.phase = 'tls';
      await once((stream = this.adopt(startTls(stream, host, this.tls))), 'secureConnect');
    }
    this.phase = 'greeting';
    await this.frame(stream);
  }

  private adopt(stream: Duplex): Duplex {
    this.streams.unshift(stream);
    const end = (error?: unknown): void => {
      if (this.failure) return;
      this.hungUp = true;
      this.close(this.explain(error));
    };
    stream.on('error', end);
    // A TLS stream on top knows better why its transport ended.
    for (const event of ['end', 'close']) stream.on(event, () => this.streams[0] === stream && end());
    if (this.failure) {
      stream.destroy();
      throw this.failure;
    }
    return stream;
  }

  private async frame(stream: Duplex): Promise<void> {
    const socketFactory = ({ onConnect }: { onConnect: () => void }): object => {
      queueMicrotask(onConnect);
      return { on: ignore, write: (bytes: Buffer) => stream.write(bytes) };
    };
    const framing = new Connection({
      ...this.address,
      socketFactory,
      clientId: 'keda-kafka',
      // Its only warning is about an answer that matches no request.
      logger: { namespace: () => ({ ...silentLogger, warn: () => this.close(notKafka(this.name)) }) },
      connectionTimeout: this.options.timeoutMs,
      requestTimeout: this.options.timeoutMs,
      enforceRequestTimeout: false,
    });
    // It would spin a timer for as long as the connection lives.
    framing.requestQueue.scheduleCheckPendingRequests = ignore;
    await framing.connect();
    this.framing = framing;
    stream.on('data', (chunk: Buffer) => this.receive(framing, chunk));
  }

  private receive(framing: Connection, chunk: Buffer): void {
    if (this.phase === 'greeting' && !this.tls && chunk.length >= 2 && chunk.readUInt16BE() === tlsAlertRecord) {
      return this.close(tlsRequired(this.name, 'answered in TLS'));
    }
    try {
      framing.processData(chunk);
      this.checkSize(framing.bytesNeeded);
    } catch (error) {
      this.close(asFailure(error, this.name));
    }
  }

  private checkSize(bytes: number): void {
    const limit = this.options.maxResponseBytes ?? 64 * 2 ** 20;
    if (this.phase === 'greeting' && bytes > maxGreetingBytes) throw notKafka(this.name);
    if (bytes > limit) throw brokerFailure(`${this.name} sent a response of more than ${limit} bytes.`);
  }

  private unreachable(error: unknown): KafkaFailure {
    const code = codeOf(error);
    if (/^(ENOTFOUND|EAI_)/.test(code)) {
      const remedy = 'Correct the host name in bootstrapServers.';
      return new KafkaFailure('DNS', 'bootstrapServers', `The name in ${this.name} does not resolve.`, remedy);
    }
    const outcome = code === 'ECONNREFUSED' ? 'refused the connection' : `could not be reached${code && ` (${code})`}`;
    const remedy = 'Check the host and port in bootstrapServers, that Kafka is running, and that no network policy is in the way.';
    return new KafkaFailure('TCP', 'bootstrapServers', `${this.name} ${outcome}.`, remedy);
  }

  private silent(): KafkaFailure {
    if (this.phase === 'dial') return this.unreachable(Object.assign(new Error(), { code: 'ETIMEDOUT' }));
    return timedOut(`${this.name} gave no answer within ${this.options.timeoutMs}ms.`);
  }

  /** Kafka mostly just hangs up, so the cause is read from how far we had come. */
  private explain(error: unknown): KafkaFailure {
    if (error instanceof KafkaFailure) return error;
    if (this.phase === 'dial') return this.unreachable(error);
    if (this.phase === 'open') return brokerFailure(`${this.name} closed the connection.`).passing();
    if (!this.tls) return tlsRequired(this.name, 'hung up without a word, as a TLS listener or a proxy with no broker does');
    if (this.phase === 'tls' || codeOf(error).startsWith('ERR_SSL')) return tlsFailure(error, this.name, this.tls);
    return clientCertificateFailure(`${this.name} hung up after the TLS handshake, so it probably`, this.tls);
  }
}
