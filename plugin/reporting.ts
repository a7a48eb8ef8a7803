import { Option, type Command } from 'commander';
import type { Evaluation } from '../core/evaluation.ts';
import type { Severity } from '../core/finding.ts';
import type { Trigger } from '../core/subject.ts';
import { readDocument } from '../facts/files/documents.ts';
import { parseBaseline, type Baseline } from '../report/baseline.ts';
import { buildReport, needsStoredFindings, reportObject, type ReportInput } from '../report/build.ts';
import { exitCode } from '../report/exit-code.ts';
import { closingParagraphs, paletteFor } from '../report/formats/text.ts';
import type { Report } from '../report/model.ts';
import { formats, render, type Format } from '../report/render.ts';
import { problemText } from '../report/wording.ts';
import { exitCodes } from './exit-codes.ts';
import type { Scope } from './scope.ts';
import { print, say, usesColour } from './terminal.ts';

export interface ReportFlags {
  readonly output: Format;
  readonly failOn: Severity;
  readonly baseline?: string;
}

export const severities: readonly Severity[] = ['error', 'warning', 'info'];

export function addReportFlags(command: Command): Command {
  return command
    .addOption(new Option('-o, --output <format>', 'the format of the report').choices(formats).default('text'))
    .addOption(new Option('--fail-on <severity>', 'exit with 1 from this severity up').choices(severities).default('error'))
    .option('--baseline <file>', 'fail only on findings that this earlier -o json report lacks');
}

export function readBaseline({ baseline }: ReportFlags): Baseline | undefined {
  return baseline === undefined ? undefined : parseBaseline(readDocument(baseline));
}

/** Of the scope's own objects, unless `evaluations` are given. */
export async function reportOn(
  scope: Scope,
  more: Pick<ReportInput, 'baseline' | 'audit'>,
  evaluations?: readonly Evaluation[],
): Promise<Report> {
  const objects = evaluations?.map(reportObject) ?? (await scope.evaluateInto(reportObject));
  const stored = objects.some(needsStoredFindings) ? await scope.cluster?.reports() : undefined;
  return buildReport({ ...more, objects, stored, problems: scope.problems, notes: scope.notes(), scope: scope.description });
}

/** Also sets the exit code. Resolves with whether anyone is still reading. */
export async function printReport(report: Report, { output, failOn }: ReportFlags, { closingOnly = false } = {}): Promise<boolean> {
  const options = { colour: usesColour(), failOn };
  const text = closingOnly
    ? ['', ...closingParagraphs(report, paletteFor(options)).filter(Boolean)].join('\n')
    : await render(report, output, options);
  process.exitCode = exitCode(report, failOn);
  // Such a report goes to a file or a program, and whoever ran the command should still see why it failed.
  if (output !== 'text') sayProblems(report);
  return print(text);
}

export function sayProblems({ problems }: Pick<Scope, 'problems'>): void {
  for (const problem of problems) say(`problem: ${problemText(problem)}`);
}

/** For commands that print no report: says what could not be read, and sets the exit code if that leaves their work incomplete. */
export function sayWhatWasMissed(scope: Scope, triggers: readonly Trigger[]): void {
  const failures = triggers.flatMap(({ access }) => access ?? []);
  const messages = new Set(failures.map(({ reason, access }) => `Kafka could not be read. ${reason} ${access?.remedy ?? ''}`));
  const problems = [...scope.problems, ...[...messages].map((message) => ({ message }))];
  sayProblems({ problems });
  for (const note of scope.notes()) say(`note: ${note}`);
  if (problems.length > 0) process.exitCode = exitCodes.notChecked;
}
