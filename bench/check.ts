// `check -f` against conftest on the same files. Both know the partition counts; we run every rule, and conftest five.
import { join } from 'node:path';
import { program } from '../test/lab/programs.ts';
import { built, figure, printTable, runOnce, timeSideBySide, verdict, type Command } from './harness.ts';
import { Fleet } from './support/fleet.ts';
import { regoRules, writePartitions } from './support/peers.ts';

const fleet = new Fleet(40);
const [snapshot, partitions, conftest] = [fleet.writeSnapshot(), writePartitions(fleet), await program('conftest')];
const ours = (path: string, ...flags: string[]): Command => ({
  argv: [process.execPath, built.plugin, 'check', '-f', path, ...flags],
});
const theirs = (path: string): Command => ({
  argv: [conftest, 'test', '--no-color', '--policy', regoRules, '--namespace', 'rules', '--data', partitions, path],
});

/** The floor for a program in Node: it reads each file and parses it with js-yaml, and keeps the result. */
const parseOnly = (folder: string): Command => {
  const files = `fs.readdirSync(process.argv[1], { recursive: true }).filter((file) => file.endsWith('.yaml'))`;
  const script = `const { load } = require('js-yaml'); ${files}.map((file) => load(fs.readFileSync(process.argv[1] + '/' + file, 'utf8')))`;
  return { argv: [process.execPath, '-e', script, folder], exits: [0] };
};

const one = join(fleet.write(4), 'team-3', 'consumer-3.yaml');
const [node = 0, offline = 0, withSnapshot = 0, peer = 0] = timeSideBySide(
  [{ argv: [process.execPath, '-e', '0'] }, ours(one), ours(one, '--snapshot', snapshot), theirs(one)],
  21,
);
printTable(
  '`check -f`, one file',
  ['Command', 'ms', 'Over `node -e 0`, ms', 'Target 80 ms'],
  [
    ['`node -e 0`', node, '', ''],
    ['`check -f`', offline, offline - node, verdict(offline - node <= 80)],
    ['`check -f --snapshot`', withSnapshot, withSnapshot - node, verdict(withSnapshot - node <= 80)],
    ['conftest', peer, '', ''],
  ],
);

const rows = (
  [
    [1000, 2, 7],
    [10_000, 4, 3],
  ] as const
).map(([count, target, runs]) => {
  const folder = fleet.write(count);
  const commands = [ours(folder, '--snapshot', snapshot), theirs(folder)];
  for (const command of commands) {
    const denials = runOnce(command).stdout.match(/^(error|FAIL.*)\[lag-threshold-slo\]/gm)?.length;
    if (denials !== count / 10) throw new Error(`${command.argv.join(' ')} found ${denials ?? 0} of ${count / 10} errors.`);
  }
  const [us = 0, them = 0, parsing = 0] = timeSideBySide([...commands, parseOnly(folder)], runs);
  return [count, us / 1000, them / 1000, parsing / 1000, `${figure(them / us)} ×`, `${target} ×: ${verdict(them / us >= target)}`];
});
printTable(
  '`check -f --snapshot`, many files',
  ['Files', 'keda-kafka, s', 'conftest, s', 'Only reading and parsing, s', 'As fast', 'Target'],
  rows,
);
