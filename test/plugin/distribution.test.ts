import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, symlinkSync, unlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { scaledObject, slo } from '../core/support.ts';
import { startStandIn } from '../lab/kafka-stand-ins.ts';
import { run, runOrThrow, scratchDirectory } from '../lab/processes.ts';
import { program } from '../lab/programs.ts';
import { bareEnv, folderWith, root } from './support.ts';

t.setTimeout(900_000);

// Packing builds afresh, which must not take dist away from the other tests.
const source = scratchDirectory('source');
cpSync(root, source, {
  recursive: true,
  filter: (path) => !/^(node_modules|dist|release|\.git|\.tap)$|\.compiled\.js$/.test(basename(path)),
});
const inSource = (command, ...args) => runOrThrow(command, args, { cwd: source, env: bareEnv });

const kubectl = await program('kubectl');
const cwd = folderWith({
  'so.yaml': scaledObject({ annotations: slo, metadata: { lagThreshold: '2000' } }),
  'other.json': '{"name":"no manifest"}',
});

async function works(t, PATH) {
  const plugin = (...args) => run(kubectl, ['keda-kafka', ...args], { cwd, env: { ...bareEnv, PATH } });
  t.match(await plugin('check', '-f', 'so.yaml'), { code: 1, stdout: /^error\[lag-threshold-slo\]/, stderr: /^$/ });
  t.match(await plugin('explain', 'topic-missing'), { code: 0, stdout: /Examples/ });
  const listener = await startStandIn((socket) => socket.destroy());
  const live = await plugin(
    'check',
    '-f',
    'so.yaml',
    '-o',
    'html',
    '--live',
    '--bootstrap-server',
    listener.address,
    '--server',
    listener.address,
  );
  listener.close();
  t.match(live, { code: 2, stdout: /kafka-access/, stderr: /^problem: The API server at/ }, 'both clients are in it');
}

async function install(specifier) {
  const prefix = scratchDirectory('prefix');
  await runOrThrow('npm', ['install', '--global', '--prefix', prefix, '--prefer-offline', '--no-audit', specifier], { cwd, env: bareEnv });
  return { prefix, PATH: `${join(prefix, 'bin')}:${dirname(process.execPath)}` };
}

t.test('from a git URL', async (t) => {
  await inSource('git', 'init', '--quiet');
  await inSource('git', 'add', '--all');
  await inSource(
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgSign=false',
    'commit',
    '--quiet',
    '-m',
    'Test',
  );
  await works(t, (await install(`git+file://${source}`)).PATH);
});

t.test('built in a checkout', async (t) => {
  symlinkSync(join(root, 'node_modules'), join(source, 'node_modules'));
  t.teardown(() => unlinkSync(join(source, 'node_modules')));

  await t.test('from npm pack, and as the pre-commit hook runs it', async (t) => {
    const archive = (await inSource('npm', 'pack', '--silent')).trim();
    const { prefix, PATH } = await install(join(source, archive));
    await works(t, PATH);
    t.match(
      readFileSync(join(prefix, 'lib/node_modules/keda-kafka/dist/THIRD-PARTY-NOTICES.txt'), 'utf8'),
      /^kafkajs 2\.2\.4 \(MIT\)\n\n[^-]*Permission is hereby/m,
    );
    t.equal(await runOrThrow('kubectl_complete-keda_kafka', ['check', '-o', 'sa'], { env: { ...bareEnv, PATH } }), 'sarif\n:4\n');

    const [{ entry, args }] = parse(readFileSync(join(root, '.pre-commit-hooks.yaml'), 'utf8'));
    const [command, ...fixed] = [...entry.split(' '), ...args];
    const hook = async (...files) => (await run(command, [...fixed, ...files], { cwd, env: { ...bareEnv, PATH } })).code;
    t.same([await hook('other.json', 'so.yaml'), await hook('other.json')], [1, 0]);
  });

  await t.test('as one executable, with its krew manifest', async (t) => {
    const [out, unpacked] = [scratchDirectory('release'), scratchDirectory('unpacked')];
    await inSource(process.execPath, '--import=tsx', 'scripts/package.ts', '--out', out, '--url', 'https://example.com/v/');
    const [{ uri, sha256, bin }] = parse(readFileSync(join(out, 'keda-kafka.yaml'), 'utf8')).spec.platforms;
    const archive = join(out, uri.replace('https://example.com/v/', ''));
    t.equal(createHash('sha256').update(readFileSync(archive)).digest('hex'), sha256);
    await runOrThrow('tar', ['-xzf', archive, '-C', unpacked]);
    t.same(readdirSync(unpacked).sort(), ['LICENSE', 'LICENSE-NODE', 'THIRD-PARTY-NOTICES.txt', bin]);
    await works(t, unpacked);
  });
});
