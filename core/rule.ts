import type { Fact, Unknown } from './fact.ts';
import type { Edit, Finding, Severity } from './finding.ts';
import type { SettingName } from './keda/parse/input.ts';
import type { Path } from './objects.ts';
import type { ObjectField } from './resolve/object.ts';
import type { Subject, Trigger } from './subject.ts';

export interface Draft extends Omit<Finding, 'rule' | 'severity' | 'identity' | 'alias'> {
  /** Tells apart several findings of a rule on one object or trigger. Never a number that an edit would change. */
  readonly about?: string;
}

/** Where a rule puts its results. */
export interface Results {
  add(severity: Severity, draft: Draft): void;
  unchecked(reason: string): void;
  /** The fact's value. When it is unknown, the rule is listed as unchecked. */
  need<T>(fact: Fact<T> | Unknown): T | undefined;
  readonly ruleIds: ReadonlySet<string>;
}

/** Defaults that a policy can change. Text is a duration, which the rule receives in seconds. */
export type OptionDefaults = Readonly<Record<string, number | string>>;
export type Options<Defaults extends OptionDefaults> = Readonly<Record<keyof Defaults, number>>;

export interface Rule<Defaults extends OptionDefaults = OptionDefaults> {
  readonly id: string;
  readonly summary: string;
  /** The worst that it reports by default. */
  readonly severity: Severity;
  readonly options?: Defaults;
  readonly scaledObjectsOnly?: boolean;
  readonly notAtAdmission?: boolean;
  /** The rule is unchecked when one of these is unknown or refused. */
  readonly fields?: readonly ObjectField[];
  readonly settings?: readonly SettingName[];
  checkObject?(subject: Subject, results: Results, options: Options<Defaults>): void;
  checkTrigger?(trigger: Trigger, subject: Subject, results: Results, options: Options<Defaults>): void;
}

export function defineRule<const Defaults extends OptionDefaults>(rule: Rule<Defaults>): Rule {
  return rule;
}

/** Keeps a product such as 1.1 × 375 from landing a hair past its limit. */
export const slack = 1e-9;

/** The fields that decide whether an object sleeps. */
export const sleepFields: readonly ObjectField[] = ['minReplicaCount', 'idleReplicaCount'];
/** The settings that decide whether a trigger is capped. */
export const capSettings: readonly SettingName[] = ['allowIdleConsumers', 'ensureEvenDistributionOfPartitions'];

export function setTo(path: Path, value: unknown): Edit[] {
  return [{ op: 'set', path, value }];
}

export function remove(path: Path): Edit[] {
  return [{ op: 'remove', path }];
}
