import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Edit, Problem, Severity } from '../../core/finding.ts';
import { formatPath } from '../../core/objects.ts';
import { ruleIds } from '../../core/rules/index.ts';
import { plural, quote } from '../../core/text.ts';
import { messageOf, UserError } from '../../core/user-error.ts';
import { buildReport, reportObject } from '../../report/build.ts';
import { exitCode, unreachableObjects } from '../../report/exit-code.ts';
import { terminalText } from '../../report/terminal.ts';
import { objectName } from '../../report/wording.ts';
import { addScopeFlags, commaSeparated, fromFiles, type ScopeFlags } from '../flags.ts';
import { repair, type Repair } from '../repair/fixed-point.ts';
import { applyPatch, ownerWarning, patchCommand } from '../repair/patches.ts';
import { draftsOf, EditedFiles } from '../repair/targets.ts';
import { sayProblems, severities } from '../reporting.ts';
import { withScope, type Scope } from '../scope.ts';
import { diffText, print, say } from '../terminal.ts';

interface FixFlags extends ScopeFlags {
  readonly dryRun?: boolean;
  readonly apply?: boolean;
  readonly severity: Severity;
  readonly rule?: readonly string[];
}

const examples = `
Examples:
  kubectl keda-kafka fix -f manifests/ --dry-run      Show the diff
  kubectl keda-kafka fix -f manifests/ --live         Rewrite the files, with live partition counts
  kubectl keda-kafka fix order-consumer -n orders     Print the patch for a stored object; --apply sends it

Exit codes: 0 no error is left after the fixes, 1 some are, 2 something could not be checked or written.`;

function knownRules(value: string, earlier?: readonly string[]): string[] {
  const rules = commaSeparated(value, earlier);
  const stranger = rules.find((rule) => !ruleIds.has(rule));
  if (stranger !== undefined) throw new InvalidArgumentError(`There is no rule ${quote(stranger)}; the explain command lists them.`);
  return rules;
}

function describeEdit(edit: Edit): string {
  const field = formatPath(edit.path);
  if (edit.op === 'set') return `set ${field} to ${JSON.stringify(edit.value)}`;
  return edit.op === 'remove' ? `remove ${field}` : `rename ${field} to ${edit.to}`;
}

function account({ before, after, fixed, left }: Repair, verb: string): string[] {
  const { subject, source } = before.evaluation;
  const unread = after.evaluation.subject.triggers.some(({ access }) => access);
  const lines = [
    ...fixed.map(({ rule, edits = [] }) => `${verb} [${rule}]: ${edits.map(describeEdit).join('; ')}`),
    ...left.map(({ finding: { severity, rule, message, fix }, refusal }) =>
      `left ${severity}[${rule}]: ${message} ${fix} ${refusal ?? ''}`.trim(),
    ),
    ...(fixed.length > 0 && !source ? [ownerWarning(subject.object) ?? []].flat() : []),
    ...(unread && !left.some(({ finding }) => finding.rule === 'kafka-access')
      ? ['Kafka could not be read; the check command says why.']
      : []),
  ];
  const heading = [source?.file, objectName({ ...subject, kind: subject.object.kind })].filter(Boolean).join('  ');
  return lines.length === 0 ? [] : [heading, ...lines.map((line) => `  ${line}`)].map(terminalText);
}

/** Returns the repairs that could not be stored. */
async function store(repairs: readonly Repair[], files: EditedFiles, { cluster }: Scope, problems: Problem[]): Promise<Set<Repair>> {
  const unsaved = new Set<string>();
  for (const file of files.changed) {
    try {
      file.save();
    } catch (error) {
      problems.push({ message: messageOf(error) });
      unsaved.add(file.file);
    }
  }
  const failed = new Set(repairs.filter(({ before }) => unsaved.has(before.input.source?.file ?? '')));
  for (const each of repairs) {
    const { object, source } = each.before.input;
    if (source || !cluster || each.edits.length === 0) continue;
    await applyPatch(cluster.client, object, each.edits).catch((error: unknown) => {
      problems.push({
        message: `${objectName({ ...each.before.evaluation.subject, kind: object.kind })} was not patched. ${messageOf(error)}`,
      });
      failed.add(each);
    });
  }
  return failed;
}

function closing(repairs: readonly Repair[], scope: Scope, flags: FixFlags, writes: boolean): string {
  const count = (list: 'fixed' | 'left'): number => repairs.reduce((sum, each) => sum + each[list].length, 0);
  const [fixed, left] = [count('fixed'), count('left')];
  const changed = plural(repairs.filter(({ edits }) => edits.length > 0).length, 'object');
  if (repairs.length === 0) return 'No object with a Kafka trigger was checked.';
  return [
    fixed === 0 ? 'Nothing was changed.' : `${writes ? 'Made' : 'Would make'} ${fixed === 1 ? '1 fix' : `${fixed} fixes`} in ${changed}.`,
    left > 0 && `${plural(left, 'finding')} left for you.`,
    fixed > 0 && !writes && !fromFiles(flags) && 'To send the patches, add --apply.',
    !scope.world.kafka && 'Rules that need Kafka did not run; add --live or --snapshot.',
  ]
    .filter(Boolean)
    .join(' ');
}

async function fix(scope: Scope, flags: FixFlags): Promise<void> {
  const files = new EditedFiles(scope);
  const options = { world: scope.world, severity: flags.severity, rules: flags.rule };
  const planned = await Promise.all(
    draftsOf(scope, await scope.evaluate()).map((draft) => {
      const { source } = draft.input;
      return repair(draft, { ...options, accept: (edits) => source && files.apply(source, edits) });
    }),
  );

  const problems = [...scope.problems];
  const writes = fromFiles(flags) ? !flags.dryRun : flags.apply === true;
  const failed = writes ? await store(planned, files, scope, problems) : undefined;
  const undone = ({ before, fixed, left }: Repair): Repair => ({
    before,
    after: before,
    fixed: [],
    edits: [],
    left: [...fixed.map((finding) => ({ finding })), ...left],
  });
  const repairs = planned.map((each) => (failed?.has(each) ? undone(each) : each));
  const report = buildReport({ objects: repairs.map(({ after }) => reportObject(after.evaluation)), problems });
  process.exitCode = exitCode(report);

  const unreachable = unreachableObjects(report).length;
  const summary = [
    ...repairs.flatMap((each) => account(each, writes ? 'fixed' : 'would fix')),
    ...scope.notes().map((note) => terminalText(`note: ${note}`)),
    closing(repairs, scope, flags, writes) + (unreachable > 0 ? ` Kafka could not be read for ${plural(unreachable, 'object')}.` : ''),
  ].join('\n');
  sayProblems({ problems });
  if (writes) {
    await print(`${summary}\n`);
    return;
  }
  // The diff or the commands are alone on stdout, so that they can be saved or run.
  const patched = repairs.filter(({ before, edits }) => !before.input.source && edits.length > 0);
  const commands = patched.map(({ before, edits }) => `${patchCommand(before.input.object, edits, flags)}\n`);
  await print([...files.changed.map((file) => diffText(file.diff())), ...commands].join(''));
  say(summary);
}

export function define(command: Command): void {
  command
    .description('Repair manifests in place, or print patches for stored objects')
    .argument('[name...]', 'only these objects')
    .option('--dry-run', 'show the diff, and write nothing')
    .addOption(new Option('--apply', 'send the patches of stored objects to the cluster').conflicts(['dryRun', 'filename', 'kustomize']))
    .addOption(new Option('--severity <severity>', 'fix findings from this severity up').choices(severities).default('warning'))
    .option('--rule <id>', 'fix only this rule, at any severity (repeatable)', knownRules);
  addScopeFlags(command)
    .addHelpText('after', examples)
    .action((names: string[], flags: FixFlags) => {
      if (flags.kustomize !== undefined || flags.filename?.includes('-')) {
        throw new UserError('fix edits files, and cannot write to standard input or to what kustomize renders. Name the files with -f.');
      }
      return withScope(names, flags, (scope) => fix(scope, flags));
    });
}
