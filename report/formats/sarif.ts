import { createHash } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { rules } from '../../core/rules/index.ts';
import manifest from '../../package.json' with { type: 'json' };
import { exitCode } from '../exit-code.ts';
import { origin, subjectsOf, type RenderOptions, type Report, type ReportFinding, type ReportObject } from '../model.ts';
import { uncheckedGroups } from '../overview.ts';
import { terminalJson } from '../terminal.ts';
import { isOnDisk, messageText, objectName, problemText, uncheckedText } from '../wording.ts';
import { repositoryPath } from './paths.ts';

const levels = { error: 'error', warning: 'warning', info: 'note' };

/** In a SARIF message, brackets make links and braces make placeholders. */
function message(text: string): { text: string } {
  return { text: text.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') };
}

function relativeUri(segments: readonly string[]): string {
  return segments.map((segment) => encodeURIComponent(segment.replace(/\p{Cs}/gu, '\ufffd'))).join('/');
}

function physicalLocation(file: string, region: object | undefined): object {
  const path = repositoryPath(file);
  return { artifactLocation: { uri: isAbsolute(path) ? pathToFileURL(path).href : relativeUri(path.split('/')) }, region };
}

function locationOf(object: ReportObject, finding: ReportFinding): object {
  const { kind, namespace, name, file } = object;
  const at = finding[origin]?.location;
  const region = at && { startLine: at.line, startColumn: at.column, endColumn: at.column + at.length };
  // GitHub refuses a result that has no artifact, so an object that is not in a file stands for itself.
  const itself = { artifactLocation: { uri: relativeUri([...(namespace ? [namespace] : []), kind, name]) } };
  return {
    physicalLocation: isOnDisk(file) ? physicalLocation(file, region) : itself,
    logicalLocations: [{ name, fullyQualifiedName: objectName(object), kind: 'resource' }],
  };
}

function notificationsOf({ problems, notes, objects }: Report): object[] {
  return [
    ...problems.map((problem) => {
      const { file, line } = problem;
      const locations = isOnDisk(file) ? [{ physicalLocation: physicalLocation(file, line ? { startLine: line } : undefined) }] : undefined;
      return { level: 'error', message: message(problemText(problem)), locations };
    }),
    ...notes.map((note) => ({ level: 'note', message: message(note) })),
    ...uncheckedGroups(objects).map((group) => ({ level: 'warning', message: message(uncheckedText(group)) })),
  ];
}

export function renderSarif(report: Report, { now }: RenderOptions): string {
  const resultOf = (object: ReportObject, finding: ReportFinding, exemption?: string): object => {
    const { rule, severity, fix, path, identity, known } = finding;
    const fingerprint = createHash('sha256')
      .update(JSON.stringify([objectName(object), rule, identity]))
      .digest('hex');
    return {
      ruleId: rule,
      level: levels[severity],
      message: message(`${objectName(object)}: ${messageText(finding, now)} Fix: ${fix}`),
      locations: [locationOf(object, finding)],
      partialFingerprints: { 'kedaKafkaFinding/v1': fingerprint },
      baselineState: report.summary.known === undefined ? undefined : known || exemption !== undefined ? 'unchanged' : 'new',
      suppressions: exemption === undefined ? [] : [{ kind: 'inSource', justification: exemption }],
      properties: { path },
    };
  };
  const descriptors = rules.map(({ id, summary, severity }) => ({
    id,
    shortDescription: message(summary),
    help: message(`Run: kubectl keda-kafka explain ${id}`),
    defaultConfiguration: { level: levels[severity] },
  }));
  const run = {
    tool: { driver: { name: manifest.name, semanticVersion: manifest.version, rules: descriptors } },
    invocations: [{ executionSuccessful: exitCode(report) !== 2, toolExecutionNotifications: notificationsOf(report) }],
    columnKind: 'utf16CodeUnits',
    results: subjectsOf(report).flatMap((object) => [
      ...object.findings.map((finding) => resultOf(object, finding)),
      ...object.exempted.map((finding) => resultOf(object, finding, finding.reason)),
    ]),
  };
  return terminalJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
}
