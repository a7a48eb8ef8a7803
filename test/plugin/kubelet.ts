import { once } from 'node:events';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { WebSocketServer } from 'ws';

/**
 * Stands in for the kubelet of a node, which is all that the lab lacks for a port-forward. `ports` maps `namespace/pod:port` to the
 * loopback port that plays it. It speaks the kubelet's WebSocket protocol: each message starts with its channel, data or error.
 */
export async function startKubelet(kubernetes, ports) {
  const server = createServer(await kubernetes.authority.server());
  const forwarded = [];
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    const url = new URL(request.url, 'https://127.0.0.1');
    const port = Number(url.searchParams.get('port'));
    const target = `${url.pathname.replace('/portForward/', '')}:${port}`;
    forwarded.push(target);
    const send = (channel, bytes) => socket.send(Buffer.concat([Buffer.of(channel), bytes]));
    for (const channel of [0, 1]) send(channel, Buffer.of(port & 0xff, port >> 8));
    socket.on('error', () => undefined);
    if (!ports[target]) {
      send(1, Buffer.from(`error forwarding port ${port} to pod: connection refused`));
      return socket.close();
    }
    const pod = connect(ports[target], '127.0.0.1');
    pod
      .on('data', (bytes) => send(0, bytes))
      .on('error', () => undefined)
      .on('close', () => socket.close());
    socket.on('message', (message) => pod.write(message.subarray(1))).on('close', () => pod.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const status = {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: server.address().port } },
  };
  await kubernetes.kubectlOrThrow(
    ['create', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'lab' }, status }),
  );

  return {
    forwarded,
    close: () => void server.close(),
    async runPod(metadata, spec) {
      const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: metadata.namespace } };
      await kubernetes.apply(account, { apiVersion: 'v1', kind: 'Pod', metadata, spec: { nodeName: 'lab', ...spec } });
      const running = JSON.stringify({ status: { phase: 'Running', podIP: '10.244.0.7' } });
      await kubernetes.kubectlOrThrow(['patch', 'pod', metadata.name, '-n', metadata.namespace, '--subresource=status', '-p', running]);
    },
  };
}
