import { formatSeconds } from '../duration.ts';
import { valueOf } from '../fact.ts';
import { settingPath, triggerPath } from '../resolve/trigger.ts';
import { defineRule, remove, setTo, sleepFields } from '../rule.ts';
import type { Subject, Trigger } from '../subject.ts';

/** These wake on the metric, not on activity, and a sleeping group commits nothing, so all its lag is persistent. */
export function flagWouldStopWaking({ settings }: Trigger, { scaling, isJob, triggers, otherTriggers }: Subject): boolean {
  const alone = triggers.length + otherTriggers.length === 1;
  return scaling.sleeps && (isJob || scaling.usesModifiers) && alone && !settings.ensureEvenDistributionOfPartitions;
}

export default defineRule({
  id: 'persistent-lag-blind',
  summary: 'excludePersistentLag hides real lag',
  severity: 'error',
  fields: sleepFields,
  settings: ['excludePersistentLag', 'ensureEvenDistributionOfPartitions'],
  checkTrigger(trigger, subject, results) {
    if (!trigger.settings.excludePersistentLag) return;
    const path = settingPath(trigger, 'excludePersistentLag');
    const removal = { fix: 'Remove excludePersistentLag.', edits: remove(path) };
    const { pollingInterval } = subject.scaling;
    const commitInterval = valueOf(trigger.measured)?.commitIntervalSeconds ?? 0;

    if (flagWouldStopWaking(trigger, subject)) {
      const who = subject.isJob ? 'a ScaledJob' : 'scalingModifiers';
      results.add('error', {
        path,
        message: `At zero replicas no commit moves, so all lag is excluded and ${who} starts nothing.`,
        ...removal,
      });
    } else if (commitInterval > pollingInterval) {
      results.add('warning', {
        path,
        message: `The group commits every ${formatSeconds(commitInterval)} and KEDA polls every ${pollingInterval}s, so polls in between see no lag.`,
        fix: `Set pollingInterval to ${Math.ceil(commitInterval * 1.5)} with useCachedMetrics: true, commit more often, or remove excludePersistentLag.`,
      });
    } else if (trigger.raw.useCachedMetrics !== true) {
      const cached = { fix: 'Set useCachedMetrics: true on the trigger.', edits: setTo(triggerPath(trigger, 'useCachedMetrics'), true) };
      const message = subject.isJob
        ? 'While no job commits, all lag is excluded and this trigger asks for no job.'
        : `KEDA's poll (every ${pollingInterval}s) and the HPA share one "last commit", so the HPA can see no lag.`;
      results.add('warning', { path, message, ...(subject.isJob ? removal : cached) });
    }
  },
});
