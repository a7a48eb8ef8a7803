import type { Fact } from './fact.ts';
import { severityRank, type Judgement, type Severity } from './finding.ts';
import { clusterFor, inBaseline, overridesFor } from './policy/lookup.ts';
import { planFor, type PlannedRule } from './policy/plan.ts';
import type { Policy } from './policy/policy.ts';
import type { Draft, Results } from './rule.ts';
import { ruleIds } from './rules/index.ts';
import type { Subject, Trigger } from './subject.ts';

function topicIdentity({ parsed, settings }: Trigger): string {
  return parsed.origins.topic.secret ?? settings.topics.toSorted().join();
}

/** Runs rules over one object, applying the policy's levels, its baseline and the object's exemptions to what they report. */
class Judging implements Results {
  readonly ruleIds = ruleIds;
  readonly judgement: Judgement = { findings: [], exempted: [], unchecked: [] };
  #rule!: PlannedRule;
  #trigger: Trigger | undefined;

  constructor(
    readonly subject: Subject,
    readonly policy: Policy,
  ) {}

  run(rule: PlannedRule, trigger: Trigger | undefined): void {
    const { subject } = this;
    const level = rule.level ?? rule.severity;
    if (level === 'off' || (rule.scaledObjectsOnly && subject.isJob)) return;
    // Admission shows no infos.
    if (subject.origin === 'admission' && (rule.notAtAdmission || level === 'info')) return;
    this.#rule = rule;
    this.#trigger = trigger;
    const doubt = this.#doubt();
    if (doubt) this.unchecked(doubt);
    else if (trigger) rule.checkTrigger?.(trigger, subject, this, rule.options);
    else rule.checkObject?.(subject, this, rule.options);
  }

  #doubt(): string | undefined {
    const { fields, settings } = this.#rule;
    const { doubts, triggers } = this.subject;
    const field = doubts.size > 0 && fields?.find((name) => doubts.has(name));
    if (field) return doubts.get(field);
    if (!settings) return undefined;
    for (const trigger of this.#trigger ? [this.#trigger] : triggers) {
      const setting = trigger.doubts.size > 0 && settings.find((name) => trigger.doubts.has(name));
      if (setting) return trigger.doubts.get(setting);
    }
    return undefined;
  }

  add(ownSeverity: Severity, { path, message, fix, edits, excess, curableBySibling, about = '' }: Draft): void {
    const { subject, policy } = this;
    const rule = this.#rule.id;
    const level = (this.#rule.level ?? ownSeverity) as Severity;
    const severity = level === 'error' && inBaseline(policy, subject.namespace, subject.name, rule) ? 'warning' : level;
    const trigger = this.#trigger;
    const identity = trigger ? `${topicIdentity(trigger)}:${about}` : about;
    const alias = trigger?.name ? `${trigger.name}:${about}` : undefined;
    const finding = { rule, severity, path, message, fix, edits, excess, identity, alias, curableBySibling };
    const reason = subject.tuning.exemptions.get(rule);
    if (reason && !policy.forbidExemptions?.includes(rule)) this.judgement.exempted.push({ ...finding, reason });
    else this.judgement.findings.push(finding);
  }

  unchecked(reason: string): void {
    const { id } = this.#rule;
    const entry = this.judgement.unchecked.find((other) => other.reason === reason);
    if (!entry) this.judgement.unchecked.push({ rules: [id], reason });
    else if (!entry.rules.includes(id)) entry.rules.push(id);
  }

  need<T>(fact: Fact<T>): T | undefined {
    if (fact.state === 'known') return fact.value;
    if (fact.state === 'unknown') this.unchecked(fact.reason);
    return undefined;
  }
}

export function judge(subject: Subject, policy: Policy): Judgement {
  const judging = new Judging(subject, policy);
  const overrides = overridesFor(policy, subject.namespace);
  subject.triggers.forEach((trigger, position) => {
    const plan = planFor(policy, clusterFor(policy, trigger.request.bootstrapServers, subject.namespace), overrides);
    for (const rule of plan) {
      if (rule.checkTrigger) judging.run(rule, trigger);
      // Rules about the whole object take their settings from the cluster of its first trigger.
      if (rule.checkObject && position === 0) judging.run(rule, undefined);
    }
  });
  judging.judgement.findings.sort((a, b) => severityRank[b.severity] - severityRank[a.severity]);
  return judging.judgement;
}
