import { plural } from '../../core/text.ts';
import { exitCode } from '../exit-code.ts';
import { markup, type Markup } from '../markup.ts';
import type { Overview, Report, Tally } from '../model.ts';
import { noNamespace, objectName, problemText, summaryText } from '../wording.ts';
import { numeral } from './chart.ts';
import { ruleSummary, standings, type Standing } from './object.ts';

const components: Readonly<Record<string, string>> = {
  operator: 'Operator',
  'metrics-api': 'Metrics API',
  'admission-webhook': 'Admission webhook',
};
const meanings: Readonly<Record<Standing, string>> = {
  error: 'Cannot scale as written, or break a limit',
  warning: 'Likely to cause harm',
  info: 'Could be tuned further',
  none: 'From the rules that ran',
};

function headline(report: Report, counts: Readonly<Record<Standing, number>>): { tone: string; text: string } {
  const total = report.summary.objects;
  const share = (count: number): string =>
    `${numeral(count)} of ${numeral(total)} ${total === 1 ? 'autoscaler' : 'autoscalers'} ${count === 1 ? 'has' : 'have'}`;
  if (report.audit?.findings.length) return { tone: 'error', text: 'KEDA itself is unhealthy' };
  if (counts.error > 0) return { tone: 'error', text: `${share(counts.error)} errors` };
  if (exitCode(report) === 2) return { tone: 'warning', text: 'The check is incomplete' };
  if (counts.warning > 0) return { tone: 'warning', text: `${share(counts.warning)} warnings` };
  if (total === 0) return { tone: 'info', text: 'No Kafka autoscaler was found' };
  const partly = report.objects.some(({ unchecked }) => unchecked.length > 0);
  return partly ? { tone: 'info', text: 'No errors or warnings from the rules that ran' } : { tone: 'none', text: 'No errors or warnings' };
}

function filterLink(filter: string, value: string, content: Markup | string, style = ''): Markup {
  return markup`<a class="${style}" href="#objects" data-filter="${filter}" data-value="${value}">${content}</a>`;
}

export function verdictSection(report: Report, counts: Readonly<Record<Standing, number>>): Markup {
  const { tone, text } = headline(report, counts);
  const order = Object.keys(standings) as Standing[];
  const bar = order.map((standing) => counts[standing] > 0 && markup`<i class="${standing}" style="flex:${counts[standing]}"></i>`);
  const tiles = order.map((standing) => {
    const content = markup`<strong>${numeral(counts[standing])}</strong><b>${standings[standing]}</b><small>${meanings[standing]}</small>`;
    return filterLink('status', standing, content, `tile ${counts[standing] > 0 ? standing : ''}`);
  });
  return markup`<section class="verdict ${tone}"><h2>${text}</h2><p>${summaryText(report)}</p>
<div class="bar">${bar}</div><div class="tiles">${tiles}</div></section>`;
}

function panel(title: string, headings: readonly string[], rows: readonly Markup[], style = ''): Markup | false {
  const head = headings.length > 0 && markup`<thead><tr>${headings.map((heading) => markup`<th>${heading}</th>`)}</tr></thead>`;
  const table = markup`<table class="${style}">${head}<tbody>${rows}</tbody></table>`;
  return rows.length > 0 && markup`<section><h2>${title}</h2><div class="scroll">${table}</div></section>`;
}

function tallyRow(name: Markup, { objects, errors, warnings, infos }: Tally): Markup {
  const cells = Object.entries({ error: errors, warning: warnings, info: infos }).map(
    ([severity, count]) => markup`<td class="${count > 0 ? severity : 'zero'}">${numeral(count)}</td>`,
  );
  return markup`<tr><td>${name}</td><td>${numeral(objects)}</td>${cells}</tr>`;
}

export function leadingPanels({ audit, problems, notes }: Report, { namespaces, rules }: Overview): Markup {
  const tones = { healthy: 'none', unhealthy: 'error', unknown: 'warning', 'not installed': '' };
  const health = (audit?.health ?? []).map(
    ({ component, state, detail }) =>
      markup`<tr><td><b>${components[component] ?? component}</b></td>
<td><span class="tag ${tones[state]}">${state}</span></td><td>${detail}</td></tr>`,
  );
  if (audit && health.length === 0) health.push(markup`<tr><td>Not checked: no cluster was asked.</td></tr>`);
  const gaps = [
    ...problems.map((problem) => markup`<tr><td><span class="tag error">problem</span></td><td>${problemText(problem)}</td></tr>`),
    ...notes.map((note) => markup`<tr><td><span class="tag">note</span></td><td>${note}</td></tr>`),
  ];
  const counted = ['Objects', 'Errors', 'Warnings', 'Infos'];
  const byNamespace = namespaces.map((tally) =>
    tallyRow(filterLink('namespace', tally.namespace || noNamespace, tally.namespace || noNamespace), tally),
  );
  const byRule = rules.map((tally) =>
    tallyRow(markup`${filterLink('rule', tally.rule, ruleSummary(tally.rule))}<small>${tally.rule}</small>`, tally),
  );
  return markup`${panel('About this run', [], gaps, 'brief')}${panel("KEDA's health", [], health, 'brief')}
<div class="pair">${panel('By namespace', ['Namespace', ...counted], byNamespace, 'counts')}
${panel('By rule', ['Rule', ...counted], byRule, 'counts')}</div>`;
}

export function trailingPanels({ exemptions, unchecked }: Overview): Markup {
  const exempted = exemptions.map((each) => markup`<tr><td>${objectName(each)}</td><td>${each.rule}</td><td>${each.reason}</td></tr>`);
  const skipped = unchecked.map(
    ({ reason, rules, objects }) =>
      markup`<tr><td>${plural(objects, 'object')}</td><td>${reason}<small>${rules.join(', ')}</small></td></tr>`,
  );
  return markup`${panel('Exemptions', ['Object', 'Rule', 'Reason given'], exempted)}${panel('What was not checked', [], skipped, 'brief')}`;
}
