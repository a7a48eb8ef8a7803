import picocolors from 'picocolors';
import type { Severity } from '../../core/finding.ts';
import { plural } from '../../core/text.ts';
import { excerptOf } from '../excerpt.ts';
import { origin, subjectsOf, type RenderOptions, type Report, type ReportFinding, type ReportObject } from '../model.ts';
import { exemptionsOf, uncheckedGroups } from '../overview.ts';
import { terminalText } from '../terminal.ts';
import { messageText, objectName, placeOf, problemText, summaryText } from '../wording.ts';

export type Palette = ReturnType<typeof picocolors.createColors>;

const palettes = { plain: picocolors.createColors(false), coloured: picocolors.createColors(true) };
const listedReasons = 8;

export function paletteFor({ colour }: RenderOptions): Palette {
  return colour ? palettes.coloured : palettes.plain;
}

export function inSeverity(palette: Palette, severity: Severity, text: string): string {
  return palette[severity === 'error' ? 'red' : severity === 'warning' ? 'yellow' : 'cyan'](text);
}

/** One finding, ending in a line end. */
export function renderFinding(object: ReportObject, finding: ReportFinding, options: RenderOptions = {}): string {
  const palette = paletteFor(options);
  const { severity, rule, line, path, fix } = finding;
  const location = finding[origin]?.location;
  const excerpt = location && excerptOf(location);
  const where = [placeOf(object.file, line), objectName(object), excerpt ? '' : path].filter(Boolean).join('  ');
  const label = inSeverity(palette, severity, terminalText(`${severity}[${rule}]`));
  let text = `${palette.bold(`${label}: ${terminalText(messageText(finding, options.now))}`)}\n  ${terminalText(where)}\n`;
  if (excerpt) {
    const { before, marked, after } = excerpt;
    const number = String(line);
    const carets = inSeverity(palette, severity, '^'.repeat(marked.length));
    text += `  ${palette.dim(`${number} |`)} ${before}${marked}${after}\n`;
    text += `  ${palette.dim(`${' '.repeat(number.length)} |`)} ${' '.repeat(before.length)}${carets}\n`;
  }
  return `${text}  ${palette.green('fix:')} ${terminalText(fix)}\n`;
}

export function section(palette: Palette, title: string, lines: readonly string[]): string {
  return lines.length === 0 ? '' : `${palette.bold(title)}\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

/** The paragraphs that end a check and an audit alike. */
export function closingParagraphs(report: Report, palette: Palette): string[] {
  const exemptions = exemptionsOf(report.objects).map((each) => terminalText(`${objectName(each)} [${each.rule}]: ${each.reason}`));
  const groups = uncheckedGroups(report.objects);
  const unchecked = groups.slice(0, listedReasons).flatMap(({ reason, rules, objects }) => {
    const some = rules.length > 5 ? `${rules.slice(0, 4).join(', ')} and ${rules.length - 4} more` : rules.join(', ');
    return [terminalText(reason), palette.dim(`  ${plural(objects, 'object')}: ${some}`)];
  });
  if (groups.length > listedReasons) unchecked.push(`${plural(groups.length - listedReasons, 'more reason')}; -o json lists them all.`);
  return [
    section(palette, 'Exempted', exemptions),
    section(palette, 'Not checked', unchecked),
    report.problems.map((problem) => `${palette.bold(palette.red('problem'))}: ${terminalText(problemText(problem))}\n`).join(''),
    report.notes.map((note) => `${palette.bold('note')}: ${terminalText(note)}\n`).join(''),
    `${palette.bold(summaryText(report))}\n`,
  ];
}

/** Findings that are in the baseline are counted, not listed. */
export function renderText(report: Report, options: RenderOptions): string {
  const findings = subjectsOf(report).flatMap((object) =>
    object.findings.filter(({ known }) => !known).map((finding) => renderFinding(object, finding, options)),
  );
  return findings
    .concat(closingParagraphs(report, paletteFor(options)))
    .filter(Boolean)
    .join('\n');
}
