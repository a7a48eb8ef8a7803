import type { Evaluation } from '../../core/evaluation.ts';
import { valueOf } from '../../core/fact.ts';
import type { Finding, Judgement } from '../../core/finding.ts';
import type { KubeObject } from '../../core/objects.ts';
import { named, type ClusterClient } from '../../facts/cluster/client.ts';
import { digest, fromReport, ourReports, reportName, servedReportKind, toReport, type ReportKind } from '../../facts/cluster/reports.ts';
import { hasStatus } from '../../facts/cluster/transport.ts';
import { WatchedObjects } from '../../facts/cluster/watched-objects.ts';
import { findingKey, toEvent } from './events.ts';

/** What is kept in memory of a stored Report. */
interface Written extends KubeObject {
  readonly subjectUid: string;
  readonly signature: string;
  readonly notable: readonly string[];
}

export interface Write {
  readonly what: 'report' | 'event';
  run(): Promise<unknown>;
}

const isNotable = ({ severity }: Finding): boolean => severity !== 'info';
const uidOf = (object: KubeObject): string => object.metadata.uid ?? '';

function signatureOf(uid: string, { findings, exempted, unchecked }: Judgement): string {
  const parts = [findings.map(findingKey), exempted.map(findingKey), unchecked.flatMap(({ rules }) => rules)];
  return digest(`${uid}\n${parts.map((part) => part.sort().join()).join('\n')}`);
}

function summarise(report: KubeObject): Written {
  const { apiVersion, kind, metadata } = report;
  const stored = fromReport(report);
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace, resourceVersion: metadata.resourceVersion },
    subjectUid: stored.subject.uid,
    signature: signatureOf(stored.subject.uid, stored),
    notable: stored.findings.filter(isNotable).map(findingKey),
  };
}

/** Knows which Reports and Events the cluster already has, and so which writes an evaluation calls for. */
export class Records {
  private reports: { readonly kind: ReportKind; readonly watch: WatchedObjects } | undefined;
  /** By object uid: the findings that have had their Event. */
  private readonly announced = new Map<string, readonly string[]>();

  constructor(private readonly client: ClusterClient) {}

  /** A Report definition may be installed or removed at any time. */
  async followReports(): Promise<void> {
    const kind = await servedReportKind(this.client);
    if (kind !== this.reports?.kind) {
      this.stop();
      this.reports = kind && { kind, watch: new WatchedObjects(this.client, ourReports(kind), { keep: summarise }) };
    }
    await this.reports?.watch.settled;
  }

  writesFor(evaluation: Evaluation): Write[] {
    return [...this.eventWrites(evaluation), ...this.reportWrites(evaluation)];
  }

  /** Forgets the objects that are no longer audited, and gives the deletions of their Reports. */
  keepOnly(objects: readonly KubeObject[]): Write[] {
    const uids = new Set(objects.map(uidOf));
    for (const uid of this.announced.keys()) if (!uids.has(uid)) this.announced.delete(uid);
    const names = new Set(objects.map((object) => `${object.metadata.namespace ?? ''}/${reportName(object)}`));
    return [...(this.reports?.watch.values() ?? [])]
      .filter(({ metadata: { namespace = '', name = '' } }) => !names.has(`${namespace}/${name}`))
      .map((report) => ({ what: 'report', run: () => this.client.delete(named(report)) }));
  }

  stop(): void {
    this.reports?.watch.stop();
  }

  private written(object: KubeObject): Written | undefined {
    const report = valueOf(this.reports?.watch.get(object.metadata.namespace, reportName(object))) as Written | undefined;
    return report?.subjectUid === uidOf(object) ? report : undefined;
  }

  private reportWrites(evaluation: Evaluation): Write[] {
    const { object } = evaluation.subject;
    const { reports } = this;
    // Without a current view of the stored Reports, every one would seem to be missing.
    if (!reports || reports.watch.brokenBecause !== undefined) return [];
    if (this.written(object)?.signature === signatureOf(uidOf(object), evaluation)) return [];
    return [{ what: 'report', run: () => this.client.apply(toReport(reports.kind, object, evaluation, new Date())) }];
  }

  private eventWrites({ subject: { object }, findings, unchecked }: Evaluation): Write[] {
    const uid = uidOf(object);
    const notable = new Map(findings.filter(isNotable).map((finding) => [findingKey(finding), finding]));
    // A finding whose rule could not run has not gone away, and is not news when Kafka returns.
    const standing = (key: string): boolean =>
      notable.has(key) || unchecked.some(({ rules }) => rules.includes(key.slice(0, key.indexOf(' '))));
    const announced = (this.announced.get(uid) ?? this.written(object)?.notable ?? []).filter(standing);
    this.announced.set(uid, announced);
    const announce = async (key: string, finding: Finding): Promise<void> => {
      await this.client.create(toEvent(object, finding)).catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
      this.announced.set(uid, [...(this.announced.get(uid) ?? []), key]);
    };
    return [...notable]
      .filter(([key]) => !announced.includes(key))
      .map(([key, finding]) => ({ what: 'event', run: () => announce(key, finding) }));
  }
}
