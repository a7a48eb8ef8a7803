import { subjectsOf, type RenderOptions, type Report } from '../model.ts';
import { uncheckedGroups } from '../overview.ts';
import { terminalText } from '../terminal.ts';
import { isOnDisk, messageText, objectName, problemText, summaryText, uncheckedText } from '../wording.ts';
import { repositoryPath } from './paths.ts';

interface Annotation {
  readonly title: string;
  readonly file?: string;
  readonly line?: number;
  readonly col?: number;
}

const commands = { error: 'error', warning: 'warning', info: 'notice' };

function command(name: string, { title, file, line, col }: Annotation, ...lines: string[]): string {
  const escaped = (text: string, special: RegExp): string => terminalText(text).replace(special, encodeURIComponent);
  const properties = Object.entries(isOnDisk(file) ? { file: repositoryPath(file), line, col, title } : { title })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${escaped(String(value), /[%:,]/g)}`);
  return `::${name} ${properties.join()}::${lines.map((text) => escaped(text, /%/g)).join('%0A')}\n`;
}

/** Workflow commands for GitHub Actions. Findings that are in the baseline are left out. */
export function renderGithub(report: Report, { now }: RenderOptions): string {
  const problems = report.problems.map((problem) => command('error', { ...problem, title: 'Could not be checked' }, problemText(problem)));
  const findings = subjectsOf(report).flatMap((object) =>
    object.findings
      .filter(({ known }) => !known)
      .map((finding) => {
        const { severity, rule, line, column, fix } = finding;
        const annotation = { file: object.file, line, col: column, title: `[${rule}] ${objectName(object)}` };
        return command(commands[severity], annotation, messageText(finding, now), `Fix: ${fix}`);
      }),
  );
  // GitHub shows only ten annotations of each kind, so these share one.
  const unchecked = uncheckedGroups(report.objects).slice(0, 20).map(uncheckedText);
  return [...problems, command('notice', { title: 'keda-kafka' }, summaryText(report), ...report.notes, ...unchecked), ...findings].join(
    '',
  );
}
