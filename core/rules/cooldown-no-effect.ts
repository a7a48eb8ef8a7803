import { defineRule, remove, sleepFields } from '../rule.ts';

const path = ['spec', 'cooldownPeriod'];

export default defineRule({
  id: 'cooldown-no-effect',
  summary: 'cooldownPeriod is set on an object that never scales to zero',
  severity: 'info',
  scaledObjectsOnly: true,
  fields: sleepFields,
  checkObject({ scaling }, results) {
    if (scaling.sleeps || !scaling.cooldownIsSet) return;
    results.add('info', {
      path,
      message: `cooldownPeriod ${scaling.cooldownPeriod} governs only the drop to zero, and minReplicaCount is ${scaling.min}.`,
      fix: "Remove cooldownPeriod. To slow scale-down, set the HPA's scaleDown.stabilizationWindowSeconds.",
      edits: remove(path),
    });
  },
});
