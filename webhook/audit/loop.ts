import { setTimeout as sleep } from 'node:timers/promises';
import type { Evaluation } from '../../core/evaluation.ts';
import { valueOf } from '../../core/fact.ts';
import { hasKafkaTrigger, type KubeObject } from '../../core/objects.ts';
import { messageOf } from '../../core/user-error.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import type { WatchedNeighbours } from '../../facts/cluster/watched-neighbours.ts';
import { evaluate, type World } from '../../facts/evaluate.ts';
import type { Logger } from '../../service/log.ts';
import { repeat } from '../../service/repeat.ts';
import { Records, type Write } from './records.ts';
import { Tally } from './tally.ts';

export interface AuditResult {
  readonly tally: Tally;
  readonly seconds: number;
}

export interface AuditOptions {
  readonly client: ClusterClient;
  readonly neighbours: WatchedNeighbours;
  /** Its Kafka facts must come from reads begun at or after this time of `performance.now()`. */
  readonly world: (notBefore: number) => World;
  readonly paused: () => boolean;
  readonly intervalMs: number;
  readonly writesPerSecond: number;
  readonly onAudit: (result: AuditResult) => void;
  readonly onWrite: (what: Write['what'], outcome: 'ok' | 'failed') => void;
  readonly log: Logger;
}

/** Judging this many takes a few milliseconds, which is as long as an admission request has to wait. */
const batchSize = 50;
const writeBatchSize = 20;

/** Rechecks every stored object at each interval, and brings Reports and Events up to date behind it. Ends when the signal aborts. */
export function runAudit(options: AuditOptions, signal: AbortSignal): void {
  const { client, neighbours, world, paused, intervalMs, writesPerSecond, log } = options;
  if (signal.aborted) return;
  const records = new Records(client);
  // Objects and not findings wait here: each is judged again at its turn, so the queue is small and nothing stale is written.
  let outdated: KubeObject[] = [];
  let deletions: Write[] = [];
  let auditBegan = 0;
  let failureLogged = false;
  const halted = (): boolean => signal.aborted || paused();

  function judge(objects: readonly KubeObject[]): Promise<Evaluation[]> {
    const inputs = objects
      .flatMap(({ kind, metadata }) => valueOf(neighbours.watches.get(kind)?.get(metadata.namespace, metadata.name ?? '')) ?? [])
      .map((object) => ({ object, origin: 'cluster' as const }));
    return evaluate(inputs, world(auditBegan));
  }

  function storedObjects(): KubeObject[] {
    return ['ScaledObject', 'ScaledJob'].flatMap((kind) => {
      const watch = neighbours.watches.get(kind);
      if (!watch || watch.brokenBecause !== undefined) throw new Error(watch?.brokenBecause);
      return [...watch.values()].filter((object) => hasKafkaTrigger(object) && !object.metadata.deletionTimestamp);
    });
  }

  async function audit(): Promise<void> {
    if (halted()) return;
    await records.followReports();
    auditBegan = performance.now();
    const objects = storedObjects();
    const tally = new Tally();
    const [withErrors, others]: [KubeObject[], KubeObject[]] = [[], []];
    for (let from = 0; from < objects.length; from += batchSize) {
      for (const evaluation of await judge(objects.slice(from, from + batchSize))) {
        tally.add(evaluation);
        const queue = evaluation.findings[0]?.severity === 'error' ? withErrors : others;
        if (records.writesFor(evaluation).length > 0) queue.push(evaluation.subject.object);
      }
      // A review takes several turns of the event loop, and should not meet a batch in each.
      await sleep(1);
      if (halted()) return;
    }
    outdated = [...withErrors, ...others];
    deletions = records.keepOnly(objects);
    failureLogged = false;
    const seconds = (performance.now() - auditBegan) / 1000;
    log.info({ objects: objects.length, outdated: outdated.length, seconds }, 'Audited');
    options.onAudit({ tally, seconds });
    writing.wake();
  }

  /** A write that fails is called for again by the next audit. */
  async function perform(write: Write): Promise<void> {
    const pace = sleep(1000 / writesPerSecond);
    try {
      await write.run();
      options.onWrite(write.what, 'ok');
    } catch (error) {
      options.onWrite(write.what, 'failed');
      if (!failureLogged) log.error({ error: messageOf(error) }, `Could not write the audit's ${write.what}`);
      failureLogged = true;
    }
    await pace;
  }

  async function writeOutdated(): Promise<void> {
    while (outdated.length + deletions.length > 0 && !halted()) {
      const evaluations = await judge(outdated.splice(0, writeBatchSize));
      for (const write of [...evaluations.flatMap((evaluation) => records.writesFor(evaluation)), ...deletions.splice(0, writeBatchSize)]) {
        if (!halted()) await perform(write);
      }
    }
  }

  const writing = repeat({ what: "write the audit's results", everyMs: intervalMs, log }, writeOutdated);
  const auditing = repeat({ what: 'audit', everyMs: intervalMs, retryMs: 5000, log }, audit);
  signal.addEventListener('abort', () => void Promise.all([auditing.stop(), writing.stop()]).then(() => records.stop()));
}
