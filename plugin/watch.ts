import { statSync, watch as watchPath } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dig, type KubeObject } from '../core/objects.ts';
import { UserError } from '../core/user-error.ts';
import type { Report } from '../report/model.ts';
import { fromFiles, type ScopeFlags } from './flags.ts';
import { scalerKinds } from './names.ts';
import { printReport, type ReportFlags } from './reporting.ts';
import type { Scope } from './scope.ts';
import { print, say } from './terminal.ts';

type WatchFlags = ScopeFlags & ReportFlags & { readonly interval?: number };
type Stop = () => void;

/** An editor's save, or an apply of several objects, is a burst of changes. */
const settleMs = 150;

/** What is missed here, such as a kustomization's base elsewhere, is seen at the next interval. */
function followFiles({ filename = [], kustomize }: ScopeFlags, changed: () => void): Stop[] {
  return [...filename, kustomize ?? []].flat().flatMap((path) => {
    try {
      const recursive = statSync(path).isDirectory();
      // Editors replace a file, which would end a watch on the file itself.
      const onEvent = (_event: string, name: string | null): unknown => /\.(ya?ml|json)$/i.test(name ?? '') && changed();
      const watcher = watchPath(recursive ? path : dirname(path), { recursive }, onEvent).on('error', () => undefined);
      return () => watcher.close();
    } catch {
      return [];
    }
  });
}

async function followCluster({ cluster }: Scope, labelSelector: string | undefined, changed: () => void): Promise<Stop[]> {
  if (!cluster) return [];
  const { WatchedObjects } = await import('../facts/cluster/watched-objects.ts');
  // KEDA writes a status at every poll, and that can wait for the interval.
  const written = (object: KubeObject | undefined): string =>
    JSON.stringify([dig(object, 'metadata', 'generation'), object?.metadata.annotations]);
  const onChange = (before?: KubeObject, after?: KubeObject): unknown => written(before) !== written(after) && changed();
  return scalerKinds.map((kind) => {
    const watched = new WatchedObjects(cluster.client, { kind, namespace: cluster.namespace, labelSelector }, { onChange });
    return () => watched.stop();
  });
}

/** Lag moves all the time, and is no reason to report again. */
function findingsOf({ objects, problems }: Report): string {
  return JSON.stringify([
    problems,
    objects.map(({ kind, namespace, name, findings, exempted }) => [kind, namespace, name, findings, exempted]),
  ]);
}

/** Reports, and reports again whenever the findings differ, until it is interrupted or nobody reads. */
export async function watch(first: Scope, flags: WatchFlags, reportOf: (scope: Scope) => Promise<Report>): Promise<void> {
  let change = new AbortController();
  const changed = (): void => change.abort();
  const stops = fromFiles(flags) ? followFiles(flags, changed) : await followCluster(first, flags.selector, changed);
  let shown: string | undefined;
  const show = async (report: Report): Promise<boolean> => {
    if (shown === (shown = findingsOf(report))) return true;
    if (flags.output === 'text') await print(`${process.stdout.isTTY ? '\x1b[H\x1b[2J' : ''}--- ${new Date().toLocaleTimeString()}\n`);
    return printReport(report, flags);
  };

  try {
    for (let read = await show(await reportOf(first)); read;) {
      await sleep((flags.interval ?? 15) * 1000, undefined, { signal: change.signal }).catch(() => sleep(settleMs));
      change = new AbortController();
      try {
        read = await show(await reportOf(await first.reload()));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        if (shown !== (shown = error.message)) say(`error: ${error.message} Trying again.`);
      }
    }
  } finally {
    for (const stop of stops) stop();
  }
}
