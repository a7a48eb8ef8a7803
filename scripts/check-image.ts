// Follows the Dockerfile's steps in scratch folders, with no container engine, and has the result deny a bad object on the image's Node.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { newAuthority } from '../test/lab/authority.ts';
import { scaledObject } from '../test/lab/objects.ts';
import { freePort, runOrThrow, scratchDirectory, startServer } from '../test/lab/processes.ts';
import { nodeRelease } from '../test/lab/programs.ts';
import { postReview, reviewOf } from '../test/lab/reviews.ts';

interface Stage {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  workdir: string;
  user?: string;
  entrypoint?: string[];
}

const isIgnored = picomatch(readFileSync('.dockerignore', 'utf8').trim().split('\n'), { dot: true });

function copy(stage: Stage, words: string[], stages: ReadonlyMap<string, Stage>): void {
  const from = words[0]?.startsWith('--from=') ? stages.get(words.shift()?.slice('--from='.length) ?? '') : undefined;
  const target = join(stage.root, posix.resolve(stage.workdir, words.pop() ?? ''));
  for (const source of words.map((word) => (from ? join(from.root, word) : resolve(word)))) {
    const filter = (path: string): boolean => from !== undefined || path === source || !isIgnored(relative('.', path));
    cpSync(source, statSync(source).isDirectory() ? target : join(target, basename(source)), { recursive: true, filter });
  }
}

async function build(): Promise<Stage> {
  const stages = new Map<string, Stage>();
  let stage: Stage | undefined;
  for (const line of readFileSync('Dockerfile', 'utf8').match(/^[A-Z].*/gm) ?? []) {
    console.error(line);
    const [instruction, ...words] = line.split(' ');
    const rest = words.join(' ');
    if (instruction === 'FROM') {
      const node = await nodeRelease(/^node:(\d+)/.exec(rest)?.[1] ?? assert.fail('Only Node images can be followed.'));
      stage = { root: scratchDirectory('image'), workdir: '/', env: { PATH: `${dirname(node)}:${process.env.PATH ?? ''}` } };
      stages.set(words[2] ?? '', stage);
      continue;
    }
    assert(stage);
    if (instruction === 'WORKDIR') mkdirSync(join(stage.root, (stage.workdir = rest)), { recursive: true });
    else if (instruction === 'COPY') copy(stage, words, stages);
    else if (instruction === 'RUN') await runOrThrow('sh', ['-c', rest], { cwd: join(stage.root, stage.workdir), env: stage.env });
    else if (instruction === 'ENV') Object.assign(stage.env, Object.fromEntries(words.map((word) => word.split('='))));
    else if (instruction === 'USER') stage.user = rest;
    else if (instruction === 'ENTRYPOINT') stage.entrypoint = JSON.parse(rest) as string[];
    else assert.equal(instruction, 'EXPOSE', 'This script does not know the instruction.');
  }
  return stage ?? assert.fail('The Dockerfile has no stage.');
}

const image = await build();
assert.match(image.user ?? '', /^[1-9]\d*(:|$)/, 'runAsNonRoot needs a numeric user other than 0.');
const [command = '', ...args] = (image.entrypoint ?? []).map((word) => (word.startsWith('/') ? join(image.root, word) : word));
const authority = await newAuthority();
const [{ certFile, keyFile }, port] = await Promise.all([authority.server(), freePort()]);
const flags = [`--listen=127.0.0.1:${port}`, `--tls-cert=${certFile}`, `--tls-key=${keyFile}`];
const env = { ...image.env, KUBERNETES_SERVICE_HOST: undefined };
const server = startServer('image', command, [...args, ...flags], { cwd: join(image.root, image.workdir), env });

const review = reviewOf(scaledObject('orders', { spec: { minReplicaCount: 0, cooldownPeriod: 5 } }));
const { body } = await server.waitUntil('an answer', () => postReview(port, review, { ca: authority.cert }));
assert.match(body, /"allowed":false.*\[scale-to-zero-cooldown\]/);
assert.equal(await server.stop('SIGTERM'), 0);
assert.doesNotMatch(server.log(), /^[^{\n]/m, 'It should print JSON lines and no warning.');
console.log(`The image's contents work on Node ${(await runOrThrow(command, ['--version'], { env })).trim()}.`);
