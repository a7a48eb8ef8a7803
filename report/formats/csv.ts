import { stringify } from 'csv-stringify/sync';
import { subjectsOf, type RenderOptions, type Report, type ReportFinding, type ReportObject } from '../model.ts';
import { terminalText } from '../terminal.ts';
import { messageText } from '../wording.ts';

const columns = ['status', 'severity', 'rule', 'kind', 'namespace', 'name', 'file', 'line', 'path', 'message', 'fix', 'reason'] as const;

type Row = Partial<Record<(typeof columns)[number], string | number>>;

function rowsOf({ kind, namespace, name, file, findings, exempted, unchecked }: ReportObject, now?: Date): Row[] {
  const about = (finding: ReportFinding): Row => {
    const { severity, rule, line, path, fix } = finding;
    return { severity, rule, line, path, fix, message: messageText(finding, now) };
  };
  const rows: Row[] = [
    ...findings.map((finding) => ({ status: finding.known ? 'known' : 'finding', ...about(finding) })),
    ...exempted.map((finding) => ({ status: 'exempted', ...about(finding), reason: finding.reason })),
    ...unchecked.map(({ rules, reason }) => ({ status: 'unchecked', rule: rules.join(' '), reason })),
  ];
  return (rows.length > 0 ? rows : [{ status: 'passed' }]).map((row) => ({ kind, namespace, name, file, ...row }));
}

export function renderCsv(report: Report, { now }: RenderOptions): string {
  const rows: Row[] = [
    ...report.problems.map((problem) => ({ status: 'problem', ...problem })),
    ...report.notes.map((message) => ({ status: 'note', message })),
    ...subjectsOf(report).flatMap((object) => rowsOf(object, now)),
  ];
  // A spreadsheet that splits at semicolons starts a new cell there, quoted or not.
  const cell = (text: string): string =>
    terminalText(text)
      .trimStart()
      .replace(/;(?=[\s"]*[=+@-])/g, ";'");
  return stringify(rows, { header: true, columns: [...columns], escape_formulas: true, cast: { string: cell } });
}
