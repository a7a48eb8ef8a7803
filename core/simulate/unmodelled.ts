import { behaviorPath, readBehavior } from '../keda/hpa-behavior.ts';
import { modifiersOf } from '../keda/scaling-spec.ts';
import { asText, dig } from '../objects.ts';
import { pauses } from '../rules/paused.ts';
import type { Subject } from '../subject.ts';
import { quote } from '../text.ts';

/** Doubt about where the topic is does not matter once its partitions are known. */
const harmlessDoubts = new Set<string>(['bootstrapServers', 'consumerGroup', 'topics']);
const scalingFields = ['minReplicaCount', 'maxReplicaCount', 'idleReplicaCount', 'cooldownPeriod', 'pollingInterval'] as const;

function formulaReasons(subject: Subject): string[] {
  const { formula, target } = modifiersOf(subject);
  const bare = subject.triggers.length === 1 && asText(formula)?.trim() === subject.triggers[0]?.name && Number(target) > 0;
  return subject.scaling.usesModifiers && !bare
    ? ['scalingModifiers is modelled only when the formula is the name of the only trigger.']
    : [];
}

function triggerReasons({ triggers }: Subject): string[] {
  const readers = new Map<string, string>();
  return triggers.flatMap(({ index, doubts, parsed, raw, settings }) => {
    const reasons = [...doubts].filter(([setting]) => !harmlessDoubts.has(setting)).map(([, reason]) => reason);
    if (parsed.refusals.length > 0 || raw.metricType === 'Utilization') reasons.push('KEDA refuses it; `check` says why.');
    const reader = [settings.consumerGroup, ...settings.bootstrapServers].join();
    if (settings.topics.some((topic) => (readers.get(topic) ?? reader) !== reader)) {
      reasons.push('Another trigger reads its topic with another consumerGroup or cluster.');
    }
    for (const topic of settings.topics) readers.set(topic, reader);
    return [...new Set(reasons)].map((reason) => `Trigger ${index}: ${reason}`);
  });
}

/** Sentences that name what the simulator cannot model in an object. */
export function unmodelled(subject: Subject): string[] {
  const { isJob, object, otherTriggers, doubts, scaling } = subject;
  if (isJob) return ['A ScaledJob is not modelled: how long each job consumes is up to its code.'];
  const { up, down } = readBehavior(dig(object, ...behaviorPath));
  const policies = [...up.policies, ...down.policies];
  return [
    ...[...new Set(otherTriggers)].map((type) => `A ${quote(type)} trigger is not modelled: traffic does not say what it would report.`),
    ...pauses(object).map(([annotation, effect]) => `${annotation} ${effect}.`),
    ...scalingFields.flatMap((field) => doubts.get(field) ?? []),
    ...(scaling.pollingInterval === 0 ? ['pollingInterval is 0.'] : []),
    ...(scaling.max === 0 ? ['maxReplicaCount is 0.'] : []),
    ...(policies.some(({ value, periodSeconds }) => value < 1 || periodSeconds < 1)
      ? ['An HPA policy lacks its value or periodSeconds.']
      : []),
    ...formulaReasons(subject),
    ...triggerReasons(subject),
  ];
}
