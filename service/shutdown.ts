import type { Server, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/user-error.ts';
import type { Logger } from './log.ts';

export interface ShutdownOptions {
  readonly log: Logger;
  /** Fails readiness, and hands over what another replica should take on. */
  readonly begin: () => void | Promise<void>;
  /** How long to go on serving, until the balancer has noticed. */
  readonly drainMs: number;
  /** Its callers are asked to reconnect during the drain, so that no connection is closed under a request. */
  readonly server?: Pick<Server, 'prependListener'>;
  /** Finishes the requests in progress. */
  readonly close: () => Promise<void>;
}

const closingLimitMs = 15_000;

/** Ends the process in good order on SIGTERM or SIGINT. The same signal again ends it at once. */
export function shutDownOnSignal({ log, begin, drainMs, server, close }: ShutdownOptions): void {
  async function shutDown(signal: string): Promise<void> {
    log.info({ signal, drainMs }, 'Shutting down');
    setTimeout(() => process.exit(1), drainMs + closingLimitMs);
    server?.prependListener('request', (_request, response: ServerResponse) => response.setHeader('connection', 'close'));
    const report = (error: unknown): void => log.error({ error: messageOf(error) }, 'Could not shut down cleanly');
    await Promise.all([Promise.resolve(begin()).catch(report), sleep(drainMs)]);
    await close().catch(report);
    process.exit(0);
  }
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => void shutDown(signal));
}
