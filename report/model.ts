import type { Problem, Severity, Unchecked } from '../core/finding.ts';
import type { ComponentHealth } from '../core/keda/health.ts';
import type { Path } from '../core/objects.ts';
import type { Location } from '../core/source.ts';

// This is `-o json`. What only some formats show is kept under symbols, which JSON leaves out.
export const origin = Symbol('origin');
export const partitionLags = Symbol('partitionLags');
export const uid = Symbol('uid');

export const reportVersion = 1;

export interface ReportFinding {
  readonly rule: string;
  readonly severity: Severity;
  readonly path: string;
  readonly line?: number;
  readonly column?: number;
  readonly message: string;
  readonly fix: string;
  /** The `fix` command can make the change. */
  readonly fixable: boolean;
  readonly identity: string;
  readonly alias?: string;
  /** It is in the baseline, so it does not fail the run. */
  known?: true;
  /** It was taken from the stored Report of this time, as Kafka could not be read. */
  readonly storedAt?: string;
  readonly [origin]?: { readonly path: Path; readonly location: Location };
}

export interface ReportExemption extends ReportFinding {
  readonly reason: string;
}

/** What is not known is left out. */
export interface ReportTrigger {
  readonly index: number;
  /** As the trigger names them, or the reference to the Secret that does. */
  readonly topics?: readonly string[];
  readonly lagThreshold?: number;
  readonly partitions?: number;
  readonly lag?: number;
  readonly metric?: number;
  readonly active?: boolean;
  /** The replicas that the metric asks for, before the bounds. */
  readonly wantedReplicas?: number;
  /** Why KEDA's poll would fail. */
  readonly error?: string;
  /** The stage at which we failed to read Kafka. */
  readonly unreachable?: string;
  readonly [partitionLags]?: () => number[];
}

export interface ReportObject {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly file?: string;
  readonly replicas?: { readonly min: number; readonly max: number };
  readonly findings: ReportFinding[];
  readonly exempted: ReportExemption[];
  readonly unchecked: readonly Unchecked[];
  readonly triggers: ReportTrigger[];
  /** Of a stored object. */
  readonly [uid]?: string;
}

export interface Tally {
  objects: number;
  errors: number;
  warnings: number;
  infos: number;
}

export interface UncheckedGroup extends Unchecked {
  objects: number;
}

export interface Exemption {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly rule: string;
  readonly reason: string;
}

/** Lists are worst first. */
export interface Overview {
  readonly namespaces: (Tally & { readonly namespace: string })[];
  readonly rules: (Tally & { readonly rule: string })[];
  readonly exemptions: Exemption[];
  readonly unchecked: UncheckedGroup[];
}

export interface Audit extends Overview {
  /** Empty when no cluster was asked. */
  readonly health: readonly ComponentHealth[];
  /** Faults of the whole cluster. */
  readonly findings: ReportFinding[];
}

export interface Report {
  readonly version: typeof reportVersion;
  /** The counts include known findings. `known` is set when there is a baseline. */
  readonly summary: Tally & { readonly known?: number };
  /** What was looked at, such as a context or folders. */
  readonly scope?: string;
  readonly objects: ReportObject[];
  readonly problems: readonly Problem[];
  readonly notes: readonly string[];
  readonly audit?: Audit;
}

export interface RenderOptions {
  readonly colour?: boolean;
  /** What JUnit counts as a failure. */
  readonly failOn?: Severity;
  /** For the age of stored findings, and the date on the HTML page. */
  readonly now?: Date;
}

/** Lets faults of the whole cluster be listed like an object's. */
export function clusterObject(findings: ReportFinding[]): ReportObject {
  return { kind: 'Cluster', name: 'KEDA', findings, exempted: [], unchecked: [], triggers: [] };
}

/** The objects, after the cluster itself when that has findings. */
export function subjectsOf({ objects, audit }: Report): ReportObject[] {
  return audit?.findings.length ? [clusterObject(audit.findings), ...objects] : objects;
}
