import type { Address } from '../../core/address.ts';
import type { TlsSettings } from '../../core/kafka.ts';
import { BrokerConnection, type ConnectionOptions } from './connection.ts';
import { asFailure, closed, type KafkaFailure } from './failure.ts';
import { metadata } from './protocol.ts';
import { type Authenticator, failIfSaslRequired } from './sasl.ts';

/** How long a failure stands before Kafka is tried again. */
export const retryAfterMs = 1000;

/**
 * Keeps one signed-in connection to an address. After a quick failure, callers get that failure for a moment.
 * After a timeout they get it for as long as a reconnection in the background is waiting too.
 */
export class Link {
  private current: BrokerConnection | undefined;
  private opening: Promise<BrokerConnection> | undefined;
  private readonly connections = new Set<BrokerConnection>();
  private failure: KafkaFailure | undefined;
  private retryAt = 0;
  private wanted = false;

  constructor(
    private readonly address: Address,
    private readonly tls: TlsSettings | undefined,
    private readonly authenticator: Authenticator | undefined,
    private readonly options: ConnectionOptions,
  ) {}

  get state(): 'open' | 'untried' | 'failing' {
    if (performance.now() < this.retryAt) return 'failing';
    return this.current && !this.current.failure ? 'open' : 'untried';
  }

  get inUse(): boolean {
    return this.opening !== undefined || this.state === 'open';
  }

  async use<T>(work: (broker: BrokerConnection) => Promise<T>): Promise<T> {
    const broker = await this.connection();
    try {
      return await work(broker);
    } catch (error) {
      if (broker === this.current && broker.failure?.access.stage === 'timeout') this.probe(broker.failure);
      throw asFailure(error);
    }
  }

  close(): void {
    this.failure = closed;
    this.retryAt = Infinity;
    for (const connection of this.connections) connection.close();
  }

  private connection(): BrokerConnection | Promise<BrokerConnection> {
    const now = performance.now();
    if (this.failure && now < this.retryAt) {
      this.wanted = true;
      throw this.failure;
    }
    // A connection that is past its SASL session is left to finish its requests and close as idle.
    if (this.current && !this.current.failure && now < this.current.retireAt) return this.current;
    return (this.opening ??= this.reconnect(false));
  }

  private probe(failure: KafkaFailure): void {
    if (this.failure === closed) return;
    this.current = undefined;
    this.failure = failure;
    this.retryAt = Infinity;
    this.wanted = false;
    (this.opening ??= this.reconnect(true)).catch(() => undefined);
  }

  private async reconnect(inBackground: boolean): Promise<BrokerConnection> {
    const startedAt = performance.now();
    const outcome = await this.signIn().catch(asFailure);
    this.opening = undefined;
    if (this.failure === closed) throw closed;
    if (outcome instanceof BrokerConnection) {
      this.retryAt = 0;
      return (this.current = outcome);
    }
    this.failure = outcome;
    this.retryAt = performance.now() + retryAfterMs;
    const wasSlow = performance.now() - startedAt > this.options.timeoutMs / 2;
    if (wasSlow && (!inBackground || this.wanted)) this.probe(outcome);
    throw outcome;
  }

  private async signIn(): Promise<BrokerConnection> {
    const broker = await this.open();
    try {
      // Without SASL, only a first real request shows whether the listener wanted it: it hangs up.
      await (this.authenticator ? this.authenticator.signIn(broker) : broker.send(metadata([])));
      return broker;
    } catch (error) {
      broker.close();
      if (!this.authenticator && broker.hungUp) {
        const second = await this.open();
        await failIfSaslRequired(second).finally(() => second.close());
      }
      throw error;
    }
  }

  private async open(): Promise<BrokerConnection> {
    if (this.failure === closed) throw closed;
    for (const connection of this.connections) if (connection.failure) this.connections.delete(connection);
    const broker = new BrokerConnection(this.address, this.tls, this.options);
    this.connections.add(broker);
    await broker.open();
    return broker;
  }
}
