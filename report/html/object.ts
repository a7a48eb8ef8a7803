import { rules as catalogue } from '../../core/rules/index.ts';
import { plural } from '../../core/text.ts';
import { markup, type Markup } from '../markup.ts';
import type { ReportFinding, ReportObject, Tally } from '../model.ts';
import { messageText, noNamespace, placeOf } from '../wording.ts';
import type { Card } from './cards.ts';
import { triggerFigure } from './chart.ts';

/** An object counts under its worst finding. */
export const standings = { error: 'With errors', warning: 'With warnings', info: 'Advice only', none: 'No findings' } as const;

export type Standing = keyof typeof standings;

export function standingOf({ errors, warnings, infos }: Tally): Standing {
  if (errors > 0) return 'error';
  if (warnings > 0) return 'warning';
  return infos > 0 ? 'info' : 'none';
}

const summaries = new Map(catalogue.map(({ id, summary }) => [id, summary]));

export function ruleSummary(rule: string): string {
  return summaries.get(rule) ?? rule;
}

function badges({ errors, warnings, infos }: Tally): Markup[] {
  return Object.entries({ error: errors, warning: warnings, info: infos })
    .filter(([, count]) => count > 0)
    .map(([severity, count]) => markup`<span class="tag ${severity}">${plural(count, severity)}</span>`);
}

function findingItem({ file }: ReportObject, finding: ReportFinding, now: Date, exemption?: string): Markup {
  const { severity, rule, line, path, fix, known } = finding;
  const label = markup`<span class="tag ${exemption === undefined && severity}">${exemption === undefined ? severity : 'exempted'}</span>`;
  const place = [rule, path, placeOf(file, line), known && 'in the baseline'].filter(Boolean).join(' · ');
  const next = markup`<p><b>${exemption === undefined ? 'Fix' : 'Reason'}:</b> ${exemption ?? fix}</p>`;
  return markup`<li>${label}<div><p>${messageText(finding, now)}</p>${next}<small>${place}</small></div></li>`;
}

export function cardOf(object: ReportObject, tally: Tally, now: Date): Card {
  const { kind, name, findings, exempted, unchecked, triggers } = object;
  const namespace = object.namespace || noNamespace;
  const standing = standingOf(tally);
  const partly = unchecked.length > 0;
  const clean =
    standing === 'none' && markup`<span class="tag ${!partly && 'none'}">${partly ? 'no findings, partly checked' : 'no findings'}</span>`;
  const exemptions = exempted.length > 0 && markup`<span class="tag">${exempted.length} exempted</span>`;
  const gaps = unchecked.map(({ rules, reason }) => markup`<small>${reason} (${rules.join(', ')})</small>`);
  const items = [
    ...findings.map((finding) => findingItem(object, finding, now)),
    ...exempted.map((finding) => findingItem(object, finding, now, finding.reason)),
    partly && markup`<li><span class="tag">not checked</span><div>${gaps}</div></li>`,
  ];
  const title = markup`<span class="name"><b>${name}</b> <small>${object.namespace && `${namespace} · `}${kind}</small></span>`;
  const gist = markup`<small class="gist">${findings[0] && ruleSummary(findings[0].rule)}</small>`;
  const summary = markup`<summary>${title}${gist}<span class="tags">${exemptions}${badges(tally)}${clean}</span></summary>`;
  const body = markup`<ul>${items.some(Boolean) ? items : markup`<li>Every rule ran, and none found anything.</li>`}</ul>`;
  const figures = triggers.map((trigger) => triggerFigure(object, trigger));
  const isNew = findings.some(({ known }) => !known);
  return {
    status: [standing, partly && 'unchecked', exempted.length > 0 && 'exempted', isNew && 'new'].filter((status) => status !== false),
    namespace: [namespace],
    rule: [...new Set(findings.map(({ rule }) => rule))],
    html: markup`<details class="${standing}">${summary}<div class="body">${body}<div>${figures}</div></div></details>`.text,
  };
}
