import { triggerPath } from '../resolve/trigger.ts';
import { defineRule, remove } from '../rule.ts';

export default defineRule({
  id: 'metric-type-value',
  summary: 'metricType Value makes the replica count run away',
  severity: 'warning',
  scaledObjectsOnly: true,
  checkTrigger(trigger, { scaling }, results) {
    if (trigger.raw.metricType !== 'Value' || scaling.usesModifiers) return;
    const path = triggerPath(trigger, 'metricType');
    results.add('warning', {
      path,
      message: `With metricType Value, steady lag of twice lagThreshold doubles the replicas every 15s, up to ${scaling.max}.`,
      fix: 'Remove metricType, which then defaults to AverageValue.',
      edits: remove(path),
    });
  },
});
