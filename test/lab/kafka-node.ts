import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Authority } from './authority.ts';
import { clusterId, javaArguments, kafkaUsers, type KafkaVersion } from './kafka-install.ts';
import { freePort, scratchDirectory, type Server, startServer } from './processes.ts';
import { program } from './programs.ts';

export interface KafkaOptions {
  readonly version?: KafkaVersion;
  /** Node 1 is also the only controller, so stop the others to test a broker that is down. */
  readonly brokers?: number;
  /** Adds ACLs and the `tls`, `mtls`, `sasl` and `saslTls` listeners. The `plain` and `tls` ones stay open to all. */
  readonly secured?: boolean;
  /** Adds the `advertised` listener, a plaintext one on this loopback port that gives clients the `host:port` returned here. */
  readonly advertise?: (nodeId: number, port: number) => string | Promise<string>;
  /** More broker settings. */
  readonly properties?: Settings;
}

type Settings = Readonly<Record<string, string | number | boolean>>;

const protocols = { plain: 'PLAINTEXT', advertised: 'PLAINTEXT', tls: 'SSL', mtls: 'SSL', sasl: 'SASL_PLAINTEXT', saslTls: 'SASL_SSL' };

export type Listener = keyof typeof protocols;

export interface Cluster extends KafkaOptions {
  readonly home: string;
  readonly controllerPort: number;
  readonly authority: Authority | undefined;
}

function commonSettings({ brokers = 1, version, controllerPort }: Cluster): Settings {
  return {
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    'inter.broker.listener.name': 'PLAIN',
    // On, so that tests can prove that reading creates nothing.
    'auto.create.topics.enable': true,
    'offsets.topic.num.partitions': 3,
    'offsets.topic.replication.factor': Math.min(brokers, 3),
    'transaction.state.log.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'group.initial.rebalance.delay.ms': 0,
    'broker.heartbeat.interval.ms': 500,
    'broker.session.timeout.ms': 6000,
    'log.cleaner.dedupe.buffer.size': 2 ** 21,
    'log.index.size.max.bytes': 2 ** 16,
    'num.network.threads': 1,
    'num.io.threads': 2,
    'background.threads': 2,
    ...(version === '3.9' ? {} : { 'group.coordinator.append.linger.ms': 0 }),
  };
}

async function securitySettings(authority: Authority): Promise<Settings> {
  const { key, cert } = await authority.server();
  const login = (module: string, options = ''): string => `org.apache.kafka.common.security.${module}LoginModule required ${options};`;
  const plainUsers = Object.values(kafkaUsers).map(({ username, password }) => `user_${username}="${password}"`);
  return {
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.key': key,
    'ssl.keystore.certificate.chain': cert,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.certificates': authority.cert,
    'ssl.principal.mapping.rules': 'RULE:^CN=([^,]*).*$/$1/,DEFAULT',
    'listener.name.mtls.ssl.client.auth': 'required',
    'connection.failed.authentication.delay.ms': 0,
    'listener.name.sasl.sasl.enabled.mechanisms': 'SCRAM-SHA-512',
    'listener.name.sasl.scram-sha-512.sasl.jaas.config': login('scram.Scram'),
    'listener.name.sasltls.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
    'listener.name.sasltls.plain.sasl.jaas.config': login('plain.Plain', plainUsers.join(' ')),
    'listener.name.sasltls.scram-sha-256.sasl.jaas.config': login('scram.Scram'),
    'listener.name.sasltls.scram-sha-512.sasl.jaas.config': login('scram.Scram'),
    // Takes unsigned tokens, and reads the user from `sub`.
    'listener.name.sasltls.oauthbearer.sasl.jaas.config': login('oauthbearer.OAuthBearer', 'unsecuredLoginStringClaim_sub="broker"'),
  };
}

/** One broker process, which keeps its ports and data across restarts. */
export class KafkaNode {
  server: Server | undefined;

  private constructor(
    readonly id: number,
    private readonly ports: ReadonlyMap<Listener, number>,
    private readonly command: readonly [string, string[]],
  ) {}

  static async prepare(id: number, cluster: Cluster): Promise<KafkaNode> {
    const ports = new Map<Listener, number>([['plain', await freePort()]]);
    if (cluster.advertise) ports.set('advertised', await freePort());
    if (cluster.authority) for (const name of ['tls', 'mtls', 'sasl', 'saslTls'] as const) ports.set(name, await freePort());
    const listeners: string[] = id === 1 ? [`CONTROLLER://127.0.0.1:${cluster.controllerPort}`] : [];
    const advertised: string[] = [];
    for (const [name, port] of ports) {
      listeners.push(`${name.toUpperCase()}://127.0.0.1:${port}`);
      advertised.push(`${name.toUpperCase()}://${(name === 'advertised' && (await cluster.advertise?.(id, port))) || `127.0.0.1:${port}`}`);
    }

    const directory = scratchDirectory('kafka');
    const data = join(directory, 'data');
    mkdirSync(data);
    copyFileSync(join(cluster.home, 'formatted', 'bootstrap.checkpoint'), join(data, 'bootstrap.checkpoint'));
    writeFileSync(join(data, 'meta.properties'), `version=1\ncluster.id=${clusterId}\nnode.id=${id}\n`);
    const protocolMap = [...ports.keys()].map((name) => `${name.toUpperCase()}:${protocols[name]}`);
    const settings: Settings = {
      ...commonSettings(cluster),
      ...(cluster.authority && (await securitySettings(cluster.authority))),
      'node.id': id,
      'process.roles': id === 1 ? 'broker,controller' : 'broker',
      'log.dirs': data,
      listeners: listeners.join(),
      'advertised.listeners': advertised.join(),
      'listener.security.protocol.map': ['CONTROLLER:PLAINTEXT', ...protocolMap].join(),
      ...cluster.properties,
    };
    const file = join(directory, 'server.properties');
    writeFileSync(
      file,
      Object.entries(settings)
        .map(([name, value]) => `${name}=${String(value).replaceAll('\n', '\\n')}\n`)
        .join(''),
    );
    return new KafkaNode(id, ports, [await program('java'), [...javaArguments(cluster.home, 'kafka.Kafka', '768m'), file]]);
  }

  port(listener: Listener = 'plain'): number {
    const port = this.ports.get(listener);
    if (port === undefined) throw new Error(`This Kafka was started without the ${listener} listener.`);
    return port;
  }

  launch(): Server {
    if (!this.server?.running()) this.server = startServer(`kafka-${this.id}`, ...this.command);
    return this.server;
  }
}
