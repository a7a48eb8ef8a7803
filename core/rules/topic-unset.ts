import { valueOf } from '../fact.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';

export default defineRule({
  id: 'topic-unset',
  summary: 'The trigger names no topic',
  severity: 'error',
  settings: ['topics'],
  checkTrigger(trigger, _subject, results) {
    const { settings, group } = trigger;
    if (settings.topics.length > 0) return;
    const finding = { path: settingPath(trigger, 'topic'), fix: 'Set topic to the topic that the workload reads.' };
    if (settings.type === 'apache-kafka') {
      const message = 'With no topic, apache-kafka counts every topic of the cluster, and fails while the group has no members.';
      return results.add('error', { ...finding, message });
    }
    if (group.state === 'unknown') results.unchecked(group.reason);
    if (group.state !== 'unknown' && !valueOf(group)?.offsets.size) {
      results.add('warning', { ...finding, message: 'With no topic and no commits yet, KEDA counts every topic of the cluster.' });
    } else {
      results.add('info', { ...finding, message: 'With no topic, KEDA counts every topic that the group has commits on, old ones too.' });
    }
  },
});
