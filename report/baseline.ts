import { severityRank, type Severity } from '../core/finding.ts';
import { append } from '../core/lists.ts';
import { asList, asRecord, asText, dig, formatPath, type Path } from '../core/objects.ts';
import type { Source } from '../core/source.ts';
import { UserError } from '../core/user-error.ts';
import { clusterObject, reportVersion, type ReportFinding, type ReportObject } from './model.ts';

interface Earlier {
  readonly file: string | undefined;
  readonly severity: Severity;
  /** Unset for a finding from a stored Report, which does not record it. */
  readonly identity: string | undefined;
  readonly alias: string | undefined;
}

/** The findings of an earlier report, by object and rule. */
export type Baseline = ReadonlyMap<string, readonly Earlier[]>;

function keyOf(object: { kind?: unknown; namespace?: unknown; name?: unknown }, rule: string): string {
  return JSON.stringify([object.kind, object.namespace ?? '', object.name, rule]);
}

/** `value` and `source` are those of an earlier `-o json` report. */
export function parseBaseline({ value, source }: { value: unknown; source: Source }): Baseline {
  const refusal = (path: Path, message: string): UserError => new UserError(`${source.file}:${source.locate(path).line}: ${message}`);
  const { version, objects } = asRecord(value);
  if (!Array.isArray(objects) || version === undefined)
    throw refusal([], 'A baseline must be a report written by check or audit with -o json.');
  if (version !== reportVersion) throw refusal(['version'], `This release reads only reports of version ${reportVersion}.`);

  const baseline = new Map<string, Earlier[]>();
  const add = (object: object, path: Path): void => {
    const findings = dig(value, ...path);
    if (!Array.isArray(findings)) throw refusal(path, `${formatPath(path)} must be a list.`);
    asList(findings).forEach((finding, index) => {
      const { rule, severity, identity, alias, storedAt } = asRecord(finding);
      if (typeof rule !== 'string' || typeof severity !== 'string' || !Object.hasOwn(severityRank, severity)) {
        throw refusal([...path, index], `${formatPath([...path, index])} needs a rule and a severity of error, warning or info.`);
      }
      const file = asText(dig(object, 'file'));
      const earlier = { file, severity: severity as Severity, identity: storedAt ? undefined : asText(identity), alias: asText(alias) };
      append(baseline, keyOf(object, rule), earlier);
    });
  };
  objects.forEach((object, index) => add(asRecord(object), ['objects', index, 'findings']));
  if (dig(value, 'audit') !== undefined) add(clusterObject([]), ['audit', 'findings']);
  return baseline;
}

function covers(earlier: Earlier, { severity, identity, alias, storedAt }: ReportFinding): boolean {
  if (severityRank[severity] > severityRank[earlier.severity]) return false;
  if (earlier.identity === undefined || storedAt !== undefined) return true;
  return earlier.identity === identity || (alias !== undefined && earlier.alias === alias);
}

/**
 * Marks the findings that the baseline holds, and counts them. Each earlier finding covers one present one, so a fault
 * that is copied to a second overlay is new there; those still in the same file are paired first.
 */
export function markKnown(objects: readonly ReportObject[], baseline: Baseline): number {
  const used = new Set<Earlier>();
  const pair = (object: ReportObject, finding: ReportFinding, sameFile: boolean): void => {
    const candidates = baseline.get(keyOf(object, finding.rule)) ?? [];
    const fits = (earlier: Earlier): boolean =>
      !used.has(earlier) && (!sameFile || earlier.file === object.file) && covers(earlier, finding);
    const match = candidates.find((earlier) => earlier.severity === finding.severity && fits(earlier)) ?? candidates.find(fits);
    if (!match) return;
    used.add(match);
    finding.known = true;
  };
  for (const sameFile of [true, false]) {
    for (const object of objects) for (const finding of object.findings) if (!finding.known) pair(object, finding, sameFile);
  }
  return used.size;
}
