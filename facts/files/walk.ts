import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';

export interface Found {
  readonly file: string;
  /** The user gave this very path, not a folder above it. */
  readonly named: boolean;
  /** Why it could not be looked at. */
  readonly error?: unknown;
}

const manifestName = /\.(?:ya?ml|json)$/i;
const skippedFolders = new Set(['.git', 'node_modules']);

/** As in .gitignore, a pattern matches at any depth, and a folder takes everything below it along. */
async function excluder(patterns: readonly string[]): Promise<(path: string) => boolean> {
  if (patterns.length === 0) return () => false;
  const { default: picomatch } = await import('picomatch');
  const portable = (path: string): string => resolve(path).replaceAll(sep, '/');
  const anywhere = patterns.map((pattern) => `**/${pattern.replace(/^\.\/|\/+$/g, '')}{,/**}`);
  const matches = picomatch(anywhere, { dot: true });
  const exact = patterns.map((pattern) => `${portable(pattern)}/`);
  // Only the path below the working folder counts, so that the names of the folders above it exclude nothing.
  const below = (path: string): string =>
    relative('.', path)
      .replaceAll(sep, '/')
      .replace(/^(?:\.\.\/)+/, '');
  return (path) => matches(below(path)) || exact.some((prefix) => `${portable(path)}/`.startsWith(prefix));
}

/** The files that `-f` names, in a stable order, each once however many links lead to it. */
export async function findFiles(paths: readonly string[], exclude: readonly string[]): Promise<Found[]> {
  const isExcluded = await excluder(exclude);
  const seen = new Set<string>();
  const found: Found[] = [];
  const isNew = (real: string): boolean => seen.size < seen.add(real).size;

  function visitFolder(folder: string, real: string): void {
    const prefix = join(folder, '_').slice(0, -1);
    for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const file = prefix + entry.name;
      if (!entry.isFile()) {
        if (!skippedFolders.has(entry.name)) visit(file, false);
      } else if (manifestName.test(entry.name) && !isExcluded(file) && isNew(real + sep + entry.name)) found.push({ file, named: false });
    }
  }

  function visit(file: string, named: boolean): void {
    if (isExcluded(file)) return;
    try {
      const stats = statSync(file);
      if (stats.isDirectory()) {
        const real = realpathSync.native(file);
        if (isNew(real)) visitFolder(file, real);
      } else if (!stats.isFile()) {
        if (named) found.push({ file, named });
      } else if ((named || manifestName.test(file)) && isNew(realpathSync.native(file))) found.push({ file, named });
    } catch (error) {
      const leadsNowhere = ['ENOENT', 'ELOOP'].includes((error as NodeJS.ErrnoException).code ?? '');
      if (named || !leadsNowhere) found.push({ file, named, error });
    }
  }

  for (const path of paths) visit(path, true);
  return found;
}
