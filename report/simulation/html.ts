import { styles } from '../html/styles.ts';
import { Markup, markup } from '../markup.ts';
import { axisNumber, changeCells, chartsOf, figureRows, holdsSlo, notesOf, subjectLine, timeMarks, verdictOf } from './model.ts';
import type { Chart, SimulationReport } from './model.ts';

const ownStyles = `
.plot { position: relative; height: 130px; margin: 14px 0 22px 40px; border-bottom: 1px solid var(--soft) }
.plot svg { height: 100%; margin: 0 } .plot path { vector-effect: non-scaling-stroke } .grid { stroke: var(--line) }
.plot small { position: absolute; white-space: nowrap } .x { top: 100%; translate: -50% 2px } .y { right: 100%; translate: -6px 50% }
.plot .slo { right: 0; padding: 0 4px; color: var(--ink); background: var(--page) }
.series { stroke: var(--tone); fill: var(--tone); fill-opacity: .2 } .now { --tone: var(--amber) } .recommended, .only { --tone: var(--info) }
figcaption { display: flex; gap: 14px } figcaption span::before { content: "■ "; color: var(--tone) } .charts figure { max-width: none }
.verdict > p + p { margin-top: 4px } .figures { max-width: 460px; margin-top: 14px } .changes td:not(:last-child) { padding-right: 18px }
.changes td:last-child { min-width: 260px } .changes .scroll { max-height: none }
@media (max-width: 520px) { .x:nth-of-type(even) { display: none } }
`;

function percent(part: number): string {
  return (part * 100).toFixed(2);
}

/** The drawing stretches to any width, so the labels are HTML around it. */
function figure({ title, lines, top, limit }: Chart, report: SimulationReport): Markup {
  const marks = timeMarks(report, 8);
  const y = (value: number): string => percent(1 - value / top);
  const { stepSeconds } = report.current.timeline;
  const paths = lines.map(({ label, values }) => {
    const steps = values.map((value, step) => `V${y(value)}H${percent(Math.min(1, ((step + 1) * stepSeconds) / report.seconds))}`);
    return markup`<path class="series ${label || 'only'}" d="M0 100${steps.join('')}V100"/>`;
  });
  return markup`<figure><figcaption><b>${title}</b>${lines.map(({ label }) => label && markup`<span class="${label}">${label}</span>`)}</figcaption>
<div class="plot"><svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="${title}, up to ${axisNumber(top)}">
<path class="grid" d="M0 0H100M0 50H100${marks.map(({ at }) => `M${percent(at)} 0V100`)}"/>${paths}
${limit !== undefined && markup`<path class="limit" d="M0 ${y(limit)}H100"/>`}</svg>
${[0, 0.5, 1].map((part) => markup`<small class="y" style="bottom:${percent(part)}%">${axisNumber(part * top)}</small>`)}
${limit !== undefined && markup`<small class="slo" style="bottom:calc(${percent(limit / top)}% + 2px)">SLO</small>`}
${marks.map(({ at, label }) => markup`<small class="x" style="left:${percent(at)}%">${label}</small>`)}</div></figure>`;
}

function table(kind: string, header: readonly string[], rows: readonly (readonly string[])[]): Markup {
  const head = header.length > 0 && markup`<tr>${header.map((cell) => markup`<th>${cell}</th>`)}</tr>`;
  return markup`<table class="${kind}">${head}${rows.map((cells) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`)}</table>`;
}

/** One file, with no script, that loads nothing else. */
export function simulationHtml(report: SimulationReport): string {
  const { recommended, assumptions } = report;
  const title = recommended ? 'Recommended autoscaling' : 'Simulated autoscaling';
  const changes = (recommended?.changes ?? []).map(changeCells).map(({ field, from, to, reason }) => [field, from, to, reason]);
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${new Markup(styles + ownStyles)}</style></head>
<body><header><h1>${title}</h1><p>${subjectLine(report)}</p></header>
<main><section class="verdict ${holdsSlo(report) ? 'none' : 'error'}"><h2>${verdictOf(report)}</h2>${notesOf(report).map((note) => markup`<p>${note}</p>`)}
${table('counts figures', recommended ? ['', 'Now', 'Recommended'] : [], figureRows(report))}</section>
${changes.length > 0 && markup`<section class="changes"><h2>Changes</h2><div class="scroll">${table('', ['Field', 'Now', 'Recommended', 'Why'], changes)}</div></section>`}
<section class="charts"><h2>Over time</h2>${chartsOf(report).map((chart) => figure(chart, report))}</section>
<section><h2>Assumptions</h2>${table(
    '',
    ['Input', 'Value', 'From'],
    assumptions.map(({ name, value, source }) => [name, value, source]),
  )}</section></main>
<footer>Written by keda-kafka. Every figure is simulated.</footer></body></html>
`.text;
}
