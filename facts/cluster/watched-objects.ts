import { setTimeout as sleep } from 'node:timers/promises';
import { absent, known, unknown, type Fact } from '../../core/fact.ts';
import type { KubeObject } from '../../core/objects.ts';
import { messageOf } from '../../core/user-error.ts';
import type { ClusterClient, Selection } from './client.ts';
import { hasStatus } from './transport.ts';

export interface WatchOptions {
  /** What to keep of each object; all of it by default. */
  readonly keep?: (object: KubeObject) => KubeObject;
  /** Called for each object that came, changed or went, also when a new list reveals it. */
  readonly onChange?: (before: KubeObject | undefined, after: KubeObject | undefined) => void;
  /** Called with the reason when the watch breaks, and without one when the objects are current again. */
  readonly onState?: (brokenBecause: string | undefined) => void;
}

const keyOf = (namespace: string | undefined, name: string | undefined): string => `${namespace ?? ''}/${name ?? ''}`;

const firstPauseMs = 200;
const longestPauseMs = 5000;

/** A copy of some objects, kept current until `stop`, through any error. A kind that is not served has no objects. */
export class WatchedObjects {
  /** Why the copy cannot be trusted now. */
  brokenBecause: string | undefined;
  /** Resolves once the first list has been read, or has failed. */
  readonly settled: Promise<void>;
  private settle!: () => void;
  private readonly objects = new Map<string, KubeObject>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: ClusterClient,
    readonly selection: Selection,
    private readonly options: WatchOptions = {},
  ) {
    this.brokenBecause = `The cluster's ${selection.kind}s have not been read yet.`;
    this.settled = new Promise((resolve) => (this.settle = resolve));
    void this.follow();
  }

  get(namespace: string | undefined, name: string): Fact<KubeObject> {
    if (this.brokenBecause !== undefined) return unknown(this.brokenBecause);
    const object = this.objects.get(keyOf(namespace, name));
    return object ? known(object) : absent;
  }

  /** The objects last seen, even while the watch is broken. */
  values(): IterableIterator<KubeObject> {
    return this.objects.values();
  }

  stop(): void {
    this.stopping.abort();
  }

  private async follow(): Promise<void> {
    const { signal } = this.stopping;
    const stopped = (): boolean => signal.aborted;
    for (let pauseMs = firstPauseMs; !stopped(); pauseMs = Math.min(pauseMs * 2, longestPauseMs)) {
      const began = Date.now();
      try {
        await this.listAndWatch(signal);
      } catch (error) {
        if (stopped()) break;
        const notServed = hasStatus(error, 404);
        if (notServed) this.dropAllBut(new Set());
        this.setState(notServed ? undefined : `The cluster's ${this.selection.kind}s could not be read. ${messageOf(error)}`);
      }
      if (Date.now() - began > 2 * longestPauseMs) pauseMs = firstPauseMs;
      await sleep(pauseMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => undefined);
    }
    this.settle();
  }

  private async listAndWatch(signal: AbortSignal): Promise<void> {
    const listed = new Set<string>();
    let resourceVersion = '';
    for await (const page of this.client.pages(this.selection, signal)) {
      for (const object of page.items) listed.add(this.put(object));
      resourceVersion = page.resourceVersion;
    }
    this.dropAllBut(listed);
    listed.clear();
    this.setState(undefined);

    for (;;) {
      const began = Date.now();
      await this.client.watch(
        this.selection,
        resourceVersion,
        ({ type, object }) => {
          resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
          if (type === 'DELETED') this.drop(keyOf(object.metadata.namespace, object.metadata.name));
          else if (type !== 'BOOKMARK') this.put(object);
        },
        signal,
      );
      // A server that ends every watch at once must not be asked in a tight loop.
      if (Date.now() - began < 1000) await sleep(1000, undefined, { signal });
    }
  }

  private put(object: KubeObject): string {
    const key = keyOf(object.metadata.namespace, object.metadata.name);
    const before = this.objects.get(key);
    if (before && before.metadata.resourceVersion === object.metadata.resourceVersion) return key;
    const after = this.options.keep?.(object) ?? object;
    this.objects.set(key, after);
    this.options.onChange?.(before, after);
    return key;
  }

  private drop(key: string): void {
    const before = this.objects.get(key);
    if (this.objects.delete(key)) this.options.onChange?.(before, undefined);
  }

  private dropAllBut(keys: ReadonlySet<string>): void {
    for (const key of this.objects.keys()) if (!keys.has(key)) this.drop(key);
  }

  private setState(brokenBecause: string | undefined): void {
    const changed = brokenBecause !== this.brokenBecause;
    this.brokenBecause = brokenBecause;
    if (changed) this.options.onState?.(brokenBecause);
    this.settle();
  }
}
