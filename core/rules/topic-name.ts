import { settingPath, show } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { isLegalTopicName } from '../topics.ts';

export default defineRule({
  id: 'topic-name',
  summary: 'The topic is a pattern, a list or an illegal name',
  severity: 'error',
  settings: ['topics'],
  checkTrigger(trigger, _subject, results) {
    const { topics } = trigger.settings;
    // A stray comma in a list harms nothing, unless the list has nothing else.
    for (const name of topics.length > 0 && !topics.some(Boolean) ? [''] : topics.filter(Boolean)) {
      if (isLegalTopicName(name)) continue;
      const { key } = trigger.parsed.origins.topic;
      const topic = show(trigger, 'topic', name);
      const [problem, fix] = explain(name);
      results.add('error', {
        about: topic,
        path: settingPath(trigger, key),
        message: `Topic ${topic} ${problem}.`,
        fix,
        curableBySibling: key !== 'topic',
      });
    }
  },
});

function explain(name: string): [problem: string, fix: string] {
  if (name.includes(','))
    return ['is a list, and the kafka trigger takes one topic', 'Use one trigger for each topic, or the apache-kafka trigger.'];
  if (/[*^|\\[?+]/.test(name)) return ['is a pattern, and KEDA takes only exact names', 'Name each topic in full.'];
  return ['is not a name that Kafka allows', 'Use at most 249 letters, digits, dots, underscores and hyphens.'];
}
