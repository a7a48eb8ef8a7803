import type { Logger } from './log.ts';

export interface Repeating {
  /** Runs the task now or, if it is running, once more right after. */
  wake(): void;
  /** Resolves when the run in progress has ended. */
  stop(): Promise<void>;
}

export interface Schedule {
  /** What the task does, to finish the sentence "Could not ...". */
  readonly what: string;
  /** The pause after each run. */
  readonly everyMs: number;
  /** The pause after a failed run, when shorter. */
  readonly retryMs?: number;
  readonly log: Logger;
}

/** Runs a task now and then again and again, never two at once. A failure is logged when it differs from the one before. */
export function repeat({ what, everyMs, retryMs = everyMs, log }: Schedule, task: (signal: AbortSignal) => Promise<void>): Repeating {
  const stopping = new AbortController();
  const stopped = (): boolean => stopping.signal.aborted;
  let wake = (): void => undefined;

  async function loop(): Promise<void> {
    let lastFailure: string | undefined;
    while (!stopped()) {
      const woken = new Promise<void>((resolve) => (wake = resolve));
      try {
        await task(stopping.signal);
        lastFailure = undefined;
      } catch (error) {
        if (String(error) !== lastFailure && !stopped()) log.error({ error: String(error) }, `Could not ${what}`);
        lastFailure = String(error);
      }
      const timer = setTimeout(wake, lastFailure === undefined ? everyMs : Math.min(retryMs, everyMs)).unref();
      await woken;
      clearTimeout(timer);
    }
  }

  const ended = loop();
  return {
    wake: () => wake(),
    stop() {
      stopping.abort();
      wake();
      return ended;
    },
  };
}
