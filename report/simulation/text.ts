import picocolors from 'picocolors';
import { terminalText } from '../terminal.ts';
import { axisNumber, changeCells, chartsOf, figureRows, holdsSlo, notesOf, subjectLine, timeMarks, verdictOf } from './model.ts';
import type { Chart, SimulationReport } from './model.ts';

type Colours = ReturnType<typeof picocolors.createColors>;

const eighths = ' ▁▂▃▄▅▆▇█';
const gutter = 7;

/** The highest of the values that fall in each column, so that no peak is lost. */
function toColumns(values: readonly number[], columns: number): number[] {
  return Array.from({ length: columns }, (_, column) => {
    const from = Math.floor((column * values.length) / columns);
    return Math.max(...values.slice(from, Math.max(from + 1, Math.floor(((column + 1) * values.length) / columns))));
  });
}

function chartLines(
  { title, lines, top, limit = Infinity }: Chart,
  columns: number,
  rows: number,
  { bold, dim, red, cyan }: Colours,
): string[] {
  return lines.flatMap(({ label, values }) => {
    const heights = toColumns(values, columns);
    const late = heights.map((value) => (value > limit ? '!' : ' ')).join('');
    const plot = Array.from({ length: rows }, (_, row) => {
      const bars = heights
        .map((value) => eighths.charAt(Math.min(8, Math.max(0, Math.ceil((value / top) * rows * 8) - (rows - 1 - row) * 8))))
        .join('');
      const painted = late.replace(/!+| +/g, (run, at: number) => (run.startsWith('!') ? red : cyan)(bars.slice(at, at + run.length)));
      return dim(`${(row === 0 ? axisNumber(top) : row === rows - 1 ? '0' : '').padStart(gutter - 2)} │`) + painted;
    });
    const marks = late.includes('!') ? [red(`${'late'.padStart(gutter - 2)}  ${late.trimEnd()}`)] : [];
    return [bold(title) + (label && `: ${label}`), ...plot, ...marks].map((line) => line.trimEnd());
  });
}

function axisLine(report: SimulationReport, columns: number): string {
  let line = '';
  for (const { at, label } of timeMarks(report, Math.floor(columns / 9))) {
    const column = Math.round(at * columns);
    if (column + label.length <= columns) line = line.padEnd(column) + label;
  }
  return ' '.repeat(gutter) + line;
}

function wrapped(text: string, width: number, indent: string): string[] {
  return (text.match(new RegExp(`\\S.{0,${width - indent.length - 1}}(?= |$)|\\S+`, 'g')) ?? []).map((line) => indent + line);
}

export function simulationText(report: SimulationReport, { colour, width }: { colour: boolean; width: number }): string {
  const colours = picocolors.createColors(colour);
  const { bold, dim, red, green } = colours;
  const { recommended, assumptions } = report;
  const columns = width - gutter;
  const figures = [...(recommended ? [['', 'now', 'recommended']] : []), ...figureRows(report)];
  const changes = (recommended?.changes ?? []).map(changeCells);
  const sections = [
    [bold(terminalText(subjectLine(report)))],
    [bold('Assumptions'), ...assumptions.map(({ name, value, source }) => `  ${name.padEnd(17)}${value} ${dim(`(${source})`)}`)],
    [...chartsOf(report).flatMap((chart) => chartLines(chart, columns, recommended ? 3 : 4, colours)), dim(axisLine(report, columns))],
    figures.map(([label = '', ...values]) => `  ${label.padEnd(17)}${values.map((value) => value.padStart(13)).join('')}`),
    changes.flatMap(({ field, from, to, reason }) => [
      `  ${bold(field)}: ${terminalText(from)} → ${green(to)}`,
      ...wrapped(reason, width, '      '),
    ]),
    [bold((holdsSlo(report) ? green : red)(verdictOf(report))), ...notesOf(report).flatMap((note) => wrapped(note, width, ''))],
  ];
  return `${sections
    .filter(({ length }) => length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}
