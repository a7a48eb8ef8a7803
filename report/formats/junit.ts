import { fails } from '../exit-code.ts';
import { markup, type Markup } from '../markup.ts';
import { subjectsOf, type RenderOptions, type Report, type ReportObject } from '../model.ts';
import { messageText, objectName, placeOf, problemText } from '../wording.ts';

interface Case {
  readonly name: string;
  readonly outcome: 'failure' | 'error' | 'skipped' | 'passed';
  readonly message?: string;
  readonly details?: readonly string[];
  readonly file?: string;
  readonly line?: number;
}

function casesOf(object: ReportObject, { failOn = 'error', now }: RenderOptions): Case[] {
  const { file, findings, exempted, unchecked } = object;
  const cases: Case[] = [
    ...findings.map((finding): Case => {
      const { rule, path, severity, line, fix, known } = finding;
      const message = `${severity}${known ? ', in the baseline' : ''}: ${messageText(finding, now)}`;
      const details = [message, placeOf(file, line), `Fix: ${fix}`].filter(Boolean);
      // A finding that does not fail the run has not passed either.
      return { name: `${rule} ${path}`.trim(), outcome: fails(finding, failOn) ? 'failure' : 'skipped', message, details, file, line };
    }),
    ...exempted.map(({ rule, path, reason }): Case => ({
      name: `${rule} ${path}`,
      outcome: 'skipped',
      message: `Exempted: ${reason}`,
      file,
    })),
    ...unchecked.map(({ rules, reason }): Case => ({
      name: rules.join(', '),
      outcome: 'skipped',
      message: `Not checked: ${reason}`,
      file,
    })),
  ];
  return findings.length > 0 ? cases : [{ name: 'the rules that ran', outcome: 'passed', file }, ...cases];
}

function counts(cases: readonly Case[]): Markup {
  const count = (wanted: Case['outcome']): number => cases.filter(({ outcome }) => outcome === wanted).length;
  return markup`tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}"`;
}

function testCase(suite: string, { name, outcome, message, details = [], file, line }: Case): Markup {
  const place = markup`${file !== undefined && markup` file="${file}"`}${line !== undefined && markup` line="${line}"`}`;
  const body = outcome !== 'passed' && markup`<${outcome} message="${message}">${details.map((text) => markup`${text}\n`)}</${outcome}>`;
  return markup`    <testcase classname="${suite}" name="${name}"${place}>${body}</testcase>\n`;
}

export function renderJunit(report: Report, options: RenderOptions): string {
  const input = [
    ...report.problems.map((problem): Case => ({
      ...problem,
      name: problem.file ?? 'problem',
      outcome: 'error',
      message: problemText(problem),
    })),
    ...report.notes.map((note): Case => ({ name: 'note', outcome: 'skipped', message: note })),
  ];
  const suites = subjectsOf(report).map((object) => ({ name: objectName(object), cases: casesOf(object, options) }));
  if (input.length > 0) suites.unshift({ name: 'Input', cases: input });
  const body = suites.map(
    ({ name, cases }) =>
      markup`  <testsuite name="${name}" ${counts(cases)}>\n${cases.map((each) => testCase(name, each))}  </testsuite>\n`,
  );
  const total = counts(suites.flatMap(({ cases }) => cases));
  return markup`<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="keda-kafka" ${total}>\n${body}</testsuites>\n`.text;
}
