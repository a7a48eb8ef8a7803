import { formatSeconds } from '../duration.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { modifiersReason } from './lag-threshold-slo.ts';

export default defineRule({
  id: 'lag-threshold-band',
  summary: 'With no SLO, lagThreshold is outside the usual band',
  severity: 'info',
  options: { fastUpTo: '100ms', fastMin: 2000, fastMax: 5000, slowFrom: '500ms', slowMin: 200, slowMax: 500 },
  fields: ['processing-time', 'drain-time'],
  settings: ['lagThreshold'],
  checkTrigger(trigger, { tuning: { processingTime, drainTime }, scaling }, results, options) {
    if (!processingTime || drainTime) return;
    if (scaling.usesModifiers) return results.unchecked(modifiersReason);
    const fast = processingTime <= options.fastUpTo;
    if (!fast && processingTime < options.slowFrom) return;
    const [low, high] = fast ? [options.fastMin, options.fastMax] : [options.slowMin, options.slowMax];
    const threshold = trigger.settings.lagThreshold;
    if (threshold >= low && threshold <= high) return;
    results.add('info', {
      path: settingPath(trigger, 'lagThreshold'),
      message: `lagThreshold ${threshold} is outside ${low}-${high}, the usual band at ${formatSeconds(processingTime)} a message.`,
      fix: `Declare keda-kafka/drain-time to get an exact value, or set lagThreshold to "${threshold < low ? low : high}".`,
    });
  },
});
