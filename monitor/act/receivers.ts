import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../service/log.ts';
import type { Alert } from './alerts.ts';

export interface ReceiverKind {
  readonly name: string;
  readonly endpoint: (url: URL) => URL;
  readonly body: (alerts: readonly Alert[]) => unknown;
  /** It forgets an alert that is not repeated. */
  readonly needsReminding: boolean;
}

export const hook: ReceiverKind = {
  name: 'hook',
  endpoint: (url) => new URL(url),
  body: (alerts) => ({ version: 1, alerts: alerts.map((alert) => ({ status: alert.endsAt ? 'resolved' : 'firing', ...alert })) }),
  needsReminding: false,
};

/** Longer than a restart and a new window, so that neither resolves an alert. */
const standsForMs = 30 * 60_000;

export const alertmanager: ReceiverKind = {
  name: 'alertmanager',
  endpoint: (url) => Object.assign(new URL(url), { pathname: url.pathname.replace(/(\/api\/v2\/alerts)?\/?$/, '/api/v2/alerts') }),
  body: (alerts) =>
    alerts.map(({ name, cluster, group, topic, object, message, startsAt, endsAt }) => ({
      labels: {
        alertname: name,
        severity: 'warning',
        kafka_cluster: cluster,
        consumergroup: group,
        topic,
        namespace: object?.namespace,
        scaler: object?.name,
      },
      annotations: { summary: `Consumer group ${group} on ${topic}`, description: message },
      startsAt,
      endsAt: endsAt ?? new Date(Date.now() + standsForMs).toISOString(),
    })),
  needsReminding: true,
};

const maxQueued = 20_000;
const batchSize = 100;
const longestPauseMs = 30_000;
/** Sending the same again cannot help, and would block all that follows. */
const finalRefusals = new Set([400, 413, 422]);

/** Delivers alerts to one address, in order, and retries until they arrive. Its URL may hold a secret, so only the host is logged. */
export class Receiver {
  readonly counts = { delivered: 0, retried: 0, dropped: 0 };
  private queue: Alert[] = [];
  private readonly undelivered = new Set<string>();
  private draining: Promise<void> | undefined;
  private readonly url: URL;
  private readonly basic: string | undefined;

  constructor(
    readonly kind: ReceiverKind,
    url: URL,
    private readonly token: () => string | undefined,
    private readonly log: Logger,
  ) {
    this.url = Object.assign(kind.endpoint(url), { username: '', password: '' });
    this.basic = url.username ? Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64') : undefined;
  }

  send(alert: Alert): void {
    if (this.queue.length >= maxQueued) {
      this.counts.dropped++;
      return;
    }
    this.queue.push(alert);
    this.undelivered.add(alert.id);
    this.draining ??= this.drain();
  }

  remind(open: readonly Alert[]): void {
    if (this.kind.needsReminding && this.queue.length === 0) for (const alert of open) this.send(alert);
  }

  /** It will never hear of the alert unless this process, or the next, tells it. */
  awaits({ id }: Alert): boolean {
    return !this.kind.needsReminding && this.undelivered.has(id);
  }

  async flushed(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    // An interval's alerts go together.
    await sleep(0);
    for (let pauseMs = 250; this.queue.length > 0;) {
      const batch = this.queue.slice(0, batchSize);
      const status = await this.post(batch);
      const delivered = typeof status === 'number' && status >= 200 && status < 300;
      const outcome = delivered ? 'delivered' : typeof status === 'number' && finalRefusals.has(status) ? 'dropped' : 'retried';
      this.counts[outcome] += batch.length;
      if (!delivered) this.log.error({ receiver: this.url.host, status, outcome }, 'Could not deliver alerts');
      if (outcome === 'retried') await sleep((pauseMs = Math.min(pauseMs * 2, longestPauseMs)));
      else [this.queue, pauseMs] = [this.queue.slice(batch.length), 250];
      if (outcome !== 'retried') for (const { id } of batch) this.undelivered.delete(id);
    }
    this.draining = undefined;
  }

  private async post(alerts: readonly Alert[]): Promise<number | 'unreachable'> {
    const token = this.token();
    const authorization = this.basic ? `Basic ${this.basic}` : token && `Bearer ${token}`;
    const headers = { 'content-type': 'application/json', ...(authorization && { authorization }) };
    try {
      const body = JSON.stringify(this.kind.body(alerts));
      const response = await fetch(this.url, { method: 'POST', headers, body, redirect: 'manual', signal: AbortSignal.timeout(10_000) });
      await response.body?.cancel();
      return response.status;
    } catch {
      return 'unreachable';
    }
  }
}
