import type { Evaluation } from '../core/evaluation.ts';
import { valueOf } from '../core/fact.ts';
import { severityRank, type Finding, type Problem } from '../core/finding.ts';
import type { ComponentHealth } from '../core/keda/health.ts';
import { proposeReplicas } from '../core/keda/hpa.ts';
import { partitionLag } from '../core/keda/metric.ts';
import { formatPath } from '../core/objects.ts';
import type { Level } from '../core/policy/policy.ts';
import type { Source } from '../core/source.ts';
import type { Subject, Trigger } from '../core/subject.ts';
import { markKnown, type Baseline } from './baseline.ts';
import { clusterObject, origin, partitionLags, reportVersion, uid } from './model.ts';
import type { Report, ReportFinding, ReportObject, ReportTrigger } from './model.ts';
import { overviewOf, tallyOf } from './overview.ts';

export interface StoredFindings {
  readonly subject: { readonly kind: string; readonly namespace: string; readonly name: string; readonly uid: string };
  readonly writtenAt: Date;
  readonly findings: readonly Finding[];
}

export interface ReportInput {
  readonly objects: readonly ReportObject[];
  readonly problems?: readonly Problem[];
  /** Sentences about the run, such as what could not be listed. They do not change the exit code. */
  readonly notes?: readonly string[];
  readonly scope?: string;
  readonly baseline?: Baseline;
  /** The cluster's Reports. Where Kafka could not be read, they stand in for the rules that could not run. */
  readonly stored?: readonly StoredFindings[];
  /** Makes it an audit. `level` is the policy's for keda-unhealthy. */
  readonly audit?: { readonly health?: readonly ComponentHealth[]; readonly level?: Level };
}

export function reportFinding(finding: Finding, source: Source | undefined): ReportFinding {
  const { rule, severity, path, message, fix, edits, identity, alias } = finding;
  const location = source?.locate(path);
  return {
    rule,
    severity,
    path: formatPath(path),
    line: location?.line,
    column: location?.column,
    message,
    fix,
    fixable: Boolean(edits?.length),
    identity,
    alias,
    [origin]: location && { path, location },
  };
}

function reportTrigger(trigger: Trigger, { scaling }: Subject): ReportTrigger {
  const { index, settings, doubts, parsed, raw } = trigger;
  const poll = valueOf(trigger.poll);
  const reading = poll && 'metric' in poll ? poll : undefined;
  const counted = valueOf(trigger.counted);
  const ends = valueOf(counted?.end);
  const { secret } = parsed.origins.topic;
  const target = { target: settings.lagThreshold, metricType: 'AverageValue' } as const;
  const decidesAlone = !scaling.usesModifiers && raw.metricType !== 'Value';
  return {
    index,
    topics: doubts.has('topics') ? undefined : secret ? [secret] : settings.topics,
    lagThreshold: doubts.has('lagThreshold') ? undefined : settings.lagThreshold,
    partitions: valueOf(trigger.partitions),
    lag: reading?.lag,
    metric: reading?.metric,
    active: reading?.active,
    wantedReplicas: reading && decidesAlone ? Math.max(0, proposeReplicas(reading.metric, target, 1, 1, { up: 0, down: 0 })) : undefined,
    error: poll && 'error' in poll ? poll.error : undefined,
    unreachable: trigger.access?.access?.stage,
    [partitionLags]:
      reading && counted && ends && (() => counted.committed.map((commit, at) => partitionLag(settings, ends[at] ?? 0, commit))),
  };
}

export function needsStoredFindings(object: ReportObject): boolean {
  return object[uid] !== undefined && object.triggers.some(({ unreachable }) => unreachable);
}

function withStoredFindings(object: ReportObject, stored: StoredFindings | undefined): ReportObject {
  if (!stored || !needsStoredFindings(object)) return object;
  const { findings, unchecked } = object;
  const ran = (rule: string): boolean => !unchecked.some(({ rules }) => rules.includes(rule)) || findings.some((own) => own.rule === rule);
  const storedAt = stored.writtenAt.toISOString();
  const added = stored.findings.filter(({ rule }) => !ran(rule)).map((finding) => ({ ...reportFinding(finding, undefined), storedAt }));
  return { ...object, findings: [...findings, ...added].sort((a, b) => severityRank[b.severity] - severityRank[a.severity]) };
}

export function reportObject(evaluation: Evaluation): ReportObject {
  const { subject, source, unchecked } = evaluation;
  const { object, namespace, name, scaling, doubts } = subject;
  return {
    kind: object.kind,
    namespace,
    name,
    file: source?.file,
    replicas: doubts.has('minReplicaCount') || doubts.has('maxReplicaCount') ? undefined : { min: scaling.min, max: scaling.max },
    findings: evaluation.findings.map((finding) => reportFinding(finding, source)),
    exempted: evaluation.exempted.map((finding) => ({ ...reportFinding(finding, source), reason: finding.reason })),
    unchecked,
    triggers: subject.triggers.map((trigger) => reportTrigger(trigger, subject)),
    [uid]: subject.origin === 'cluster' ? object.metadata.uid : undefined,
  };
}

function clusterFindings({ health = [], level = 'error' }: NonNullable<ReportInput['audit']>): ReportFinding[] {
  if (level === 'off') return [];
  const fix = 'Check that KEDA is installed, and read the events and logs of its pods.';
  return health
    .filter(({ state }) => state === 'unhealthy')
    .map(({ component, detail }) => ({
      rule: 'keda-unhealthy',
      severity: level,
      path: '',
      message: detail,
      fix,
      fixable: false,
      identity: component,
    }));
}

export function buildReport({ objects: judged, problems = [], notes = [], scope, baseline, stored = [], audit }: ReportInput): Report {
  const byUid = new Map<string | undefined, StoredFindings>(stored.map((each) => [each.subject.uid, each]));
  const objects = judged.map((object) => withStoredFindings(object, byUid.get(object[uid])));
  const findings = audit ? clusterFindings(audit) : [];
  const subjects = [clusterObject(findings), ...objects];
  const known = baseline && markKnown(subjects, baseline);
  return {
    version: reportVersion,
    summary: { ...tallyOf(subjects), objects: objects.length, ...(baseline && { known }) },
    scope,
    objects,
    problems,
    notes,
    audit: audit && { health: audit.health ?? [], findings, ...overviewOf(objects) },
  };
}
