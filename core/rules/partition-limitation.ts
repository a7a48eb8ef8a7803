import { countedPartitions } from '../keda/settings.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { plural } from '../text.ts';

export default defineRule({
  id: 'partition-limitation',
  summary: 'partitionLimitation misses or hides partitions',
  severity: 'error',
  checkTrigger(trigger, _subject, results) {
    const written = trigger.input.metadata.get('partitionLimitation');
    if (!written || (written.state === 'text' && !written.text.trim())) return;
    const doubt = trigger.doubts.get('partitionLimitation') ?? trigger.doubts.get('topics');
    if (doubt) return results.unchecked(doubt);
    const { settings, topics } = trigger;
    const path = settingPath(trigger, 'partitionLimitation');
    if (!settings.partitionLimitation) {
      const why = settings.topics.length === 0 ? 'the trigger has no topic' : 'its ranges run backwards';
      const fix = settings.topics.length === 0 ? 'Set topic, or remove partitionLimitation.' : 'Write each range from low to high.';
      return results.add('warning', { path, message: `KEDA ignores partitionLimitation because ${why}.`, fix });
    }

    const sizes = topics.flatMap(({ partitions }) => results.need(partitions) ?? []);
    if (sizes.length < topics.length) return;
    const total = sizes.reduce((sum, size) => sum + size, 0);
    const largest = sizes.reduce((most, size) => Math.max(most, size), 0);
    const counted = sizes.reduce((sum, size) => sum + countedPartitions(settings, size), 0);
    const highest = settings.partitionLimitation.at(-1)?.[1] ?? 0;
    const fix = `Name partitions within 0-${largest - 1}, or remove partitionLimitation.`;

    if (counted === 0) {
      const message = `partitionLimitation matches none of the partitions 0-${largest - 1}, so KEDA sees no lag.`;
      results.add('error', { path, message, fix, curableBySibling: true });
    } else if (highest >= largest) {
      results.add('warning', {
        path,
        message: `partitionLimitation names partition ${highest}, but partitions are 0-${largest - 1}; ${counted} of ${total} count.`,
        fix,
      });
    } else if (counted < total) {
      results.add('info', {
        path,
        message: `partitionLimitation hides ${plural(total - counted, 'partition')} of ${total}; lag there never adds a replica.`,
        fix: 'Balance the producers over all partitions, and remove partitionLimitation.',
      });
    }
  },
});
