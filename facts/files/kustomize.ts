import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { asList, asText, dig } from '../../core/objects.ts';
import { UserError } from '../../core/user-error.ts';
import { parseDocuments } from './documents.ts';
import { readStream, readText } from './text.ts';

/** kubectl's complaints go to our stderr and not into a report, as they can quote a generated Secret. */
export async function renderKustomization(folder: string): Promise<string> {
  const { spawn } = await import('node:child_process');
  const kubectl = spawn('kubectl', ['kustomize', '--', folder], { stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(kubectl, 'close').catch(() => {
    throw new UserError('-k needs kubectl on the PATH.');
  });
  const [text] = await Promise.all([readStream(kubectl.stdout), closed]);
  if (kubectl.exitCode !== 0) throw new UserError(`kubectl kustomize ${folder} failed.`);
  return text;
}

function patchesNamedIn(folder: string): string[] {
  const file = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'].map((name) => join(folder, name)).find(existsSync);
  if (!file) return [];
  try {
    const kustomization = dig(parseDocuments(readText(file)), 0, 'value');
    return ['patches', 'patchesStrategicMerge']
      .flatMap((key) => asList(dig(kustomization, key)))
      .flatMap((patch) => asText(patch) ?? asText(dig(patch, 'path')) ?? [])
      .map((path) => resolve(folder, path));
  } catch {
    return [];
  }
}

/** Tells whether a kustomization names a file as a patch. Kustomize loads patches only from below the kustomization. */
export function patchFinder(): (file: string) => boolean {
  const byFolder = new Map<string, ReadonlySet<string>>();
  function namedAtOrAbove(folder: string, file: string): boolean {
    let patches = byFolder.get(folder);
    if (!patches) byFolder.set(folder, (patches = new Set(patchesNamedIn(folder))));
    return patches.has(file) || (dirname(folder) !== folder && namedAtOrAbove(dirname(folder), file));
  }
  return (file) => {
    const absolute = resolve(file);
    return namedAtOrAbove(dirname(absolute), absolute);
  };
}
