import { type Address, formatAddress, parseAddress } from '../../core/address.ts';
import type { KafkaTarget } from '../../core/kafka.ts';
import type { BrokerConnection, ConnectionOptions } from './connection.ts';
import { asFailure, brokerFailure, closed, KafkaFailure } from './failure.ts';
import { Link } from './link.ts';
import { type Metadata, metadata } from './protocol.ts';
import { Authenticator } from './sasl.ts';
import type { Call } from './wire.ts';

type Work<T> = (broker: BrokerConnection) => Promise<T>;

const maxLinks = 512;
/** How many brokers are asked at once when the first choice fails or is slow. */
const maxAlternatives = 8;
const preference = { open: 0, untried: 1, failing: 2 };

/** Node would take an empty host for localhost. The name also goes into messages. */
function isDialable({ host, port }: Address): boolean {
  return /^[\w.:%-]{1,255}$/.test(host) && port >= 1 && port <= 65535;
}

/**
 * Sends requests to the brokers of one cluster as one user, and rejects only with a KafkaFailure.
 * A broker answers a connection's requests in order, so a long poll needs a client of its own.
 */
export class KafkaClient {
  /** By node id, from the latest `metadata()`. */
  brokers: ReadonlyMap<number, Address> = new Map();
  private readonly bootstrap: readonly Address[];
  private readonly links = new Map<string, Link>();
  private readonly authenticator: Authenticator | undefined;
  private lastToAnswer: Address | undefined;
  private isClosed = false;

  constructor(
    private readonly target: KafkaTarget,
    private readonly options: ConnectionOptions,
  ) {
    this.bootstrap = target.brokers.flatMap((text) => parseAddress(text.trim()) ?? []).filter(isDialable);
    this.authenticator = target.credentials.sasl && new Authenticator(target.credentials.sasl, options.timeoutMs);
  }

  async metadata(topics: readonly string[] | 'all'): Promise<Metadata> {
    const answer = await this.withAnyBroker((broker) => broker.send(metadata(topics)));
    this.brokers = new Map(answer.brokers.map((broker) => [broker.nodeId, broker]));
    return answer;
  }

  send<T>(address: Address, call: Call<T>): Promise<T> {
    return this.withBroker(address, (broker) => broker.send(call));
  }

  async withBroker<T>(address: Address, work: Work<T>): Promise<T> {
    try {
      return await this.link(address).use(work);
    } catch (error) {
      throw this.blameAdvertised(asFailure(error), address);
    }
  }

  /** For work that any broker can do, and that may be done twice. */
  async withAnyBroker<T>(work: Work<T>): Promise<T> {
    const [first, ...others] = this.candidates();
    if (!first)
      throw new KafkaFailure('DNS', 'bootstrapServers', 'No bootstrap server is a host and port.', 'Write each one as host:port.');
    const attempt = async (address: Address): Promise<[Address, T]> => [address, await this.withBroker(address, work)];
    let timer: NodeJS.Timeout | undefined;
    const firstAttempt = attempt(first);
    const firstIsLate = new Promise((resolve) => {
      timer = setTimeout(resolve, this.options.timeoutMs / 4);
      firstAttempt.catch(resolve);
    });
    try {
      const [address, answer] = await Promise.any([firstAttempt, ...others.map((other) => firstIsLate.then(() => attempt(other)))]);
      this.lastToAnswer = address;
      return answer;
    } catch (error) {
      throw this.mostTelling(
        [first, ...others],
        (error as AggregateError).errors.map((one) => asFailure(one)),
      );
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.isClosed = true;
    this.authenticator?.close();
    for (const link of this.links.values()) link.close();
  }

  private candidates(): Address[] {
    const all = [...(this.lastToAnswer ? [this.lastToAnswer] : []), ...this.bootstrap, ...this.brokers.values()];
    const distinct = new Map(all.map((address) => [formatAddress(address), address]));
    const rank = (name: string): number => preference[this.links.get(name)?.state ?? 'untried'];
    return [...distinct]
      .sort(([a], [b]) => rank(a) - rank(b))
      .slice(0, 1 + maxAlternatives)
      .map(([, address]) => address);
  }

  /** The user can act on a bootstrap address, and learns most from one that was reached. */
  private mostTelling(addresses: readonly Address[], failures: readonly KafkaFailure[]): KafkaFailure {
    const own = failures.filter((_, index) => addresses[index] && this.isBootstrap(addresses[index]));
    return own.find(({ access }) => access.stage !== 'DNS' && access.stage !== 'TCP') ?? own[0] ?? failures[0] ?? closed;
  }

  private isBootstrap({ host, port }: Address): boolean {
    return this.bootstrap.some((address) => address.host === host && address.port === port);
  }

  private blameAdvertised(failure: KafkaFailure, address: Address): KafkaFailure {
    const { stage, field } = failure.access;
    if (field !== 'bootstrapServers' || !['DNS', 'TCP', 'TLS'].includes(stage) || this.isBootstrap(address)) return failure;
    const remedy = 'Check that broker and its advertised.listeners, or set bootstrapServers to a listener that is meant for this network.';
    return new KafkaFailure(stage, field, `${failure.message} Kafka advertises that address for one of its brokers.`, remedy);
  }

  private link(address: Address): Link {
    if (this.isClosed) throw closed;
    const name = formatAddress(address);
    let link = this.links.get(name);
    if (link) return link;
    if (!isDialable(address)) {
      throw brokerFailure('A broker advertises an address that is not a host and port.', "Correct the broker's advertised.listeners.");
    }
    if (this.links.size >= maxLinks) this.dropUnusedLinks();
    link = new Link(address, this.target.credentials.tls, this.authenticator, this.options);
    this.links.set(name, link);
    return link;
  }

  private dropUnusedLinks(): void {
    for (const [name, link] of this.links) {
      if (link.inUse) continue;
      link.close();
      this.links.delete(name);
    }
    if (this.links.size >= maxLinks) throw brokerFailure(`The cluster has more than ${maxLinks} brokers.`);
  }
}
