import type { Finding } from '../../core/finding.ts';
import { formatPath, type KubeObject } from '../../core/objects.ts';
import { digest } from '../../facts/cluster/reports.ts';

/** What must change for a finding to count as another one. Its numbers move with the lag, and do not. */
export function findingKey({ rule, severity, path }: Finding): string {
  return `${rule} ${severity} ${formatPath(path)}`;
}

/** The name follows from the finding, so that a new leader cannot repeat an Event that is still stored. */
export function toEvent({ apiVersion, kind, metadata: { name = '', namespace, uid } }: KubeObject, finding: Finding): KubeObject {
  const now = new Date().toISOString();
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `keda-kafka.${digest(`${uid ?? ''} ${findingKey(finding)}`)}`, namespace },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    type: 'Warning',
    reason: finding.severity === 'error' ? 'KedaKafkaError' : 'KedaKafkaWarning',
    message: `[${finding.rule}] ${formatPath(finding.path)}: ${finding.message} ${finding.fix}`.slice(0, 1024),
    source: { component: 'keda-kafka' },
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
  };
}
