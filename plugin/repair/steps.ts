import type { Evaluation } from '../../core/evaluation.ts';
import { severityRank, type Edit, type Finding, type Severity } from '../../core/finding.ts';
import { isError, newOrWorse } from '../../core/policy/verdict.ts';
import { evaluate, type Input, type World } from '../../facts/evaluate.ts';
import { applyEdits, EditRefused } from '../edit/object.ts';

/** An object as it stands, in memory. */
export interface Draft {
  readonly input: Input;
  readonly evaluation: Evaluation;
}

/** The fix of a finding, with the fixes of whatever that one brought to light. */
export interface Step {
  readonly fixed: readonly Finding[];
  readonly edits: readonly Edit[];
  readonly after: Draft;
}

const longestChain = 8;

export function findingKey({ rule, identity, severity }: Finding): string {
  return `${rule} ${severity} ${identity}`;
}

export async function edited({ input }: Draft, edits: readonly Edit[], world: World): Promise<Draft> {
  const changed = { ...input, object: applyEdits(input.object, edits) };
  const [evaluation] = await evaluate([changed], world);
  if (!evaluation) throw new EditRefused('The change would leave no Kafka trigger.');
  return { input: changed, evaluation };
}

/** Fewer errors or, with as many, fewer warnings, and so on. Since every step must go this way, fixes cannot undo each other. */
function isBetter(after: readonly Finding[], before: readonly Finding[]): boolean {
  const count = (findings: readonly Finding[], level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  const changes = (['error', 'warning', 'info'] as const).map((level) => count(after, level) - count(before, level));
  return (changes.find(Boolean) ?? 0) < 0;
}

/** Tries a finding's fix on a copy, under the same facts. Throws EditRefused unless the copy is better and has no new or worse error. */
export async function planStep(draft: Draft, finding: Finding, world: World): Promise<Step> {
  const before = draft.evaluation.findings;
  const earlier = new Set(before.map(findingKey));
  let step: Step = { fixed: [], edits: [], after: draft };
  let brought: Finding[] = [];
  for (let next: Finding | undefined = finding; next?.edits?.length && step.fixed.length < longestChain;) {
    step = { fixed: [...step.fixed, next], edits: [...step.edits, ...next.edits], after: await edited(step.after, next.edits, world) };
    const { findings } = step.after.evaluation;
    const errors = newOrWorse(findings.filter(isError), before);
    if (errors.length === 0 && isBetter(findings, before)) return step;
    const asBad = findings.filter(
      (each) => !earlier.has(findingKey(each)) && severityRank[each.severity] >= severityRank[finding.severity],
    );
    brought = errors.length > 0 ? errors : asBad;
    next = brought.find(({ edits }) => edits?.length);
  }
  const [worst] = brought;
  throw new EditRefused(
    worst ? `That change would bring ${worst.severity}[${worst.rule}]: ${worst.message}` : 'That change alone does not cure it.',
  );
}
