import type { Command } from 'commander';
import type { Evaluation } from '../../core/evaluation.ts';
import { ruleIds } from '../../core/rules/index.ts';
import { listOf, nearMiss, plural } from '../../core/text.ts';
import { messageOf, UserError } from '../../core/user-error.ts';
import { paletteFor } from '../../report/formats/text.ts';
import { terminalText } from '../../report/terminal.ts';
import { objectName } from '../../report/wording.ts';
import { exitCodes } from '../exit-codes.ts';
import { answer, currentReplicas, demandOf } from '../explain/replicas.ts';
import { ruleList, rulePage } from '../explain/rules.ts';
import { labelled, triggerHeading, triggerLines } from '../explain/trigger.ts';
import { addScopeFlags, fromFiles, type ScopeFlags } from '../flags.ts';
import { sayProblems } from '../reporting.ts';
import { withScope, type Scope } from '../scope.ts';
import { print, say, usesColour } from '../terminal.ts';

const examples = `
Examples:
  kubectl keda-kafka explain                               List the rules
  kubectl keda-kafka explain lag-threshold-slo             A rule's page
  kubectl keda-kafka explain order-consumer -n orders      Why this many replicas?
  kubectl keda-kafka explain -f so.yaml --live             The same for a manifest

An object that has a rule's name is so/NAME.`;

function explanation({ subject, findings }: Evaluation): string {
  const { bold } = paletteFor({ colour: usesColour() });
  const block = (heading: string, lines: readonly string[]): string =>
    `${bold(terminalText(heading))}\n${lines.map((line) => (line ? `  ${terminalText(line)}\n` : '\n')).join('')}`;
  const { scaling, isJob, object } = subject;
  const current = currentReplicas(subject);
  const state = `${current === undefined ? '' : `${plural(current, 'replica')} now, `}min ${scaling.min}, max ${scaling.max}`;
  const triggers = subject.triggers.map((trigger) => {
    const demand = demandOf(trigger, subject);
    return block(triggerHeading(trigger), [
      ...triggerLines(trigger),
      ...(demand ? [labelled(isJob ? 'Jobs' : 'HPA', demand.arithmetic)] : []),
    ]);
  });
  const rules = [...new Set(findings.filter(({ severity }) => severity !== 'info').map(({ rule }) => rule))];
  const pointer = rules.length > 0 ? [`The check command has findings for it: ${listOf(rules)}.`] : [];
  return [
    block(`${objectName({ ...subject, kind: object.kind })}: ${state}`, []),
    ...triggers,
    block('Answer', [...answer(subject), ...pointer]),
  ].join('\n');
}

async function explainObjects(scope: Scope): Promise<boolean> {
  const evaluations = await scope.evaluate();
  await print(evaluations.map(explanation).join('\n'));
  sayProblems(scope);
  if (evaluations.length + scope.problems.length === 0) say('No object with a Kafka trigger was found.');
  if (evaluations.length > 0 && !scope.world.kafka) say('To read the lag, add --live or --snapshot.');
  const unread = evaluations.some(({ subject }) => subject.triggers.some(({ poll }) => poll.state === 'unknown'));
  if (unread || evaluations.length === 0 || scope.problems.length > 0) process.exitCode = exitCodes.notChecked;
  return evaluations.length > 0;
}

async function explain(name: string | undefined, flags: ScopeFlags): Promise<void> {
  if (name === undefined ? !fromFiles(flags) && !flags.selector : ruleIds.has(name)) {
    await print(name === undefined ? ruleList() : rulePage(name, { examples: true }));
    return;
  }
  const similar = name && nearMiss(name, ruleIds);
  const hint = similar ? `Did you mean the rule ${similar}?` : 'For the list of rules, leave the name out.';
  const found = await withScope(name === undefined ? [] : [name], flags, explainObjects).catch((error: unknown) => {
    throw name !== undefined && error instanceof UserError
      ? new UserError(`${name} is no rule, so it was taken for an object. ${messageOf(error)} ${hint}`)
      : error;
  });
  if (!found && similar) say(hint);
}

export function define(command: Command): void {
  command.description('Explain a rule, or why an object has this many replicas').argument('[name]', "a rule's id or an object's name");
  addScopeFlags(command).addHelpText('after', examples).action(explain);
}
