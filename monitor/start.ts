import { setTimeout as sleep } from 'node:timers/promises';
import { isLoopback } from '../core/address.ts';
import { connectToCluster } from '../facts/cluster/connect.ts';
import { readToken } from '../facts/monitor/token.ts';
import { readPolicy } from '../facts/settings-files.ts';
import type { Logger } from '../service/log.ts';
import { reloadOnChange, type Reloading } from '../service/reload.ts';
import { repeat } from '../service/repeat.ts';
import { shutDownOnSignal } from '../service/shutdown.ts';
import { alertmanager, hook, Receiver } from './act/receivers.ts';
import type { Flags } from './flags.ts';
import { Fleet, planFor } from './fleet.ts';
import { readWatchlist, ScalerWatch } from './observe/watch-sources.ts';
import { createServer } from './serve/server.ts';

const remindEveryMs = 60_000;
const lastDeliveryMs = 5000;

export async function startMonitor(flags: Flags, log: Logger): Promise<void> {
  const following = <T>(what: string, file: string | undefined, load: (file: string) => T): Promise<Reloading<T>> | undefined =>
    file === undefined ? undefined : reloadOnChange({ what, files: [file], load: () => load(file), log });
  const written = await following('policy', flags.policy, (file) => planFor(readPolicy(file), flags));
  const plan = written ?? { current: planFor({}, flags) };
  const token = await following('token', flags.tokenFile, readToken);
  const alertToken = await following('alert token', flags.alertTokenFile, readToken);
  const listed = await following('watchlist', flags.watchlist, readWatchlist);
  const client = listed ? undefined : connectToCluster(flags.kubeconfig);
  const scalers = client && new ScalerWatch(client, log);

  const receivers = (
    [
      [alertmanager, flags.alertmanager],
      [hook, flags.alertHook],
    ] as const
  ).flatMap(([kind, urls = []]) => urls.map((url) => new Receiver(kind, url, () => alertToken?.current, log)));
  const fleet = new Fleet(flags, receivers, log);
  const server = createServer({ fleet, flags, token: token && (() => token.current), unresolvedTriggers: () => scalers?.unresolved });
  const address = await server.listen(flags.listen);

  const everyGroup = flags.watchAll ?? (!listed && !scalers);
  const planning = repeat({ what: 'follow the policy and the watchlist', everyMs: flags.interval, log }, async () => {
    const { policy } = plan.current;
    const entries = scalers ? await scalers.entries(policy, (request) => fleet.clusterOf(policy, request)) : (listed?.current ?? []);
    await fleet.follow(plan.current, entries, everyGroup);
  });
  setInterval(() => receivers.forEach((receiver) => receiver.remind(fleet.openAlerts())), remindEveryMs).unref();

  const close = async (): Promise<void> => {
    void planning.stop();
    await Promise.all([server.close(), fleet.stop()]);
    await Promise.race([Promise.all(receivers.map((receiver) => receiver.flushed())), sleep(lastDeliveryMs)]);
  };
  shutDownOnSignal({ log, begin: () => undefined, drainMs: 0, close });
  for (const { name, bootstrapServers, credentials } of plan.current.policy.clusters ?? []) {
    if (credentials === 'trigger') log.warn({ cluster: name ?? bootstrapServers.join() }, 'Not watched: it has no credentials of its own');
  }
  if (!token && !isLoopback(flags.listen.host)) log.warn('Anyone who can connect may list groups and topics: set --token-file');
  log.info({ address, watching: everyGroup ? 'every group' : listed ? 'the watchlist' : 'the groups of ScaledObjects' }, 'Listening');
}
