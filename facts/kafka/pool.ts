import { createHash } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type { AccessStage } from '../../core/fact.ts';
import { type KafkaFacts, type KafkaQuery, type KafkaTarget, unknownFacts } from '../../core/kafka.ts';
import { FactCache, queryKey } from './cache.ts';
import { KafkaClient } from './client.ts';
import type { ConnectionOptions } from './connection.ts';
import { closed } from './failure.ts';
import { retryAfterMs } from './link.ts';
import { TargetReader } from './reader.ts';

export interface ReadReport {
  /** The target's name. */
  readonly target: string;
  /** `ok`, or the stage of the round's first failure. */
  readonly outcome: 'ok' | AccessStage;
  readonly durationMs: number;
  readonly queries: number;
}

export interface KafkaPoolOptions extends Omit<ConnectionOptions, 'dial'> {
  /** How long facts are served, counted from the start of their read. */
  readonly maxAgeMs: number;
  /** Supplies a connected stream, under TLS, for bootstrap and advertised brokers. Undefined means dial as usual. */
  readonly dial?: (target: KafkaTarget, host: string, port: number) => Duplex | undefined | Promise<Duplex | undefined>;
  readonly onRead?: (report: ReadReport) => void;
  /** How many targets may hold connections; others wait their turn. Default: 128. */
  readonly maxTargets?: number;
  /** Roughly. Default: 32 MiB. */
  readonly maxCacheBytes?: number;
}

/** Times are those of `performance.now()`. */
export interface ReadOptions {
  /** Only a read that began at or after this time will do. */
  readonly notBefore?: number;
  /** At this time the caller gets what has arrived, and the rest as unknown. */
  readonly deadline?: number;
}

/** Kafka facts for any number of targets: cached, coalesced and bounded. Targets must not be changed once used. */
export class KafkaPool {
  private readonly ids = new WeakMap<KafkaTarget, string>();
  private readonly cache: FactCache;
  /** The least recently used first. */
  private readonly started = new Map<string, TargetReader>();
  private readonly waiting = new Map<string, TargetReader>();
  private isClosed = false;

  constructor(private readonly options: KafkaPoolOptions) {
    this.cache = new FactCache(options.maxCacheBytes ?? 32 * 2 ** 20);
  }

  get size(): { readonly targets: number; readonly answers: number } {
    return { targets: this.started.size + this.waiting.size, answers: this.cache.size };
  }

  /** Never throws or rejects. Warm facts are returned synchronously, as the same object each time. */
  read(target: KafkaTarget, query: KafkaQuery, options?: ReadOptions): KafkaFacts | Promise<KafkaFacts> {
    if (this.isClosed) return unknownFacts(query, closed.fact);
    const id = this.ids.get(target) ?? this.identify(target);
    const key = queryKey(id, query);
    const now = performance.now();
    const notBefore = options?.notBefore ?? 0;
    const cached = this.cache.get(key, notBefore, now);
    if (cached) return cached;
    const reading = this.reader(id, target).read(
      key,
      query,
      Math.max(notBefore, now - this.options.maxAgeMs),
      options?.deadline ?? Infinity,
    );
    this.startWaiting();
    return reading;
  }

  /** Pending reads end as unknown. */
  close(): void {
    this.isClosed = true;
    for (const readers of [this.started, this.waiting]) {
      for (const reader of readers.values()) reader.close();
      readers.clear();
    }
  }

  private identify(target: KafkaTarget): string {
    const content = JSON.stringify([target.name, target.brokers, target.credentials.tls, target.credentials.sasl]);
    const id = createHash('sha256').update(content).digest().toString('base64', 0, 18);
    this.ids.set(target, id);
    return id;
  }

  private reader(id: string, target: KafkaTarget): TargetReader {
    const started = this.started.get(id);
    if (started) {
      this.started.delete(id);
      this.started.set(id, started);
      return started;
    }
    const reader = this.waiting.get(id) ?? this.newReader(id, target);
    this.waiting.set(id, reader);
    return reader;
  }

  private newReader(id: string, target: KafkaTarget): TargetReader {
    const { dial, maxAgeMs, onRead } = this.options;
    const client = new KafkaClient(target, { ...this.options, dial: dial && ((host, port) => dial(target, host, port)) });
    return new TargetReader(client, {
      answered: (key, facts, startedAt, complete) => {
        const expiresAt = Math.min(startedAt + maxAgeMs, complete ? Infinity : performance.now() + retryAfterMs);
        this.cache.set(key, { facts, startedAt, expiresAt });
      },
      roundEnded: (startedAt, queries, failure) => {
        const now = performance.now();
        this.cache.dropExpired(now);
        this.startWaiting();
        onRead?.({ target: target.name, outcome: failure?.access?.stage ?? 'ok', durationMs: now - startedAt, queries });
      },
      abandoned: () => {
        if (!this.waiting.delete(id)) this.startWaiting();
      },
    });
  }

  private startWaiting(): void {
    for (const [id, reader] of this.waiting) {
      if (this.started.size >= (this.options.maxTargets ?? 128) && !this.closeOneIdle()) return;
      this.waiting.delete(id);
      this.started.set(id, reader);
      reader.start();
    }
  }

  private closeOneIdle(): boolean {
    for (const [id, reader] of this.started) {
      if (!reader.idle) continue;
      reader.close();
      return this.started.delete(id);
    }
    return false;
  }
}
