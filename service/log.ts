import pino, { type Logger } from 'pino';

export type { Logger };

export const logLevels = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** JSON lines on stdout. Lines are written in batches, so a request never waits for the log, and dropped when nobody reads them. */
export function createLogger(level: string): Logger {
  // Each write measures the whole batch, so a larger one is slower.
  const destination = pino.destination({ sync: false, minLength: 8192, maxWrite: 64 * 1024, maxLength: 8 * 1024 * 1024 });
  setInterval(() => destination.flush(), 100).unref();
  return pino({ level, base: undefined, formatters: { level: (label) => ({ level: label }) } }, destination);
}
