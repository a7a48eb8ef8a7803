import { parseDuration } from '../duration.ts';
import type { Rule } from '../rule.ts';
import { rules } from '../rules/index.ts';
import type { ClusterPolicy, Level, Override, Policy, RuleSettings } from './policy.ts';

/** A rule with a policy's settings applied. */
export interface PlannedRule extends Omit<Rule, 'summary' | 'options'> {
  /** Replaces the rule's own severities. */
  readonly level: Level | undefined;
  readonly options: Readonly<Record<string, number>>;
}

function planRule(rule: Rule, layers: readonly (RuleSettings | undefined)[]): PlannedRule {
  const merged: Record<string, unknown> = { ...rule.options };
  for (const layer of layers) {
    const setting = layer?.[rule.id];
    Object.assign(merged, typeof setting === 'string' ? { severity: setting } : setting);
  }
  const { severity, ...values } = merged;
  const options = Object.entries(values).map(([name, value]) => [name, typeof value === 'string' ? parseDuration(value) : value]);
  // Every field is set, so that all rules have one shape and the loop over them stays quick.
  return {
    id: rule.id,
    severity: rule.severity,
    scaledObjectsOnly: rule.scaledObjectsOnly,
    notAtAdmission: rule.notAtAdmission,
    fields: rule.fields,
    settings: rule.settings,
    checkObject: rule.checkObject?.bind(rule),
    checkTrigger: rule.checkTrigger?.bind(rule),
    level: severity as Level | undefined,
    options: Object.fromEntries(options) as Record<string, number>,
  };
}

interface PlanNode {
  plan?: readonly PlannedRule[];
  readonly next: WeakMap<object, PlanNode>;
}

const plans: PlanNode = { next: new WeakMap() };

function step(node: PlanNode, layer: object | undefined): PlanNode {
  if (!layer) return node;
  let next = node.next.get(layer);
  if (!next) node.next.set(layer, (next = { next: new WeakMap() }));
  return next;
}

/** Every rule, in order, under the policy's settings, then the cluster's, then those of each matching override. */
export function planFor(policy: Policy, cluster: ClusterPolicy | undefined, overrides: readonly Override[]): readonly PlannedRule[] {
  let node = step(step(plans, policy.rules), cluster?.rules);
  for (const override of overrides) node = step(node, override.rules);
  return (node.plan ??= rules.map((rule) =>
    planRule(rule, [policy.rules, cluster?.rules, ...overrides.map((override) => override.rules)]),
  ));
}
