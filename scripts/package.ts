// Builds the plugin into one executable that needs no Node.js, for the platform this runs on, and a krew manifest for it.
// Usage: npm run package -- [--out FOLDER] [--url WHERE-THE-ARCHIVES-WILL-BE]
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { parse, stringify } from 'yaml';
import manifest from '../package.json' with { type: 'json' };
import { bundlePlugin, licenceNotices, noticesFile } from './bundling.ts';

const { values } = parseArgs({
  options: { out: { type: 'string', default: 'release' }, url: { type: 'string', default: 'https://downloads.invalid' } },
});
const version = `v${manifest.version}`;
const programOn = (os: string): string => `kubectl-keda_kafka${os === 'windows' ? '.exe' : ''}`;
const run = (command: string, ...args: string[]): void => void execFileSync(command, args, { stdio: ['ignore', 'inherit', 'inherit'] });

/** The executable is a copy of this Node.js, so that licence must go with it. */
function nodeLicence(): string {
  const places = ['LICENSE', '../LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/node/LICENSE'];
  const found = places.map((place) => join(dirname(process.execPath), place)).find((file) => existsSync(file));
  if (!found) throw new Error(`There is no LICENSE beside ${process.execPath}. Run this with a build of Node.js from nodejs.org.`);
  return found;
}

/** Some libraries try to load an optional package, at which the executable's own `require` would print a warning. */
const onlyBuiltIns = `'use strict';
require = ((load) => (id) => { if (load('node:module').isBuiltin(id)) return load(id); throw new Error('Not bundled: ' + id); })(require);`;

async function buildExecutable(program: string, scratch: string): Promise<string> {
  const [main, config, blob] = [join(scratch, 'main.cjs'), join(scratch, 'sea.json'), join(scratch, 'sea.blob')];
  const { code, metafile } = await bundlePlugin();
  writeFileSync(main, onlyBuiltIns + code);
  writeFileSync(config, JSON.stringify({ main, output: blob, disableExperimentalSEAWarning: true, useCodeCache: true }));
  run(process.execPath, '--experimental-sea-config', config);
  copyFileSync(process.execPath, program);
  chmodSync(program, 0o755);
  const { inject } = createRequire(import.meta.url)('postject') as { inject: (...args: [string, string, Buffer, object]) => Promise<void> };
  if (process.platform === 'darwin') run('codesign', '--remove-signature', program);
  await inject(program, 'NODE_SEA_BLOB', readFileSync(blob), {
    sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2',
    machoSegmentName: 'NODE_SEA',
  });
  if (process.platform === 'darwin') run('codesign', '--sign', '-', program);
  return licenceNotices([metafile]);
}

async function buildArchive(out: string): Promise<string> {
  const os = process.platform === 'win32' ? 'windows' : process.platform;
  const archive = join(out, `keda-kafka-${version}-${os}-${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`);
  const scratch = mkdtempSync(join(out, '.build-'));
  try {
    copyFileSync('LICENSE', join(scratch, 'LICENSE'));
    copyFileSync(nodeLicence(), join(scratch, 'LICENSE-NODE'));
    writeFileSync(join(scratch, noticesFile), await buildExecutable(join(scratch, programOn(os)), scratch));
    run('tar', '-czf', archive, '-C', scratch, programOn(os), 'LICENSE', 'LICENSE-NODE', noticesFile);
  } finally {
    rmSync(scratch, { recursive: true });
  }
  return archive;
}

/** Lists every archive of this version in the folder, so that those built on other machines can be gathered there first. */
function writeKrewManifest(out: string): string {
  const plugin = parse(readFileSync('manifests/krew/keda-kafka.yaml', 'utf8')) as { spec: object };
  const platforms = readdirSync(out).flatMap((file) => {
    const [, built, os, arch] = /^keda-kafka-(.+)-(\w+)-(\w+)\.tar\.gz$/.exec(file) ?? [];
    if (built !== version || !os) return [];
    const sha256 = createHash('sha256')
      .update(readFileSync(join(out, file)))
      .digest('hex');
    return { selector: { matchLabels: { os, arch } }, uri: `${values.url.replace(/\/$/, '')}/${file}`, sha256, bin: programOn(os) };
  });
  const file = join(out, 'keda-kafka.yaml');
  writeFileSync(file, stringify({ ...plugin, spec: { version, ...plugin.spec, platforms } }));
  return file;
}

const out = resolve(values.out);
mkdirSync(out, { recursive: true });
const archive = await buildArchive(out);
console.log(`To install it: kubectl krew install --manifest=${writeKrewManifest(out)} --archive=${archive}`);
