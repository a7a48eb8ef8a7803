import { fileURLToPath } from 'node:url';
import type { GroupDigest } from '../../core/observe/report.ts';
import { overviewPath, type Overview } from '../../facts/monitor/overview.ts';
import { freePort, startServer, type Server } from './processes.ts';
import { isolatedEnvironment, sumOfSeries } from './webhook.ts';

export const monitorProgram = fileURLToPath(new URL('../../dist/keda-kafka-monitor.js', import.meta.url));

export interface MonitorProcess extends Server {
  readonly port: number;
  readonly url: string;
  get(path: string): Promise<Response>;
  /** Of the first cluster, by name. */
  groups(): Promise<Record<string, GroupDigest>>;
  /** The sum of the series whose name and labels start with this text. Undefined when there is none. */
  metric(start: string): Promise<number | undefined>;
  /** Resolves once it has completed this many more intervals. */
  intervals(count: number): Promise<void>;
}

/** Runs the built program on loopback, whatever address the arguments give, and waits until it is ready. */
export async function startMonitor(
  args: readonly string[],
  { token, port: wanted }: { token?: string; port?: number } = {},
): Promise<MonitorProcess> {
  const port = wanted ?? (await freePort());
  const url = `http://127.0.0.1:${port}`;
  const server = startServer('monitor', process.execPath, [monitorProgram, ...args, `--listen=127.0.0.1:${port}`], {
    env: isolatedEnvironment,
  });
  const get = (path: string): Promise<Response> => fetch(url + path, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  const metric = async (start: string): Promise<number | undefined> => sumOfSeries(await (await get('/metrics')).text(), start);
  await server.waitUntil('the monitor to be ready', async () => (await fetch(`${url}/readyz`, { method: 'HEAD' })).ok);
  return {
    ...{ ...server, port, url, get, metric },
    async groups() {
      const { clusters } = (await (await get(overviewPath)).json()) as Overview;
      return Object.fromEntries(clusters[0]?.groups.map((group) => [group.group, group]) ?? []);
    },
    async intervals(count) {
      const done = async (): Promise<number> => (await metric('keda_kafka_monitor_intervals_total')) ?? 0;
      const goal = (await done()) + count;
      await server.waitUntil(`${count} more intervals`, async () => (await done()) >= goal);
    },
  };
}
