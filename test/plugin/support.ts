import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { stringify } from 'yaml';
import { run, scratchDirectory, waitUntil } from '../lab/processes.ts';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const built = join(root, 'dist/kubectl-keda_kafka.cjs');

/** The folder that an install would put on the PATH. */
export const bin = scratchDirectory('bin');
for (const name of ['kubectl-keda_kafka', 'kubectl_complete-keda_kafka']) symlinkSync(join(root, `dist/${name}.cjs`), join(bin, name));

/** The same wherever the tests run: as in a CI job, with no kubeconfig, no pod around it and no colour settings. */
export const bareEnv = {
  CI: 'true',
  KUBECONFIG: '/dev/null',
  KUBERNETES_SERVICE_HOST: undefined,
  FORCE_COLOR: undefined,
  NO_COLOR: undefined,
  NODE_OPTIONS: undefined,
};

export const yamlOf = (...objects) => objects.map((object) => stringify(object, { version: '1.1' })).join('---\n');

/** Values are text, an object or a list of objects. */
export function folderWith(files = {}) {
  const folder = scratchDirectory('work');
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : yamlOf(...[content].flat()));
  }
  return folder;
}

export const withReport = (outcome) => ({ ...outcome, report: outcome.stdout.startsWith('{') ? JSON.parse(outcome.stdout) : undefined });

/** Runs the built plugin with nothing on the PATH. */
export async function offline(args, { env = {}, ...options } = {}) {
  return withReport(await run(process.execPath, [built, ...args], { ...options, env: { ...bareEnv, PATH: '', ...env } }));
}

/** The severity and rule of each error and warning. */
export const verdicts = ({ findings }) =>
  findings.filter(({ severity }) => severity !== 'info').map(({ severity, rule }) => `${severity} ${rule}`);

/** A program that is watched as it runs. `see` waits for text that comes after whatever it last saw. */
export function follow(t, command, args, { env = {}, cwd = undefined } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...bareEnv, ...env } });
  const closed = once(child, 'close');
  t.teardown(() => void child.kill());
  let raw = '';
  let seen = 0;
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (raw += text));
  const plain = () => stripVTControlCharacters(raw).replaceAll('\r', '');
  return {
    raw: () => raw,
    type: (text) => void child.stdin.write(text),
    exitCode: async () => (await closed)[0],
    async see(text) {
      const at = await waitUntil(JSON.stringify(text), () => plain().indexOf(text, seen) + 1, 60_000).catch((error) => {
        throw new Error(`${error.message}\n${plain()}`);
      });
      return plain().slice(seen, (seen = at - 1 + text.length));
    },
  };
}

/** The plugin in a real pseudo-terminal, which util-linux's `script` provides. */
export function inTerminal(t, args, { env = {}, cwd = undefined } = {}) {
  const line = ['exec', process.execPath, built, ...args].map((word, index) => (index ? `'${word}'` : word)).join(' ');
  return follow(t, 'script', ['--quiet', '--return', '--command', line, '/dev/null'], {
    cwd,
    env: { TERM: 'xterm', SHELL: '/bin/sh', ...env },
  });
}
