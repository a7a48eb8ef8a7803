import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

export interface Backend {
  readonly port: number;
  readonly readyUrl: string;
}

export interface Balancer {
  readonly backends: Set<Backend>;
  /** Those whose last probe succeeded. */
  readonly ready: ReadonlySet<Backend>;
  close(): void;
}

/** Stands in for a Service: new connections go in turn to the backends that were last seen ready, and open ones stay where they are. */
export async function startBalancer(port: number): Promise<Balancer> {
  const backends = new Set<Backend>();
  const ready = new Set<Backend>();
  const probe = async (backend: Backend): Promise<void> => {
    const answer = await fetch(backend.readyUrl, { method: 'HEAD' }).catch(() => undefined);
    if (answer?.ok) ready.add(backend);
    else ready.delete(backend);
  };
  const probing = setInterval(() => new Set([...backends, ...ready]).forEach((backend) => void probe(backend)), 200).unref();

  let turn = 0;
  const server = createServer({ noDelay: true }, (caller) => {
    const backend = [...ready][turn++ % ready.size];
    if (!backend) return void caller.destroy();
    const replica = connect({ port: backend.port, host: '127.0.0.1', noDelay: true });
    const join = (from: Socket, to: Socket): unknown =>
      from
        .unref()
        .on('error', () => to.destroy())
        .pipe(to);
    join(caller, replica);
    join(replica, caller);
  });
  await once(server.listen(port, '127.0.0.1').unref(), 'listening');
  return {
    backends,
    ready,
    close() {
      clearInterval(probing);
      server.close();
    },
  };
}
