import type { Command, Option } from 'commander';
import { releases } from '../../core/keda/versions.ts';
import { hasKafkaTrigger } from '../../core/objects.ts';
import { rules } from '../../core/rules/index.ts';
import { fromFiles, type ScopeFlags } from '../flags.ts';
import { scalerKinds } from '../names.ts';
import { buildProgram } from '../program.ts';
import { print } from '../terminal.ts';

/** Each is a word, perhaps with a tab and a description. `files` leaves it to the shell. */
type Candidates = readonly string[] | 'files';

const ruleCandidates = rules.map(({ id, summary }) => `${id}\t${summary}`);

async function namesInCluster(kinds: readonly string[], flags: ScopeFlags): Promise<string[]> {
  const client = (await import('../../facts/cluster/kubeconfig.ts')).connectLikeKubectl({ ...flags, requestTimeout: 3 });
  if (!client) return [];
  const lists = await Promise.all(
    kinds.map((kind) => client.list({ kind, namespace: flags.namespace ?? client.namespace }).catch(() => [])),
  );
  return lists.flat().flatMap((object) => (object.kind === 'Namespace' || hasKafkaTrigger(object) ? (object.metadata.name ?? []) : []));
}

async function valuesOf(option: Option, flags: ScopeFlags): Promise<Candidates> {
  const name = option.name();
  if (name === 'context' || name === 'cluster' || name === 'user') {
    const { Kubeconfigs } = await import('../../facts/cluster/kubeconfig.ts');
    return [...new Kubeconfigs(flags.kubeconfig).entries[name].keys()];
  }
  if (name === 'namespace') return namesInCluster(['Namespace'], flags);
  if (name === 'rule') return ruleCandidates;
  if (name === 'keda-version') return releases.map(({ version }) => version);
  return option.argChoices ?? (/<(file|path|dir|folder|glob)/.test(option.flags) ? 'files' : []);
}

async function candidates([commandName, ...before]: readonly string[], word: string): Promise<Candidates> {
  const program = await buildProgram();
  const help = program.createHelp();
  const command = program.commands.find((each) => each.name() === commandName);
  if (!command) return help.visibleCommands(program).map((each) => `${each.name()}\t${each.description()}`);

  const [, attachedTo] = /^(--[\w-]+)=/.exec(word) ?? [];
  const awaited = command.options.find(
    ({ long, short, required }) => required && [long, short].includes(attachedTo ?? before.at(-1) ?? ''),
  );
  if (!awaited && word.startsWith('-')) return help.visibleOptions(command).map(({ long = '', description }) => `${long}\t${description}`);
  command.configureOutput({ writeErr: () => undefined }).parseOptions(awaited && !attachedTo ? before.slice(0, -1) : before);
  const flags = command.opts<ScopeFlags>();
  if (awaited) return valuesOf(awaited, flags);
  const [argument] = command.registeredArguments;
  if (fromFiles(flags)) return 'files';
  if (!argument || argument.argChoices) return argument?.argChoices ?? [];
  return [...(await namesInCluster(scalerKinds, flags)), ...(commandName === 'explain' ? ruleCandidates : [])];
}

/** kubectl's protocol: the words so far, of which the last is being typed, give candidates and then a directive. */
async function complete(): Promise<void> {
  const words = process.argv.slice(process.argv.indexOf('__complete') + 1);
  const word = words.pop() ?? '';
  const found = await candidates(words, word).catch((): Candidates => []);
  const typed = word.replace(/^--[\w-]+=/, '');
  // A shell puts a candidate on the command line, and a kubeconfig's names can be any text.
  const offered = found === 'files' ? [] : found.filter((line) => line.startsWith(typed) && /^[\w.:/@-]+(\t.*)?$/.test(line));
  await print([...offered, found === 'files' ? ':0\n' : ':4\n'].join('\n'));
}

export function define(command: Command): void {
  command.helpOption(false).allowUnknownOption().allowExcessArguments().action(complete);
}
