import { formatSeconds } from '../duration.ts';
import { valueOf } from '../fact.ts';
import { isCapped } from '../keda/settings.ts';
import { declaredRate, measuredCapacity, ratePerReplica } from '../observe/capacity.ts';
import { formatRate } from '../observe/measured.ts';
import { settingPath } from '../resolve/trigger.ts';
import { capSettings, defineRule } from '../rule.ts';
import { modifiersReason } from './lag-threshold-slo.ts';

export default defineRule({
  id: 'commit-noise',
  summary: 'Messages that are done but not yet committed ask for more replicas than the work needs',
  severity: 'warning',
  fields: ['processing-time', 'concurrency', 'minReplicaCount', 'maxReplicaCount'],
  settings: ['lagThreshold', ...capSettings],
  checkTrigger(trigger, subject, results) {
    const measured = results.need(trigger.measured);
    if (!measured) return;
    const { scaling } = subject;
    if (scaling.usesModifiers) return results.unchecked(modifiersReason);
    const { produceRate, commitIntervalSeconds, group } = measured;
    if (produceRate === 0) return;
    // Commits that come at every poll are at most that far apart.
    const interval = commitIntervalSeconds ?? (measured.consumeRate && group.steady ? group.polledEverySeconds : undefined);
    if (produceRate === undefined || interval === undefined) return results.unchecked('The commit interval has not been measured yet.');

    const noise = Math.round(produceRate * interval);
    const cap = (isCapped(trigger.settings) && valueOf(trigger.partitions)) || Infinity;
    const asked = Math.min(Math.ceil(noise / trigger.settings.lagThreshold), cap, scaling.max);
    // A replica can do at least what it is seen to do.
    const capacity = measuredCapacity(measured, subject) ?? declaredRate(subject);
    const atLeast = Math.max(capacity ?? 0, ratePerReplica(measured, subject) ?? 0);
    const needed = Math.max(1, scaling.min, atLeast > 0 ? Math.ceil(produceRate / atLeast - 0.05) : 0);
    if (asked <= Math.max(1, scaling.min) || (asked <= needed && capacity)) return;
    if (asked <= needed || atLeast === 0) return results.unchecked('What the work needs is not known: declare keda-kafka/processing-time.');
    if (commitIntervalSeconds === undefined) return results.unchecked('The group commits more often than its offsets were polled.');

    const often = formatSeconds((needed * trigger.settings.lagThreshold) / produceRate);
    results.add('warning', {
      path: settingPath(trigger, 'lagThreshold'),
      message: `${formatRate(produceRate)} with a commit every ${formatSeconds(interval)} shows as lag of up to ${noise}: ${asked} replicas where ${needed} would do.`,
      fix: `Commit every ${often} or sooner, or set lagThreshold to "${Math.ceil(noise / needed)}" if the SLO allows.`,
      excess: asked / needed,
    });
  },
});
