import type { Problem } from '../core/finding.ts';
import { plural } from '../core/text.ts';
import { unreachableObjects } from './exit-code.ts';
import type { Report, ReportFinding, Tally, UncheckedGroup } from './model.ts';

export const noNamespace = '(no namespace)';

export function objectName({ kind, namespace, name }: { kind: string; namespace?: string; name: string }): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function placeOf(file: string | undefined, line: number | undefined): string {
  return file === undefined ? '' : line === undefined ? file : `${file}:${line}`;
}

/** Standard input and kustomize's output are named in angle brackets. */
export function isOnDisk(file: string | undefined): file is string {
  return file !== undefined && !/^<.*>$/s.test(file);
}

export function problemText({ file, line, message }: Problem): string {
  return file === undefined ? message : `${placeOf(file, line)}: ${message}`;
}

export function uncheckedText({ objects, rules, reason }: UncheckedGroup): string {
  return `Not checked on ${plural(objects, 'object')}: ${rules.join(', ')}. ${reason}`;
}

function age(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return 'under a minute';
  if (minutes < 120) return plural(minutes, 'minute');
  return minutes < 48 * 60 ? plural(Math.floor(minutes / 60), 'hour') : plural(Math.floor(minutes / (24 * 60)), 'day');
}

/** The message, with its age when it is not from this run. */
export function messageText({ message, storedAt }: ReportFinding, now = new Date()): string {
  return storedAt ? `${message} (From the stored Report, written ${age(now.getTime() - Date.parse(storedAt))} ago.)` : message;
}

export function countsText({ errors, warnings, infos }: Tally): string {
  const counts = Object.entries({ error: errors, warning: warnings, info: infos }).filter(([, count]) => count > 0);
  return counts.map(([noun, count]) => plural(count, noun)).join(', ');
}

/** The closing sentences. They never let what was not checked sound like a pass. */
export function summaryText(report: Report): string {
  const { summary, objects, problems } = report;
  const counts = countsText(summary);
  const partly = objects.filter(({ unchecked }) => unchecked.length > 0).length;
  const unreachable = unreachableObjects(report).length;
  const found = counts || (partly > 0 ? 'no findings from the rules that ran' : 'no findings');
  const fresh = summary.errors + summary.warnings + summary.infos - (summary.known ?? 0);
  return [
    summary.objects > 0 || counts
      ? `${plural(summary.objects, 'object')}${report.audit?.findings.length ? ' and KEDA itself' : ''}: ${found}.`
      : 'No object with a Kafka trigger was checked.',
    summary.known !== undefined && counts && `${fresh} new, ${summary.known} in the baseline.`,
    partly > 0 && `Some rules did not run on ${plural(partly, 'object')}.`,
    unreachable > 0 && `Kafka could not be read for ${plural(unreachable, 'object')}.`,
    problems.length > 0 && `${plural(problems.length, 'problem')} left the check incomplete.`,
  ]
    .filter(Boolean)
    .join(' ');
}
