import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type BuildOptions, type Metafile } from 'esbuild';
import { spelledOut } from '../report/terminal.ts';

export const bundleOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // node-fetch's URL parser, with its large tables, does what Node's own does.
  alias: { 'whatwg-url': 'node:url' },
  metafile: true,
  logLevel: 'warning',
} satisfies BuildOptions;

/** One CommonJS script in ASCII, which V8 can cache. A module in it runs only when something imports it. */
export async function bundlePlugin(): Promise<{ code: string; metafile: Metafile }> {
  const { outputFiles, metafile } = await build({
    ...bundleOptions,
    entryPoints: ['plugin/main.ts'],
    format: 'cjs',
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    write: false,
  });
  // esbuild leaves regular expressions as they are written.
  return { code: `'use strict';${outputFiles[0]?.text.replace(/[\x80-\uffff]/g, spelledOut) ?? ''}`, metafile };
}

export const noticesFile = 'THIRD-PARTY-NOTICES.txt';

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Record<string, string>;
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name),
  );
  const texts = files.map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  return [`${name ?? ''} ${version ?? ''} (${license ?? 'see below'})`, ...texts].join('\n\n');
}

/** The licences of the libraries whose code is in these bundles. */
export function licenceNotices(bundles: readonly Metafile[]): string {
  const inputs = bundles.flatMap(({ outputs }) => Object.values(outputs).flatMap((output) => Object.keys(output.inputs)));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = new Set([...folders].filter((folder) => existsSync(join(folder, 'package.json'))).map(noticeOf));
  return ['keda-kafka is bundled with these libraries.', ...[...notices].sort()].join(`\n\n${'-'.repeat(80)}\n\n`) + '\n';
}
