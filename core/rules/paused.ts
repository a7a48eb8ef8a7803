import { annotationPath } from '../annotations.ts';
import { goBoolean } from '../keda/parse/scalars.ts';
import { dig, type KubeObject } from '../objects.ts';
import { scalarText } from '../resolve/value.ts';
import { defineRule } from '../rule.ts';

const effects = {
  'autoscaling.keda.sh/paused-replicas': 'holds the replica count fixed',
  'autoscaling.keda.sh/paused': 'stops all scaling',
  'autoscaling.keda.sh/paused-scale-out': 'stops scaling out',
  'autoscaling.keda.sh/paused-scale-in': 'stops scaling in',
};

/** The annotations that hold an object, each with what it does. */
export function pauses({ metadata }: KubeObject): [annotation: string, effect: string][] {
  return Object.entries(effects).filter(([key]) => {
    const text = scalarText(dig(metadata.annotations, key));
    // KEDA takes anything but a clear "false" as a pause.
    return text !== undefined && (key.endsWith('-replicas') || goBoolean(text) !== false);
  });
}

export default defineRule({
  id: 'paused',
  summary: 'An annotation has paused scaling',
  severity: 'warning',
  notAtAdmission: true,
  checkObject({ object }, results) {
    for (const [key, effect] of pauses(object)) {
      results.add('warning', {
        about: key,
        path: annotationPath(key),
        message: `${key} ${effect}, whatever the lag.`,
        fix: 'Remove the annotation to resume.',
      });
    }
  },
});
