import { severityRank, type Edit, type Finding, type Severity } from '../../core/finding.ts';
import type { World } from '../../facts/evaluate.ts';
import { EditRefused } from '../edit/object.ts';
import { planStep, type Draft } from './steps.ts';

export interface Repair {
  readonly before: Draft;
  readonly after: Draft;
  readonly fixed: readonly Finding[];
  readonly edits: readonly Edit[];
  /** The wanted findings that remain, with the reason where their fix was refused. */
  readonly left: readonly { readonly finding: Finding; readonly refusal?: string }[];
}

export interface RepairOptions {
  readonly world: World;
  readonly severity: Severity;
  /** Only these rules, at any severity. */
  readonly rules: readonly string[] | undefined;
  /** Takes each step's edits, or throws EditRefused. */
  readonly accept: (edits: readonly Edit[]) => void;
}

/** Fixes one finding at a time, the worst first, until no fix is left that helps. So a second run finds nothing to do. */
export async function repair(before: Draft, { world, severity, rules, accept }: RepairOptions): Promise<Repair> {
  const isWanted = (finding: Finding): boolean => rules?.includes(finding.rule) ?? severityRank[finding.severity] >= severityRank[severity];
  const fixed: Finding[] = [];
  const edits: Edit[] = [];
  let after = before;
  let left: Repair['left'][number][] = [];
  for (let finding; (finding = after.evaluation.findings.filter(isWanted)[left.length]);) {
    if (!finding.edits?.length) {
      left.push({ finding });
      continue;
    }
    try {
      const step = await planStep(after, finding, world);
      accept(step.edits);
      fixed.push(...step.fixed);
      edits.push(...step.edits);
      after = step.after;
      left = [];
    } catch (error) {
      if (!(error instanceof EditRefused)) throw error;
      left.push({ finding, refusal: error.message });
    }
  }
  return { before, after, fixed, edits, left };
}
