import { isCapped } from '../keda/settings.ts';
import { settingPath } from '../resolve/trigger.ts';
import { capSettings, defineRule } from '../rule.ts';

export default defineRule({
  id: 'tolerance-stall',
  summary: 'Scaling can stop just short of the partition count',
  severity: 'info',
  scaledObjectsOnly: true,
  options: { partitions: 11 },
  fields: ['maxReplicaCount'],
  settings: capSettings,
  checkTrigger(trigger, { scaling }, results, options) {
    if (!isCapped(trigger.settings) || scaling.max < options.partitions) return;
    const partitions = results.need(trigger.partitions);
    if (partitions === undefined || partitions < options.partitions || scaling.max < partitions) return;
    results.add('info', {
      path: settingPath(trigger, 'allowIdleConsumers'),
      message: `KEDA caps the metric at ${partitions} partitions and the HPA ignores 10%, so any backlog can stall at ${Math.ceil((partitions * 10) / 11)} replicas.`,
      fix: `Set allowIdleConsumers to "true" with maxReplicaCount ${partitions}, which adds no idle pod.`,
    });
  },
});
