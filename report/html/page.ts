import { createHash } from 'node:crypto';
import { Markup, markup } from '../markup.ts';
import type { Overview, RenderOptions, Report } from '../model.ts';
import { overviewOf, tallyOf, worstFirst } from '../overview.ts';
import { terminalText } from '../terminal.ts';
import { noNamespace } from '../wording.ts';
import { pageSize, type Card } from './cards.ts';
import { cardOf, standingOf, standings } from './object.ts';
import { pageScript } from './script.compiled.js';
import { styles } from './styles.ts';
import { leadingPanels, trailingPanels, verdictSection } from './summary.ts';

function select(id: string, all: string, choices: readonly (readonly [string, string])[]): Markup {
  const options = choices.map(([value, label]) => markup`<option value="${value}">${label}</option>`);
  return markup`<select id="${id}" aria-label="Filter by ${id}"><option value="">${all}</option>${options}</select>`;
}

/** The first cards are in the page itself, for viewers that run no script, such as a mail client or Jenkins. */
function objectsSection({ summary }: Report, { namespaces, rules }: Overview, cards: readonly Card[]): Markup {
  const statuses = {
    ...standings,
    unchecked: 'Partly checked',
    exempted: 'With exemptions',
    ...(summary.known !== undefined && { new: 'With new findings' }),
  };
  const named = (names: string[]): [string, string][] => names.sort().map((name) => [name, name]);
  const first = cards.slice(0, pageSize);
  const data = JSON.stringify(cards.map((card) => ({ ...card, namespace: card.namespace.map(terminalText) })));
  return markup`<section id="objects"${cards.length === 0 && markup` hidden`}><h2>Autoscalers, worst first</h2>
<form id="filters" autocomplete="off" hidden>
<input id="search" type="search" aria-label="Search" placeholder="Search names, topics and findings">
${select('status', 'Any result', Object.entries(statuses))}
${select('namespace', 'All namespaces', named(namespaces.map(({ namespace }) => namespace || noNamespace)))}
${select('rule', 'All rules', named(rules.map(({ rule }) => rule)))}</form>
<p id="count" role="status">Showing ${first.length} of ${cards.length}${first.length < cards.length && '; the rest need JavaScript'}</p>
<div id="cards">${first.map(({ html }) => new Markup(html))}</div><button id="more" hidden>Show more</button></section>
<script id="data" type="application/json">${new Markup(data.replace(/<(?=\/?script|!--)/gi, '\\u003c'))}</script>`;
}

/** One file that loads nothing else. */
export function renderHtml(report: Report, { now = new Date() }: RenderOptions): string {
  const overview = report.audit ?? overviewOf(report.objects);
  const ranked = report.objects.map((object) => ({ object, tally: tallyOf([object]) })).sort((a, b) => worstFirst(a.tally, b.tally));
  const counts = { error: 0, warning: 0, info: 0, none: 0 };
  for (const { tally } of ranked) counts[standingOf(tally)]++;
  const cards = ranked.map(({ object, tally }) => cardOf(object, tally, now));
  const title = `Kafka autoscaling ${report.audit ? 'audit' : 'check'}`;
  const scriptHash = createHash('sha256').update(pageScript).digest('base64');
  const allowed = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'`;
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${allowed}">
<title>${title}</title><style>${new Markup(styles)}</style></head>
<body><header><h1>${title}</h1><p>${report.scope && `${report.scope} · `}${now.toISOString().slice(0, 16).replace('T', ' ')} UTC</p></header>
<main>${verdictSection(report, counts)}
${leadingPanels(report, overview)}
${objectsSection(report, overview, cards)}
${trailingPanels(overview)}</main>
<footer>Written by keda-kafka. For the reasons behind a rule, run <code>kubectl keda-kafka explain RULE</code>.</footer>
<script>${new Markup(pageScript)}</script></body></html>
`.text;
}
