import { asInteger, dig } from '../objects.ts';
import { defineRule, setTo } from '../rule.ts';

const path = ['spec', 'advanced', 'horizontalPodAutoscalerConfig', 'behavior', 'scaleDown', 'stabilizationWindowSeconds'];

export default defineRule({
  id: 'scale-down-window',
  summary: "The HPA's scale-down window is too short",
  severity: 'warning',
  scaledObjectsOnly: true,
  options: { minimum: '60s' },
  checkObject({ object }, results, { minimum }) {
    const window = asInteger(dig(object, ...path));
    if (window === undefined || window >= minimum) return;
    const advised = Math.max(300, Math.ceil(minimum));
    results.add('warning', {
      path,
      message: `The HPA scales down after ${window}s, under the ${minimum}s minimum; every step rebalances the group.`,
      fix: `Set stabilizationWindowSeconds to ${advised}.`,
      edits: setTo(path, advised),
      excess: minimum - window,
    });
  },
});
