import { accessSync, constants, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { UserError } from '../../core/user-error.ts';
import { run, runOrThrow, scratchDirectory } from './processes.ts';

export const cacheDirectory = process.env.KEDA_KAFKA_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'keda-kafka');

interface Source {
  /** Its folder in the cache. */
  readonly folder: string;
  /** Absent where conda-forge does not have the program. */
  readonly conda?: readonly string[];
}

// One folder for both, so that kubectl matches the server's version.
const kubernetes: Source = { folder: 'kubernetes', conda: ['kubernetes-server=1.34', 'kubernetes-client=1.34'] };

const sources = {
  etcd: { folder: 'etcd', conda: ['etcd'] },
  'kube-apiserver': kubernetes,
  kubectl: kubernetes,
  helm: { folder: 'helm', conda: ['kubernetes-helm'] },
  opa: { folder: 'opa', conda: ['opa'] },
  conftest: { folder: 'conftest', conda: ['conftest'] },
  java: { folder: 'java', conda: ['openjdk=17'] },
  mvn: { folder: 'maven', conda: ['maven', 'openjdk=17'] },
  promtool: { folder: 'promtool' },
} satisfies Record<string, Source>;

export type ProgramName = keyof typeof sources;

function onPath(name: string): string | undefined {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((directory) => join(directory, name));
  return candidates.find((file) => {
    try {
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

async function installFromConda(name: string, packages: readonly string[], prefix: string): Promise<void> {
  const micromamba = onPath('micromamba');
  if (!micromamba) {
    throw new UserError(
      `The lab needs ${name}. Put it on PATH (conda-forge has it as ${packages.join(' and ')}), or install micromamba ` +
        '(https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and the lab will fetch it.',
    );
  }
  const args = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge', ...packages];
  await runOrThrow(micromamba, args, { showProgress: true });
}

/** conda-forge's prometheus leaves promtool out. Debian's package is unpacked, not installed, so this needs no root. */
async function installPromtool(prefix: string): Promise<void> {
  const apt = onPath('apt-get');
  if (!apt) throw new UserError('The tests need promtool. Put it on PATH: it comes with Prometheus (https://prometheus.io/download/).');
  const cwd = scratchDirectory('apt');
  mkdirSync(join(cwd, 'partial'));
  const ownState = ['-o', `Dir::State::Lists=${cwd}`, '-o', `Dir::Cache=${cwd}`];
  // An unrelated repository that fails must not stop us; the download fails if ours did.
  await run(apt, [...ownState, 'update'], { showProgress: true });
  // Newer releases split it from the prometheus package.
  const split = await run(apt, [...ownState, 'download', 'promtool'], { cwd });
  if (split.code !== 0) await runOrThrow(apt, [...ownState, 'download', 'prometheus'], { cwd, showProgress: true });
  for (const file of readdirSync(cwd).filter((entry) => entry.endsWith('.deb'))) await runOrThrow('dpkg-deb', ['-x', file, '.'], { cwd });
  await runOrThrow('install', ['-D', 'usr/bin/promtool', join(prefix, 'bin', 'promtool')], { cwd });
}

async function locate(name: string, source: Source, found: string | undefined): Promise<string> {
  const prefix = join(cacheDirectory, source.folder);
  const installed = join(prefix, 'bin', name);
  const completed = join(prefix, '.complete');
  if (existsSync(completed)) return installed;
  if (found) return found;

  process.stderr.write(`Installing ${name} into ${prefix}\n`);
  rmSync(prefix, { recursive: true, force: true });
  mkdirSync(cacheDirectory, { recursive: true });
  await (source.conda ? installFromConda(name, source.conda, prefix) : installPromtool(prefix));
  writeFileSync(completed, '');
  return installed;
}

/** The path of a program: the one installed earlier, else the one on PATH, else it is installed into the cache now. */
export function program(name: ProgramName): Promise<string> {
  return locate(name, sources[name], onPath(name));
}

/** Like `program`, for one major release of Node. */
export function nodeRelease(major: string): Promise<string> {
  const running = process.version.startsWith(`v${major}.`) ? process.execPath : undefined;
  return locate('node', { folder: `node-${major}`, conda: [`nodejs=${major}`] }, running);
}
