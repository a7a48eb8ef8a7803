import type { Evaluation } from '../evaluation.ts';
import type { Finding } from '../finding.ts';
import { append } from '../lists.ts';
import { asRecord, type KubeObject } from '../objects.ts';
import { matchesAny, modeFor } from './lookup.ts';
import type { Policy } from './policy.ts';

export interface Caller {
  readonly username: string;
  readonly groups: readonly string[];
}

export interface Verdict {
  /** Errors that deny the request. */
  readonly denials: readonly Finding[];
  /** Errors that would deny the real apply, on a dry run in which a sibling object may yet cure them. */
  readonly deferred: readonly Finding[];
  /** Warnings, and errors that do not deny. */
  readonly warnings: readonly Finding[];
}

export interface Circumstances {
  readonly policy: Policy;
  readonly caller: Caller;
  /** The stored object under the same facts, on an update. */
  readonly stored: Evaluation | undefined;
  readonly dryRun: boolean;
}

const none: readonly Finding[] = [];
export const silentAdmit: Verdict = { denials: none, deferred: none, warnings: none };

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

/** The errors that are not among the earlier ones, or are further past their limit. Each earlier error excuses one. */
export function newOrWorse(errors: readonly Finding[], earlier: readonly Finding[]): Finding[] {
  const keys = ({ rule, identity, alias }: Finding): string[] => [...(alias ? [`${rule} name ${alias}`] : []), `${rule} topic ${identity}`];
  const ascending = (a: Finding, b: Finding): number => (a.excess ?? 0) - (b.excess ?? 0);
  const candidates = new Map<string, Finding[]>();
  for (const finding of earlier.filter(isError).sort(ascending)) {
    for (const key of keys(finding)) append(candidates, key, finding);
  }
  const used = new Set<Finding>();
  const isExcused = (error: Finding): boolean =>
    keys(error).some((key) => {
      const list = candidates.get(key) ?? [];
      while (used.has(list.at(-1) as Finding)) list.pop();
      const worst = list.at(-1);
      return worst && ascending(error, worst) <= 0 && used.add(worst);
    });
  const excused = new Set(errors.toSorted(ascending).reverse().filter(isExcused));
  return errors.filter((error) => !excused.has(error));
}

function scalingFields({ spec }: KubeObject): string {
  const { triggers, minReplicaCount, maxReplicaCount, idleReplicaCount } = asRecord(spec);
  return JSON.stringify([triggers, minReplicaCount, maxReplicaCount, idleReplicaCount]);
}

function enforced({ subject, findings }: Evaluation, stored: Evaluation | undefined): Finding[] {
  const errors = findings.filter(isError);
  if (!stored) return errors;
  // Raised to error, kafka-access stands for all that could not be checked, so it holds back any change that those rules would see.
  const changed = scalingFields(subject.object) !== scalingFields(stored.subject.object);
  const worse = new Set(newOrWorse(errors, stored.findings));
  return errors.filter((error) => (error.rule === 'kafka-access' ? changed : worse.has(error)));
}

function onlyWarned({ warnOnly }: Policy, { username, groups }: Caller): boolean {
  const { users, groups: listed } = warnOnly ?? {};
  return (
    (users !== undefined && matchesAny(users, username)) || (listed !== undefined && groups.some((group) => matchesAny(listed, group)))
  );
}

export function decide(evaluation: Evaluation, { policy, caller, stored, dryRun }: Circumstances): Verdict {
  if (evaluation.findings.length === 0) return silentAdmit;
  const mode = modeFor(policy, evaluation.subject.namespace);
  if (mode === 'audit') return silentAdmit;
  const shown = evaluation.findings.filter(({ severity }) => severity !== 'info');
  if (mode === 'warn' || !shown.some(isError) || onlyWarned(policy, caller)) return { denials: none, deferred: none, warnings: shown };

  const errors = new Set(enforced(evaluation, stored));
  const defers = (error: Finding): boolean => dryRun && error.curableBySibling === true;
  return {
    denials: [...errors].filter((error) => !defers(error)),
    deferred: [...errors].filter(defers),
    warnings: shown.filter((finding) => !errors.has(finding)),
  };
}
