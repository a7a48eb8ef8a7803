import { once } from 'node:events';
import { connect } from 'node:tls';
import { percentile } from '../harness.ts';

export interface LoadOptions {
  readonly port: number;
  readonly path: string;
  readonly ca: string;
  readonly bodies: readonly string[];
  readonly connections: number;
  /** Without it, each body is sent once. */
  readonly seconds?: number;
}

export interface Load {
  readonly perSecond: number;
  readonly p50: number;
  readonly p99: number;
  readonly deniedShare: number;
  /** Answers for which Kafka could not be read. */
  readonly unread: number;
}

/** One request at a time on each TLS connection. Requests are bytes made in advance, so that one core outruns any server here. */
export async function applyLoad({ port, path, ca, bodies, connections, seconds }: LoadOptions): Promise<Load> {
  const head = (body: string): string =>
    `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}`;
  const requests = bodies.map((body) => Buffer.from(`${head(body)}\r\n\r\n${body}`));
  const sockets = Array.from({ length: connections }, () => connect({ host: '127.0.0.1', port, ca }).setNoDelay().setEncoding('latin1'));
  await Promise.all(sockets.map((socket) => once(socket, 'secureConnect')));

  const latencies: number[] = [];
  let [sent, denied, unread] = [0, 0, 0];
  const started = performance.now();
  const drive = (socket: (typeof sockets)[number]): Promise<void> =>
    new Promise((resolve, reject) => {
      let [sentAt, received] = [0, ''];
      const send = (): void => {
        sentAt = performance.now();
        if (seconds ? sentAt - started > seconds * 1000 : sent >= requests.length) return resolve();
        socket.write(requests[sent++ % requests.length] ?? '');
      };
      socket.on('error', reject).on('close', () => reject(new Error('The server closed a connection.')));
      socket.on('data', (chunk: string) => {
        received += chunk;
        const length = /content-length: (\d+)/i.exec(received)?.[1];
        if (length === undefined || received.length < received.indexOf('\r\n\r\n') + 4 + Number(length)) return;
        if (!received.startsWith('HTTP/1.1 200') || !received.includes('"allowed":'))
          return reject(new Error(`Not a verdict: ${received}`));
        latencies.push(performance.now() - sentAt);
        if (received.includes('"allowed":false')) denied++;
        if (received.includes('[kafka-access]')) unread++;
        received = '';
        send();
      });
      send();
    });
  await Promise.all(sockets.map(drive)).finally(() => sockets.forEach((socket) => socket.destroy()));
  const perSecond = latencies.length / ((performance.now() - started) / 1000);
  return { perSecond, p50: percentile(latencies, 0.5), p99: percentile(latencies, 0.99), deniedShare: denied / latencies.length, unread };
}
