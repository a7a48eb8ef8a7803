import { readFile } from 'node:fs/promises';
import { messageOf } from '../core/user-error.ts';
import type { Logger } from './log.ts';
import { repeat, type Repeating } from './repeat.ts';

export interface Reloading<T> extends Pick<Repeating, 'stop'> {
  /** The last value that loaded. */
  readonly current: T;
  /** Why the files as they are now were refused. */
  readonly failure: string | undefined;
}

export interface ReloadOptions<T> {
  /** For the log, such as `policy`. */
  readonly what: string;
  readonly files: readonly string[];
  /** Reads the files, and throws when they are unusable. */
  readonly load: () => T | Promise<T>;
  readonly onReload?: (value: T) => void;
  readonly log: Logger;
}

// Contents are compared, since the kubelet replaces a mounted file by swapping a link above it, which file events miss.
async function contentsOf(files: readonly string[]): Promise<string> {
  return JSON.stringify(await Promise.all(files.map((file) => readFile(file, 'latin1').catch(messageOf))));
}

/** Loads now, which must succeed, and again when a file has changed. A bad change leaves the last good value in force. */
export async function reloadOnChange<T>({ what, files, load, onReload, log }: ReloadOptions<T>): Promise<Reloading<T>> {
  let loaded = await contentsOf(files);
  let seen = loaded;
  const state = { current: (await load()) as T, failure: undefined as string | undefined };
  const polling = repeat({ what: `reload the ${what}`, everyMs: 500, log }, async () => {
    const before = seen;
    seen = await contentsOf(files);
    // A file caught halfway through being written can be valid, so it must look the same twice.
    if (seen === loaded || seen !== before) return;
    loaded = seen;
    try {
      state.current = await load();
    } catch (error) {
      state.failure = messageOf(error);
      log.error({ error: state.failure }, `The changed ${what} was refused; the last good one stays in force`);
      return;
    }
    state.failure = undefined;
    onReload?.(state.current);
    log.info(`Reloaded the ${what}`);
  });
  return Object.assign(state, { stop: () => polling.stop() });
}
