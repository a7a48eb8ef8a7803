import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import type { Authority } from '../../test/lab/authority.ts';
import { freePort, startServer, writeScratch, type Server } from '../../test/lab/processes.ts';
import { program } from '../../test/lab/programs.ts';
import type { Fleet } from './fleet.ts';

export const regoRules = resolve('bench/support/rules.rego');

export function writePartitions(fleet: Fleet): string {
  return writeScratch('partitions.json', JSON.stringify({ partitions: fleet.topics }));
}

export interface Endpoint {
  readonly server: Pick<Server, 'pid' | 'stop'>;
  readonly port: number;
  readonly path: string;
}

/** Holds every thread of a process to one core. Needs Linux's taskset. */
export function pin(pid: number, core: number): void {
  const { status } = spawnSync('taskset', ['--all-tasks', '--pid', '--cpu-list', String(core), String(pid)]);
  if (status !== 0) throw new Error('taskset could not pin a process: this benchmark needs Linux and two cores.');
}

/** With request logging off, which favours it. */
export async function startOpa(fleet: Fleet, authority: Authority): Promise<Endpoint> {
  const [{ certFile, keyFile }, port] = await Promise.all([authority.server(), freePort()]);
  const flags = [
    `--addr=127.0.0.1:${port}`,
    `--tls-cert-file=${certFile}`,
    `--tls-private-key-file=${keyFile}`,
    '--log-level=error',
    '--skip-version-check',
  ];
  const server = startServer('opa', await program('opa'), ['run', '--server', ...flags, regoRules, writePartitions(fleet)], {
    env: { GOMAXPROCS: '1' },
  });
  await server.waitUntil('OPA', async () => (await fetch(`http://127.0.0.1:${port}`)).status);
  return { server, port, path: '/v0/data/rules/review' };
}

export async function startEmptyWebhook(authority: Authority): Promise<Endpoint> {
  const [{ certFile, keyFile }, port] = await Promise.all([authority.server(), freePort()]);
  const server = startServer('empty', process.execPath, [
    '--import=tsx',
    'bench/support/empty-webhook.ts',
    String(port),
    certFile,
    keyFile,
  ]);
  await server.waitUntil('the empty webhook', () => server.log().includes('Listening'));
  return { server, port, path: '/validate' };
}
