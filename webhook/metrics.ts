import { Counter, Histogram } from 'prom-client';
import type { ReadReport } from '../facts/kafka/pool.ts';
import { createRegistry, readGauge, type Sample } from '../service/metrics.ts';
import type { Reviewed } from './admission/server.ts';
import type { AuditResult } from './audit/loop.ts';

const prefix = 'keda_kafka_';
const verdicts: readonly Reviewed['verdict'][] = ['admitted', 'warned', 'denied', 'off', 'fault'];
const buckets = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4];

export class WebhookMetrics {
  readonly registry = createRegistry();
  readonly refusals = this.counter('refused_requests_total', 'Requests that were not a usable AdmissionReview.', []);
  readonly auditWrites = this.counter('audit_writes_total', 'Reports and Events written.', ['what', 'outcome']);
  private readonly admissions = this.counter('admissions_total', 'Reviews. Those with verdict off or fault were not checked.', ['verdict']);
  private readonly admissionFindings = this.counter('admission_findings_total', 'Findings in reviews, whatever the mode.', [
    'rule',
    'severity',
  ]);
  private readonly admissionSeconds = this.histogram('admission_duration_seconds', 'Time to answer a review.', []);
  private readonly reads = this.counter('kafka_reads_total', 'Rounds of Kafka reads: ok, or the stage that failed.', [
    'kafka_cluster',
    'outcome',
  ]);
  private readonly readSeconds = this.histogram('kafka_read_duration_seconds', 'Time for a round of Kafka reads.', ['kafka_cluster']);
  private readonly lastRead = new Map<string, number>();
  private audit: AuditResult | undefined;
  private auditedAt: number | undefined;

  constructor() {
    // A counter that starts at its first increment hides that increment from an alert.
    for (const verdict of verdicts) this.admissions.inc({ verdict }, 0);
    this.gauges('facts_age_seconds', 'Time since Kafka was last read without a failure.', ['kafka_cluster'], () =>
      [...this.lastRead].map(([cluster, at]) => [{ kafka_cluster: cluster }, (performance.now() - at) / 1000]),
    );
    this.gauge('audit_objects', 'Objects in the last audit.', () => this.audit?.tally.objects);
    this.gauge('audit_duration_seconds', 'How long the last audit took, writes apart.', () => this.audit?.seconds);
    this.gauge(
      'audit_completed_timestamp_seconds',
      'When this replica last completed an audit; 0 if never.',
      () => (this.auditedAt ?? 0) / 1000,
    );
    this.gauges('audit_findings', 'Findings of the last audit.', ['rule', 'severity'], () => this.audit?.tally.byRule.values() ?? []);
    this.gauges(
      'object_findings',
      'Errors and warnings of the last audit.',
      ['kind', 'namespace', 'name', 'rule', 'severity'],
      () => this.audit?.tally.byObject.values() ?? [],
    );
  }

  /** The series is absent while `read` gives undefined. */
  gauge(name: string, help: string, read: () => number | boolean | undefined): void {
    this.gauges(name, help, [], () => {
      const value = read();
      return value === undefined ? [] : [[{}, Number(value)]];
    });
  }

  gauges(name: string, help: string, labelNames: string[], read: () => Iterable<Sample>): void {
    readGauge(this.registry, prefix + name, help, labelNames, read);
  }

  reviewed({ verdict, findings, seconds }: Reviewed): void {
    this.admissions.inc({ verdict });
    this.admissionSeconds.observe(seconds);
    for (const { rule, severity } of findings) this.admissionFindings.inc({ rule, severity });
  }

  kafkaRead({ target, outcome, durationMs }: ReadReport): void {
    this.reads.inc({ kafka_cluster: target, outcome });
    this.readSeconds.observe({ kafka_cluster: target }, durationMs / 1000);
    if (outcome === 'ok') this.lastRead.set(target, performance.now());
  }

  /** Undefined when this replica is no longer the one that audits. */
  audited(result: AuditResult | undefined): void {
    this.audit = result;
    if (result) this.auditedAt = Date.now();
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: prefix + name, help, labelNames, registers: [this.registry] });
  }

  private histogram(name: string, help: string, labelNames: string[]): Histogram {
    return new Histogram({ name: prefix + name, help, labelNames, buckets, registers: [this.registry] });
  }
}
