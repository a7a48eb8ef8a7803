import { isCapped } from '../keda/settings.ts';
import { largestCount } from '../largest-count.ts';
import { dig } from '../objects.ts';
import { capSettings, defineRule, setTo } from '../rule.ts';
import type { Subject } from '../subject.ts';
import { plural } from '../text.ts';

const path = ['spec', 'maxReplicaCount'];

export default defineRule({
  id: 'max-over-partitions',
  summary: 'maxReplicaCount is above what KEDA will ask for',
  severity: 'warning',
  fields: ['minReplicaCount', 'maxReplicaCount'],
  settings: capSettings,
  checkObject(subject, results) {
    const { min, max, maxIsSet } = subject.scaling;
    if (!maxIsSet || !onlyCappedTriggersDrive(subject) || (min >= max && subject.tuning.idleConsumersReason)) return;
    const partitions = results.need(largestCount(subject));
    if (partitions === undefined || max <= partitions) return;
    results.add('warning', {
      path,
      message: `maxReplicaCount is ${max}, but KEDA stops at the ${plural(partitions, 'partition')} it counts.`,
      fix: `Set maxReplicaCount to ${partitions}${min > partitions ? ', and minReplicaCount to no more' : ''}.`,
      edits: min > partitions ? undefined : setTo(path, partitions),
      excess: max - partitions,
    });
  },
});

function onlyCappedTriggersDrive({ triggers, otherTriggers, scaling, object }: Subject): boolean {
  const summed = triggers.length > 1 && dig(object.spec, 'scalingStrategy', 'multipleScalersCalculation') === 'sum';
  const capped = triggers.every(({ settings, raw }) => isCapped(settings) && raw.metricType !== 'Value');
  return capped && otherTriggers.length === 0 && !scaling.usesModifiers && !summed;
}
