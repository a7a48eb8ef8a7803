import { plural } from '../../core/text.ts';
import { subjectsOf, type Audit, type RenderOptions, type Report, type ReportObject, type Tally } from '../model.ts';
import { exemptionsOf, tallyOf, uncheckedGroups, worstFirst } from '../overview.ts';
import { terminalText } from '../terminal.ts';
import { messageText, noNamespace, objectName, placeOf, problemText, summaryText } from '../wording.ts';

/** An empty comment keeps a code host from making a link, a mention or an emoji of what it splits. */
function text(value: string | number): string {
  return terminalText(String(value))
    .replace(/[\\`*_[\]<>|~$&#!]/g, '\\$&')
    .replace(/@|#(?=\d)|:(?=\/\/|[a-z+])|www(?=\.)/gi, '$&<!---->');
}

function table(title: string, headings: readonly string[], rows: readonly (readonly (string | number)[])[], level = '##'): string {
  if (rows.length === 0) return '';
  const lines = [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.map(text).join(' | ')} |\n`);
  return `${level} ${text(title)}\n\n${lines.join('')}`;
}

function auditTables({ health, namespaces, rules }: Audit): string[] {
  const counted = ['Objects', 'Errors', 'Warnings', 'Infos'];
  const row = (name: string, { objects, errors, warnings, infos }: Tally): (string | number)[] => [name, objects, errors, warnings, infos];
  const states = health.length > 0 ? health.map(({ state, detail }) => [state, detail]) : [['not checked', 'No cluster was asked.']];
  return [
    table("KEDA's health", ['State', 'Detail'], states),
    table(
      'By namespace',
      ['Namespace', ...counted],
      namespaces.map((tally) => row(tally.namespace || noNamespace, tally)),
    ),
    table(
      'By rule',
      ['Rule', ...counted],
      rules.map((tally) => row(tally.rule, tally)),
    ),
  ];
}

function objectTable(object: ReportObject, now?: Date): string {
  const rows = object.findings
    .filter(({ known }) => !known)
    .map((each) => [each.severity, each.rule, placeOf(object.file, each.line) || each.path, messageText(each, now), each.fix]);
  return table(objectName(object), ['Severity', 'Rule', 'Where', 'Finding', 'Fix'], rows, '###');
}

/** Findings that are in the baseline are counted, not listed. */
export function renderMarkdown(report: Report, { now }: RenderOptions): string {
  const { audit, scope, objects, problems, notes } = report;
  const findings = subjectsOf(report)
    .map((object) => ({ object, tally: tallyOf([object]) }))
    .sort((a, b) => worstFirst(a.tally, b.tally))
    .map(({ object }) => objectTable(object, now))
    .filter(Boolean);
  const unchecked = uncheckedGroups(objects).map((group) => [group.reason, plural(group.objects, 'object'), group.rules.join(', ')]);
  return [
    `# Kafka autoscaling ${audit ? 'audit' : 'check'}${scope === undefined ? '' : `: ${text(scope)}`}\n`,
    `${summaryText(report)}\n`,
    ...notes.map((note) => `Note: ${text(note)}\n`),
    table(
      'Could not be checked',
      ['Problem'],
      problems.map((problem) => [problemText(problem)]),
    ),
    ...(audit ? auditTables(audit) : []),
    findings.length > 0 ? '## Findings\n' : '',
    ...findings,
    table(
      'Exempted',
      ['Object', 'Rule', 'Reason'],
      exemptionsOf(objects).map((each) => [objectName(each), each.rule, each.reason]),
    ),
    table('Not checked', ['Reason', 'On', 'Rules'], unchecked),
  ]
    .filter(Boolean)
    .join('\n');
}
