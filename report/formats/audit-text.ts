import { severityRank } from '../../core/finding.ts';
import { plural } from '../../core/text.ts';
import { subjectsOf, type Audit, type RenderOptions, type Report, type Tally } from '../model.ts';
import { terminalText } from '../terminal.ts';
import { noNamespace } from '../wording.ts';
import { closingParagraphs, inSeverity, paletteFor, renderFinding, section, type Palette } from './text.ts';

const listedFindings = 10;

function table(palette: Palette, heading: string, rows: readonly (readonly [string, Tally])[]): string {
  if (rows.length === 0) return '';
  const width = rows.reduce((widest, [name]) => Math.max(widest, terminalText(name).length), heading.length);
  const cell = (value: string | number): string => String(value).padStart(10);
  const lines = rows.map(([name, { objects, errors, warnings, infos }]) => {
    const counts = (
      [
        ['error', errors],
        ['warning', warnings],
        ['info', infos],
      ] as const
    ).map(([severity, count]) => (count > 0 ? inSeverity(palette, severity, cell(count)) : palette.dim(cell(0))));
    return `${terminalText(name).padEnd(width)}${cell(objects)}${counts.join('')}\n`;
  });
  return `${palette.bold(heading.padEnd(width) + ['OBJECTS', 'ERRORS', 'WARNINGS', 'INFOS'].map(cell).join(''))}\n${lines.join('')}`;
}

function worstFindings(report: Report, options: RenderOptions): string[] {
  const all = subjectsOf(report)
    .flatMap((object) => object.findings.filter(({ known }) => !known).map((finding) => ({ object, finding })))
    .sort((a, b) => severityRank[b.finding.severity] - severityRank[a.finding.severity]);
  const shown = all.slice(0, listedFindings).map(({ object, finding }) => renderFinding(object, finding, options));
  const more = all.length - shown.length;
  return more > 0 ? [...shown, `${plural(more, 'more finding')}: the check command lists them all, and so does -o html.\n`] : shown;
}

export function renderAuditText(report: Report, audit: Audit, options: RenderOptions): string {
  const palette = paletteFor(options);
  const paint = { healthy: palette.green, unhealthy: palette.red, unknown: palette.yellow, 'not installed': palette.dim };
  const health = audit.health.map(({ state, detail }) => `${paint[state](state.padEnd(15))}${terminalText(detail)}`);
  return [
    report.scope === undefined ? '' : `${palette.bold(`Audit of ${terminalText(report.scope)}`)}\n`,
    section(palette, "KEDA's health", health.length > 0 ? health : ['Not checked: no cluster was asked.']),
    table(
      palette,
      'NAMESPACE',
      audit.namespaces.map((tally) => [tally.namespace || noNamespace, tally]),
    ),
    table(
      palette,
      'RULE',
      audit.rules.map((tally) => [tally.rule, tally]),
    ),
    ...worstFindings(report, options),
    ...closingParagraphs(report, palette),
  ]
    .filter(Boolean)
    .join('\n');
}
