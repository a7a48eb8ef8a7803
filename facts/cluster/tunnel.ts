import { once } from 'node:events';
import { Duplex } from 'node:stream';
import WebSocket from 'ws';
import { ApiError, type Transport } from './transport.ts';

export interface PodPort {
  readonly namespace: string;
  readonly pod: string;
  readonly port: number;
}

const dataChannel = 0;
const handshakeTimeout = 30_000;

/**
 * A connection to a pod's port, through the API server's port-forward. It ends when the tunnel does, and the other way round.
 * The kubelet may accept a tunnel and only then find the port closed; the stream then fails with `refusal`.
 */
export async function openTunnel(transport: Transport, { namespace, pod, port }: PodPort, refusal: Error): Promise<Duplex> {
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}/portforward?ports=${port}`;
  const login = (await transport.credentials()) as WebSocket.ClientOptions;
  const url = transport.server.href.replace(/\/$/, '') + path;
  const socket = new WebSocket(url, 'v4.channel.k8s.io', { ...login, perMessageDeflate: false, handshakeTimeout });
  const stream = new Duplex({
    read: () => socket.resume(),
    write: (chunk: Buffer, _encoding, done) => socket.send(Buffer.concat([Buffer.of(dataChannel), chunk]), done),
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });

  // A message starts with its channel, data or error. The first message on each holds only the port's number.
  const greeted = new Set<number | undefined>();
  const ready = new Promise<void>((resolve, reject) => {
    socket.on('message', (message: Buffer) => {
      const payload = message.subarray(greeted.has(message[0]) ? 1 : 3);
      greeted.add(message[0]);
      resolve();
      if (payload.length === 0) return;
      if (message[0] !== dataChannel) stream.destroy(refusal);
      else if (!stream.push(payload)) socket.pause();
    });
    socket.on('unexpected-response', (_request, { statusCode = 0 }) => {
      reject(new ApiError(statusCode, `The API server answered ${statusCode} to a port-forward.`));
      socket.terminate();
    });
    socket.on('error', reject);
  });
  socket.on('close', () => stream.push(null));
  // An error can come before the caller has the stream.
  stream.on('error', () => undefined);
  await Promise.race([ready, once(socket, 'close')]);
  if (stream.errored) throw stream.errored;
  return stream;
}
