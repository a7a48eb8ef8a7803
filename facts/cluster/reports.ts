import { createHash } from 'node:crypto';
import type { Finding, Judgement, Severity } from '../../core/finding.ts';
import { asInteger, asList, asRecord, asText, dig, formatPath, type KubeObject, type Path } from '../../core/objects.ts';
import type { ClusterClient, Selection } from './client.ts';

export interface ReportKind {
  readonly apiVersion: string;
  readonly kind: string;
}

/** A Report as the audit last wrote it. It is written only when its findings change, so the numbers in them are from `writtenAt`. */
export interface StoredReport extends Judgement {
  readonly subject: { readonly kind: string; readonly namespace: string; readonly name: string; readonly uid: string };
  readonly writtenAt: Date;
}

const source = 'keda-kafka';
const formatLabel = 'keda-kafka/report-format';
const formatVersion = 'v1';

const reportKinds: readonly ReportKind[] = [
  { apiVersion: 'openreports.io/v1alpha1', kind: 'Report' },
  { apiVersion: 'wgpolicyk8s.io/v1alpha2', kind: 'PolicyReport' },
];

const outcomes = {
  error: { result: 'fail', severity: 'high' },
  warning: { result: 'warn', severity: 'medium' },
  info: { result: 'warn', severity: 'info' },
} as const;

/** Undefined when the cluster has neither definition. */
export async function servedReportKind(client: ClusterClient): Promise<ReportKind | undefined> {
  for (const kind of reportKinds) if (await client.discovery.find(kind)) return kind;
  return undefined;
}

export function ourReports(kind: ReportKind, namespace?: string): Selection {
  return { ...kind, namespace, labelSelector: `${formatLabel}=${formatVersion}` };
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

export function reportName({ kind, metadata: { name = '' } }: KubeObject): string {
  return `${source}-${kind.toLowerCase()}-${name.length > 200 ? digest(name) : name}`;
}

export function toReport(kind: ReportKind, object: KubeObject, { findings, exempted, unchecked }: Judgement, now: Date): KubeObject {
  const { name, namespace, uid } = object.metadata;
  const owner = { apiVersion: object.apiVersion, kind: object.kind, name, uid };
  const common = { source, category: 'Kafka autoscaling', timestamp: { seconds: Math.floor(now.getTime() / 1000), nanos: 0 } };
  const resultOf = ({ rule, severity, path, message, fix }: Finding, exemption?: string): { result: string } => ({
    ...common,
    ...{ policy: rule, message, scored: severity !== 'info', properties: { path: formatPath(path), fix, exemption } },
    ...outcomes[severity],
    ...(exemption !== undefined && { result: 'skip' }),
  });
  const results = [
    ...findings.map((finding) => resultOf(finding)),
    ...exempted.map((finding) => resultOf(finding, finding.reason)),
    ...unchecked.map(({ rules, reason }) => ({
      ...common,
      policy: 'unchecked',
      result: 'skip',
      message: reason,
      properties: { rules: rules.join() },
    })),
  ];
  if (findings.length === 0)
    results.unshift({ ...common, ...{ policy: 'checked', message: 'No finding from the rules that ran.' }, result: 'pass' });
  const count = (wanted: string): number => results.filter(({ result }) => result === wanted).length;
  const labels = { 'app.kubernetes.io/managed-by': source, [formatLabel]: formatVersion };
  const metadata = { name: reportName(object), namespace, labels, ownerReferences: [owner] };
  const summary = { pass: count('pass'), fail: count('fail'), warn: count('warn'), error: 0, skip: count('skip') };
  return { ...kind, metadata, scope: { ...owner, namespace }, summary, results };
}

/** The inverse of `formatPath`. */
function parsePath(text: string): Path {
  return [...text.matchAll(/\[(\d+|"(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-f]{4})*")\]|(\w+)/g)].map(
    ([, bracketed, plain]) => plain ?? (JSON.parse(bracketed?.replace(/^0+\B|\p{Cc}/gu, '') ?? '') as string | number),
  );
}

export function fromReport(report: KubeObject): StoredReport {
  const text = (value: unknown): string => asText(value) ?? '';
  const { kind, namespace, name, uid } = asRecord(report.scope);
  const stored: StoredReport = {
    subject: { kind: text(kind), namespace: text(namespace), name: text(name), uid: text(uid) },
    writtenAt: new Date(1000 * (asInteger(dig(report, 'results', 0, 'timestamp', 'seconds')) ?? 0)),
    findings: [],
    exempted: [],
    unchecked: [],
  };
  for (const result of asList(report.results).map(asRecord)) {
    const { path, fix, exemption, rules } = asRecord(result.properties);
    const severity = (Object.keys(outcomes) as Severity[]).find((ours) => outcomes[ours].severity === result.severity);
    if (rules !== undefined) stored.unchecked.push({ rules: text(rules).split(','), reason: text(result.message) });
    if (!severity) continue;
    const finding = {
      rule: text(result.policy),
      severity,
      path: parsePath(text(path)),
      message: text(result.message),
      fix: text(fix),
      identity: '',
    };
    if (exemption === undefined) stored.findings.push(finding);
    else stored.exempted.push({ ...finding, reason: text(exemption) });
  }
  return stored;
}

/** The audit's Reports in one namespace, or in all. None when the cluster has no Report definition. */
export async function readReports(client: ClusterClient, namespace?: string): Promise<StoredReport[]> {
  const kind = await servedReportKind(client);
  return kind ? (await client.list(ourReports(kind, namespace))).map(fromReport) : [];
}
