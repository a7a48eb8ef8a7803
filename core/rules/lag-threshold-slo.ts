import { formatSeconds } from '../duration.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule, setTo, slack } from '../rule.ts';

export const modifiersReason = 'Under scalingModifiers, lagThreshold is not the target.';

export default defineRule({
  id: 'lag-threshold-slo',
  summary: 'lagThreshold does not fit the declared SLO',
  severity: 'error',
  options: { errorAbove: 1.1, warnBelow: 0.5, target: 0.8 },
  fields: ['processing-time', 'drain-time', 'concurrency'],
  settings: ['lagThreshold'],
  checkTrigger(trigger, { tuning, scaling }, results, { errorAbove, warnBelow, target }) {
    const { processingTime, drainTime, concurrency } = tuning;
    if (!processingTime || !drainTime) return results.unchecked('No SLO is declared.');
    if (scaling.usesModifiers) return results.unchecked(modifiersReason);
    const threshold = trigger.settings.lagThreshold;
    const capacity = (drainTime / processingTime) * concurrency;
    const load = threshold / capacity;
    const tooHigh = load > errorAbove + slack;
    if (!tooHigh && load >= warnBelow - slack) return;

    const path = settingPath(trigger, 'lagThreshold');
    const [each, slo] = [formatSeconds(processingTime), formatSeconds(drainTime)];
    const pace = `${each} each${concurrency > 1 ? `, ${concurrency} at a time` : ''}`;
    const need = `${formatSeconds(load * drainTime)} to clear ${threshold} messages at ${pace}; the SLO is ${slo}`;
    const share = Math.min(target, errorAbove);
    const better = Math.max(1, Math.min(Math.round(capacity * share), Math.floor(capacity * errorAbove + slack), Number.MAX_SAFE_INTEGER));
    const reachable = better / capacity <= errorAbove + slack;
    results.add(tooHigh ? 'error' : 'warning', {
      path,
      message: tooHigh ? `One replica needs ${need}.` : `One replica needs only ${need}, so KEDA over-scales.`,
      fix: reachable
        ? `Set lagThreshold to "${better}" (${Math.round(share * 100)}% of ${slo} / ${each}${concurrency > 1 ? ` × ${concurrency}` : ''}).`
        : `No lagThreshold can hold this SLO: raise keda-kafka/drain-time above ${each}, or process faster.`,
      edits: reachable ? setTo(path, String(better)) : undefined,
      excess: tooHigh ? load : 1 / load,
    });
  },
});
