import { severityRank, type Severity } from '../core/finding.ts';
import { subjectsOf, type Report, type ReportFinding, type ReportObject } from './model.ts';

/** Objects whose Kafka was asked and did not answer. An exemption from kafka-access accepts that. */
export function unreachableObjects({ objects }: Report): ReportObject[] {
  return objects.filter(
    ({ triggers, exempted }) => triggers.some(({ unreachable }) => unreachable) && !exempted.some(({ rule }) => rule === 'kafka-access'),
  );
}

export function fails({ severity, known }: ReportFinding, failOn: Severity): boolean {
  return !known && severityRank[severity] >= severityRank[failOn];
}

/** 2: something could not be checked. 1: a new finding at or above `failOn`. */
export function exitCode(report: Report, failOn: Severity = 'error'): 0 | 1 | 2 {
  if (report.problems.length > 0 || unreachableObjects(report).length > 0) return 2;
  return subjectsOf(report).some(({ findings }) => findings.some((finding) => fails(finding, failOn))) ? 1 : 0;
}
