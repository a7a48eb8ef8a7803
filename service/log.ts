import pino, { type Logger } from 'pino';

export type { Logger };

export const logLevels = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** JSON lines on stdout. Lines are written in batches, so a request never waits for the log, and dropped when nobody reads them. */
export function createLogger(level: string): Logger {
  const destination = pino.destination({ sync: false, minLength: 60_000, maxWrite: 256 * 1024, maxLength: 8 * 1024 * 1024 });
  setInterval(() => destination.flush(), 100).unref();
  return pino({ level, base: undefined, formatters: { level: (label) => ({ level: label }) } }, destination);
}
