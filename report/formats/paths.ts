import { isAbsolute, relative, resolve, sep } from 'node:path';

/** Code hosts match a path from the repository's root, where CI runs. One outside the working folder is absolute. */
export function repositoryPath(file: string): string {
  const below = relative('.', file);
  return (below.startsWith(`..${sep}`) || isAbsolute(below) ? resolve(file) : below).replaceAll(sep, '/');
}
