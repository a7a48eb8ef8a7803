import pLimit from 'p-limit';
import { referenceKey } from '../../core/object-store.ts';
import type { Reference } from '../../core/neighbours.ts';
import type { KubeObject } from '../../core/objects.ts';
import type { Named } from './client.ts';
import { ApiError } from './transport.ts';

export interface Reader {
  get(reference: Named): Promise<KubeObject | undefined>;
  list(scope: Reference): Promise<KubeObject[]>;
}

export const concurrentReads = 16;
const mostWaiting = 1000;

/**
 * Bounds what a burst of requests asks of the API server. A caller shares only a read that has yet to begin, so no answer is
 * older than its question.
 */
export class SharedReads implements Reader {
  private readonly limit = pLimit(concurrentReads);
  private readonly waiting = new Map<string, Promise<unknown>>();
  private readonly running = new Map<string, Promise<unknown>>();

  constructor(private readonly client: Reader) {}

  get(reference: Named): Promise<KubeObject | undefined> {
    return this.share(reference, () => this.client.get(reference));
  }

  list(scope: Reference): Promise<KubeObject[]> {
    return this.share(scope, () => this.client.list(scope));
  }

  private share<T>(reference: Reference, read: () => Promise<T>): Promise<T> {
    const key = `${reference.apiVersion ?? ''} ${referenceKey(reference)}`;
    const waiting = this.waiting.get(key) as Promise<T> | undefined;
    if (waiting) return waiting;
    if (this.waiting.size >= mostWaiting) return Promise.reject(new ApiError(0, 'Too many reads are waiting for the API server.'));
    const begin = (): Promise<T> => {
      this.waiting.delete(key);
      this.running.set(key, result);
      return read().finally(() => this.running.delete(key));
    };
    const result: Promise<T> = Promise.allSettled([this.running.get(key)]).then(() => this.limit(begin));
    this.waiting.set(key, result);
    return result;
  }
}
