import { condition } from '../conditions.ts';
import { valueOf } from '../fact.ts';
import { asInteger, asText, dig, type KubeObject } from '../objects.ts';
import { settingPath, show } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { plural } from '../text.ts';

export default defineRule({
  id: 'group-mismatch',
  summary: 'The consumer group does not seem to be the one that reads the topic',
  severity: 'warning',
  options: { readyFor: '5m' },
  settings: ['consumerGroup', 'topics'],
  checkTrigger(trigger, { workload, surroundings }, results, { readyFor }) {
    if (trigger.group.state === 'unknown') return results.unchecked(trigger.group.reason);
    const group = valueOf(trigger.group);
    if (trigger.topics.some(({ name, live }) => live.state !== 'known' || group?.offsets.has(name))) return;
    const name = show(trigger, 'consumerGroup', trigger.settings.consumerGroup);
    const finding = {
      path: settingPath(trigger, trigger.parsed.origins.consumerGroup.key),
      fix: 'Set consumerGroup and topic to what the application uses.',
    };

    if (group?.offsets.size) {
      const message = `Group ${name} commits on ${plural(group.offsets.size, 'other topic')}, and never on this trigger's.`;
      if (trigger.settings.topics.length > 0) results.add('warning', { ...finding, message });
    } else if (!group?.members) {
      const running = results.need(workload);
      const seconds = running ? secondsReady(running, surroundings.now) : 0;
      const message = `The workload has been ready for ${Math.floor(seconds / 60)} minutes, yet group ${name} has no members and no commits.`;
      if (seconds >= readyFor) results.add('warning', { ...finding, message });
    }
  },
});

function secondsReady(workload: KubeObject, now: number): number {
  if (!asInteger(dig(workload.status, 'readyReplicas'))) return 0;
  const available = condition(workload, 'Available');
  // A StatefulSet has no such condition.
  const since = available.type
    ? available.status === 'True' && asText(available.lastTransitionTime)
    : asText(workload.metadata.creationTimestamp);
  return (since && (now - Date.parse(since)) / 1000) || 0;
}
