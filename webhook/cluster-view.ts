import type { Policy } from '../core/policy/policy.ts';
import type { ClusterClient } from '../facts/cluster/client.ts';
import { readKedaInstallation, type KedaInstallation } from '../facts/cluster/keda-installation.ts';
import { publishSettings } from '../facts/cluster/published-settings.ts';
import { WatchedNeighbours } from '../facts/cluster/watched-neighbours.ts';
import { WatchedObjects } from '../facts/cluster/watched-objects.ts';
import type { Logger } from '../service/log.ts';
import { repeat, type Repeating } from '../service/repeat.ts';
import type { Flags } from './flags.ts';
import type { WebhookMetrics } from './metrics.ts';
import { usesTriggerCredentials } from './policy.ts';

const kedaReadEveryMs = 30_000;
const publishEveryMs = 60_000;
const readTimeoutMs = 2500;

/** What a replica knows of its cluster: the neighbours, KEDA and the emergency switch. */
export class ClusterView {
  readonly neighbours: WatchedNeighbours;
  /** The policy, with KEDA's version and namespace filled in from the cluster where it leaves them out. */
  policy: Policy;
  /** Resolves once everything has been read, or has failed to be. */
  readonly settled: Promise<void>;
  switchedOff = false;
  private keda: KedaInstallation | undefined;
  private readonly readingKeda: Repeating;
  private publishing: Repeating | undefined;

  constructor(
    readonly client: ClusterClient,
    private written: Policy,
    flags: Flags,
    private readonly log: Logger,
  ) {
    this.policy = written;
    this.neighbours = new WatchedNeighbours(client, {
      reader: client.withTimeout(readTimeoutMs),
      secrets: () => usesTriggerCredentials(this.written),
      maxAgeMs: flags.factsMaxAge,
      onState: (kind, brokenBecause) => this.logWatch(kind, brokenBecause),
    });
    const firstRead = this.readKeda();
    this.readingKeda = repeat({ what: "read KEDA's installation", everyMs: kedaReadEveryMs, log }, () =>
      this.keda ? this.readKeda() : firstRead,
    );
    this.settled = Promise.all([firstRead, this.neighbours.settled(), flags.offSwitch && this.watchSwitch(flags.offSwitch)]).then(() => {
      const schedule = { what: 'publish the settings', everyMs: publishEveryMs, retryMs: 5000, log };
      if (flags.publishSettings) this.publishing = repeat(schedule, () => publishSettings(client, this.policy));
    });
  }

  get metricsApiDown(): boolean {
    return this.keda?.health.some(({ component, state }) => component === 'metrics-api' && state === 'unhealthy') ?? false;
  }

  usePolicy(written: Policy): void {
    this.written = written;
    this.completePolicy();
    this.readingKeda.wake();
  }

  describeIn(metrics: WebhookMetrics): void {
    metrics.gauge('switched_off', '1 while the emergency switch is on.', () => this.switchedOff);
    metrics.gauges('watch_broken', '1 while the objects of a kind cannot be watched.', ['kind'], () =>
      [...this.neighbours.watches].map(([kind, watch]) => [{ kind }, Number(watch.brokenBecause !== undefined)]),
    );
    metrics.gauges('keda_healthy', "KEDA's health. Absent for a component that is not installed or could not be read.", ['component'], () =>
      (this.keda?.health ?? []).flatMap(({ component, state }) =>
        state === 'healthy' || state === 'unhealthy' ? [[{ component }, Number(state === 'healthy')] as const] : [],
      ),
    );
  }

  private async readKeda(): Promise<void> {
    const before = this.keda;
    const read = await readKedaInstallation(this.client, this.written.kedaNamespace);
    // A read that failed is no reason to forget the version.
    const failed = read.health.some(({ component, state }) => component !== 'admission-webhook' && state === 'unknown');
    this.keda = failed && before ? { ...before, health: read.health } : read;
    for (const [index, { component, state, detail }] of read.health.entries()) {
      if (state !== before?.health[index]?.state) this.log[state === 'healthy' ? 'info' : 'warn']({ component, state }, detail);
    }
    if (this.keda.version !== before?.version || this.keda.namespace !== before?.namespace) this.completePolicy();
  }

  private completePolicy(): void {
    const { kedaVersion = this.keda?.version, kedaNamespace = this.keda?.namespace } = this.written;
    this.policy = { ...this.written, kedaVersion, kedaNamespace };
    this.publishing?.wake();
  }

  /** While the watch is broken, the switch stays as it was last seen. */
  private watchSwitch(name: string): Promise<void> {
    const onChange = (_before: unknown, after: unknown): void => {
      this.switchedOff = after !== undefined;
      this.log.warn(this.switchedOff ? `Switched off: nothing is checked while the ConfigMap ${name} exists` : 'Switched on again');
    };
    const onState = (brokenBecause: string | undefined): void => this.logWatch('ConfigMap', brokenBecause);
    return new WatchedObjects(this.client, { kind: 'ConfigMap', namespace: this.client.namespace, name }, { onChange, onState }).settled;
  }

  private logWatch(kind: string, brokenBecause: string | undefined): void {
    if (brokenBecause === undefined) this.log.debug({ kind }, 'Watching');
    else this.log.warn({ kind }, brokenBecause);
  }
}
