import { divisors } from '../keda/metric.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule, remove } from '../rule.ts';

export default defineRule({
  id: 'uneven-partitions',
  summary: 'The partitions do not divide evenly among the replicas',
  severity: 'warning',
  fields: ['maxReplicaCount'],
  settings: ['ensureEvenDistributionOfPartitions'],
  checkTrigger(trigger, { scaling: { max } }, results) {
    const partitions = results.need(trigger.partitions);
    if (partitions === undefined) return;
    if (trigger.settings.ensureEvenDistributionOfPartitions && partitions > 3 && divisors(partitions).length === 2) {
      const path = settingPath(trigger, 'ensureEvenDistributionOfPartitions');
      results.add('warning', {
        path,
        message: `${partitions} is prime, so even distribution jumps from 1 replica straight to ${partitions}.`,
        fix: 'Remove ensureEvenDistributionOfPartitions.',
        edits: remove(path),
      });
    } else if (max > 0 && max < partitions && partitions % max !== 0) {
      const even = divisors(partitions);
      const [below, above] = [even.findLast((count) => count < max) ?? 1, even.find((count) => count > max) ?? partitions];
      results.add('info', {
        path: ['spec', 'maxReplicaCount'],
        message: `At ${max} replicas on ${partitions} partitions, some read ${Math.ceil(partitions / max)} and others ${Math.floor(partitions / max)}.`,
        fix: `Set maxReplicaCount to ${below} or ${above}.`,
      });
    }
  },
});
