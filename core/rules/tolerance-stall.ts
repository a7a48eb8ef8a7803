import { isCapped } from '../keda/settings.ts';
import { settingPath } from '../resolve/trigger.ts';
import { capSettings, defineRule } from '../rule.ts';

/** The first overrides allowIdleConsumers, and KEDA refuses the second beside it. */
const rivals = ['ensureEvenDistributionOfPartitions', 'limitToPartitionsWithLag'] as const;

export default defineRule({
  id: 'tolerance-stall',
  summary: 'Scaling can stop just short of the partition count',
  severity: 'info',
  scaledObjectsOnly: true,
  options: { partitions: 11 },
  fields: ['maxReplicaCount'],
  settings: capSettings,
  checkTrigger(trigger, { scaling, otherTriggers }, results, options) {
    if (!isCapped(trigger.settings) || scaling.max < options.partitions) return;
    const partitions = results.need(trigger.partitions);
    if (partitions === undefined || partitions < options.partitions || scaling.max < partitions) return;
    const rival = rivals.find((setting) => trigger.settings[setting]);
    const lift = rival ? `Remove ${rival} and set` : 'Set';
    // Another trigger may need the higher maximum.
    const bound = otherTriggers.length > 0 && scaling.max > partitions ? ' only if maxReplicaCount can be' : ' with maxReplicaCount';
    results.add('info', {
      path: settingPath(trigger, rival ?? 'allowIdleConsumers'),
      message: `KEDA caps the metric at ${partitions} partitions and the HPA ignores 10%, so any backlog can stall at ${Math.ceil((partitions * 10) / 11)} replicas.`,
      fix: `${lift} allowIdleConsumers to "true"${bound} ${partitions}, which adds no idle pod.`,
    });
  },
});
