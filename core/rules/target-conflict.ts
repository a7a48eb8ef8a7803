import { scaleTarget } from '../object-store.ts';
import { asText } from '../objects.ts';
import { defineRule } from '../rule.ts';
import { quote } from '../text.ts';

export default defineRule({
  id: 'target-conflict',
  summary: 'Another ScaledObject scales the same workload',
  severity: 'warning',
  scaledObjectsOnly: true,
  checkObject({ object, name, namespace, neighbours }, results) {
    const target = scaleTarget(object);
    const scalers = target && results.need(neighbours.scalers(namespace, target.kind, target.name));
    const rival = scalers?.find(({ metadata }) => metadata.name !== name && !metadata.deletionTimestamp);
    if (!target || !rival) return;
    results.add('warning', {
      path: ['spec', 'scaleTargetRef', 'name'],
      message: `ScaledObject ${quote(asText(rival.metadata.name) ?? '')} also scales ${quote(target.name)}; their HPAs would fight.`,
      fix: 'Put all the triggers in one ScaledObject.',
    });
  },
});
