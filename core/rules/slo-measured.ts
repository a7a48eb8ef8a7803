import { annotationPath, annotationPrefix } from '../annotations.ts';
import { formatSeconds } from '../duration.ts';
import { declaredRate, measuredCapacity, ratePerReplica } from '../observe/capacity.ts';
import { formatRate } from '../observe/measured.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { plural } from '../text.ts';

const annotation = `${annotationPrefix}processing-time`;

export default defineRule({
  id: 'slo-measured',
  summary: 'Measured rates contradict the declared processing time, or exceed what the partitions can carry',
  severity: 'warning',
  // The declared time is a 95th percentile, so an honest one is well above the mean.
  options: { slowerBy: 1.5, fasterBy: 4 },
  fields: ['processing-time', 'concurrency'],
  checkTrigger(trigger, subject, results, { slowerBy, fasterBy }) {
    const measured = results.need(trigger.measured);
    if (!measured) return;
    const [declared, capacity, seen] = [declaredRate(subject), measuredCapacity(measured, subject), ratePerReplica(measured, subject)];
    const contradicted = declared && seen && (seen > declared * fasterBy || (capacity && capacity * slowerBy < declared));
    if (contradicted) {
      const each = formatSeconds(subject.tuning.concurrency / seen);
      results.add('warning', {
        about: 'processing-time',
        path: annotationPath(annotation),
        message: `A replica handles ${formatRate(seen)}${capacity ? ' under backlog' : ''}, but the declared processing-time means ${formatRate(declared)}.`,
        fix: `Set ${annotation} to ${capacity ? `about ${each}` : `${each} or less`}, or correct ${annotationPrefix}concurrency; then derive lagThreshold again.`,
      });
    } else if (!capacity) {
      results.unchecked('What a replica can do shows only while all of them have a backlog for a whole window.');
    }

    const { produceRate, consumeRate = 0, group } = measured;
    const most = capacity ?? (declared && Math.max(declared, seen ?? 0));
    // A group that keeps up has shown that it can.
    if (!most || !produceRate || !group.steady || consumeRate >= 0.95 * produceRate) return;
    const partitions = results.need(trigger.partitions);
    if (!partitions || partitions * most >= produceRate) return;
    results.add('warning', {
      about: 'partitions',
      path: settingPath(trigger, trigger.parsed.origins.topic.key),
      message: `Messages arrive at ${formatRate(produceRate)}; at ${formatRate(most)} a replica, ${plural(partitions, 'partition')} can carry ${formatRate(partitions * most)}.`,
      fix: `Give the topic ${Math.ceil(produceRate / most)} partitions or more, or process faster.`,
      excess: produceRate / (partitions * most),
    });
  },
});
