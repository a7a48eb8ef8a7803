import { valueOf } from '../fact.ts';
import { noCommit } from '../kafka.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule, sleepFields } from '../rule.ts';

export default defineRule({
  id: 'uncommitted-partitions',
  summary: 'Partitions without a commit count as lag',
  severity: 'warning',
  fields: sleepFields,
  settings: ['scaleToZeroOnInvalidOffset', 'offsetResetPolicy', 'activationLagThreshold'],
  checkTrigger(trigger, { scaling }, results) {
    const { settings } = trigger;
    const counted = settings.scaleToZeroOnInvalidOffset ? undefined : results.need(trigger.counted);
    if (!counted?.committed.includes(noCommit)) return;
    const uncommitted = counted.committed.flatMap((commit, index) => (commit === noCommit ? [index] : []));
    const which = `${uncommitted.length} of ${counted.committed.length} partitions have no commit`;
    const path = settingPath(trigger, trigger.parsed.origins.consumerGroup.key);
    const fix = 'Commit an offset on every partition, for example with kafka-consumer-groups --reset-offsets while the group is stopped.';

    if (settings.offsetResetPolicy === 'latest') {
      const settled = (valueOf(trigger.group)?.offsets.size ?? 0) > 0;
      const keepsAwake = scaling.sleeps && settled && uncommitted.length > settings.activationLagThreshold;
      const outcome = keepsAwake ? 'each counts as lag 1, so it never scales to zero' : 'each counts as lag 1, whatever waits there';
      return results.add(keepsAwake ? 'warning' : 'info', { path, message: `${which}; ${outcome}.`, fix });
    }
    const start = results.need(counted.start);
    const deleted = uncommitted.reduce((sum, index) => sum + (start?.[index] ?? 0), 0);
    const outcome = deleted > 0 ? `KEDA counts ${deleted} deleted records there as lag` : 'each counts its whole end offset as lag';
    results.add(deleted > 0 ? 'warning' : 'info', { path, message: `${which}; ${outcome}.`, fix });
  },
});
