import { settingPath, show } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { nearMiss, quote } from '../text.ts';
import { isLegalTopicName } from '../topics.ts';

export default defineRule({
  id: 'topic-missing',
  summary: 'A named topic does not exist',
  severity: 'error',
  settings: ['topics'],
  checkTrigger(trigger, _subject, results) {
    if (trigger.settings.topics.length === 0) return;
    for (const { name, live, declared } of trigger.topics) {
      if (live.state === 'unknown') results.unchecked(live.reason);
      if (live.state !== 'absent' || !isLegalTopicName(name)) continue;
      const { key, secret } = trigger.parsed.origins.topic;
      const topic = show(trigger, 'topic', name);
      const finding = { about: topic, path: settingPath(trigger, key), curableBySibling: true };
      if (declared) {
        const message = `Topic ${topic} is declared by a KafkaTopic, but does not exist yet.`;
        results.add('warning', { ...finding, message, fix: 'Check that the KafkaTopic becomes Ready.' });
        continue;
      }
      const outcome = trigger.settings.type === 'kafka' ? 'every poll of KEDA fails' : 'KEDA counts no lag for it';
      const similar = secret ? undefined : nearMiss(name, trigger.facts.topicNames ?? []);
      const fix = `${similar ? `Did you mean ${quote(similar)}? ` : ''}Correct the name, or create the topic first.`;
      results.add('error', { ...finding, message: `Topic ${topic} does not exist, so ${outcome}.`, fix });
    }
  },
});
