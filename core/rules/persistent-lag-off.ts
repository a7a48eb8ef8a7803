import { settingPath, triggerPath } from '../resolve/trigger.ts';
import { defineRule, setTo, sleepFields } from '../rule.ts';
import { flagWouldStopWaking } from './persistent-lag-blind.ts';

export default defineRule({
  id: 'persistent-lag-off',
  summary: 'A stuck partition would keep the workload scaled out',
  severity: 'info',
  scaledObjectsOnly: true,
  fields: sleepFields,
  settings: ['excludePersistentLag', 'ensureEvenDistributionOfPartitions'],
  checkTrigger(trigger, subject, results) {
    if (trigger.settings.excludePersistentLag || flagWouldStopWaking(trigger, subject)) return;
    const path = settingPath(trigger, 'excludePersistentLag');
    results.add('info', {
      path,
      message: 'excludePersistentLag is off, so a stuck partition adds replicas that cannot help it.',
      fix: 'Set excludePersistentLag to "true", together with useCachedMetrics: true on the trigger.',
      edits: [...setTo(path, 'true'), ...setTo(triggerPath(trigger, 'useCachedMetrics'), true)],
    });
  },
});
