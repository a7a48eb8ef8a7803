import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface StandIn {
  readonly port: number;
  /** `host:port`. */
  readonly address: string;
  /** How many connections it has accepted, and how many are still open. */
  readonly accepted: () => number;
  readonly open: () => number;
  readonly hangUp: () => void;
  readonly close: () => void;
}

/** A loopback listener that does what `serve` does. By default it never answers. */
export async function startStandIn(serve: (socket: Socket) => unknown = (socket) => socket.resume(), host = '127.0.0.1'): Promise<StandIn> {
  const sockets = new Set<Socket>();
  let accepted = 0;
  const server = createServer({ noDelay: true }, (socket) => {
    accepted++;
    sockets.add(socket);
    socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
    serve(socket);
  });
  await once(server.listen(0, host).unref(), 'listening');
  const { port } = server.address() as AddressInfo;
  const hangUp = (): void => sockets.forEach((socket) => socket.destroy());
  return {
    port,
    address: host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`,
    accepted: () => accepted,
    open: () => sockets.size,
    hangUp,
    close() {
      server.close();
      hangUp();
    },
  };
}

/** Calls back with each Kafka frame, its length included. */
export function onFrames(socket: Socket, receive: (frame: Buffer) => void): void {
  let pending = Buffer.alloc(0);
  socket.on('data', (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readUInt32BE()) {
      const frame = pending.subarray(0, 4 + pending.readUInt32BE());
      pending = pending.subarray(frame.length);
      receive(frame);
    }
  });
}

export interface KafkaProxy extends StandIn {
  /** The API key of each request so far. Empty it to count afresh. */
  readonly requests: number[];
  /** Added to each round trip. */
  delayMs: number;
  /** May change a response in place, or return another frame. */
  edit?: (apiKey: number, frame: Buffer) => unknown;
}

/** Stands before a plaintext listener. Have Kafka `advertise` its address, and all of a client's requests pass through it. */
export async function startProxy(brokerPort: number, host?: string): Promise<KafkaProxy> {
  const standIn = await startStandIn((client) => {
    const broker = connect({ host: '127.0.0.1', port: brokerPort, noDelay: true });
    const unanswered: number[] = [];
    broker.on('error', () => undefined).on('close', () => client.destroy());
    client.on('close', () => broker.destroy());
    onFrames(client, (frame) => {
      proxy.requests.push(frame.readInt16BE(4));
      unanswered.push(frame.readInt16BE(4));
      broker.write(frame);
    });
    onFrames(broker, (answer) => {
      const apiKey = unanswered.shift() ?? -1;
      const edited = proxy.edit?.(apiKey, answer);
      const frame = Buffer.isBuffer(edited) ? edited : answer;
      if (proxy.delayMs > 0) setTimeout(() => client.write(frame), proxy.delayMs);
      else client.write(frame);
    });
  }, host);
  const proxy: KafkaProxy = { ...standIn, requests: [], delayMs: 0 };
  return proxy;
}
