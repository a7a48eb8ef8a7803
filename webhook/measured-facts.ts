import type { World } from '../facts/evaluate.ts';
import { monitorAt } from '../facts/monitor/client.ts';
import { MonitorCache } from '../facts/monitor/source.ts';
import { readToken } from '../facts/monitor/token.ts';
import type { Logger } from '../service/log.ts';
import { repeat } from '../service/repeat.ts';
import type { Flags } from './flags.ts';
import type { WebhookMetrics } from './metrics.ts';

/** Reads the monitor in the background. Neither start-up, readiness nor any review waits for it. */
export function followMonitor({ monitor, monitorTokenFile, factsMaxAge }: Flags, metrics: WebhookMetrics, log: Logger): World['measured'] {
  if (!monitor) return undefined;
  const cache = new MonitorCache(
    monitorAt(monitor, () => (monitorTokenFile === undefined ? undefined : readToken(monitorTokenFile))),
    2 * factsMaxAge,
  );
  repeat({ what: 'read the monitor', everyMs: factsMaxAge / 2, log }, () => cache.refresh());
  metrics.gauge('measured_facts_current', "1 while the monitor's measurements are at hand.", () => cache.current);
  return cache.measured;
}
