import { defineRule, remove } from '../rule.ts';

const idlePath = ['spec', 'idleReplicaCount'];

export default defineRule({
  id: 'replica-bounds',
  summary: 'The replica counts contradict each other',
  severity: 'error',
  fields: ['minReplicaCount', 'maxReplicaCount', 'idleReplicaCount'],
  checkObject({ scaling: { min, max, idle, minIsSet, maxIsSet }, isJob }, results) {
    if (min > max) {
      results.add(isJob ? 'warning' : 'error', {
        about: 'min above max',
        path: ['spec', 'minReplicaCount'],
        message: `minReplicaCount ${min} is above maxReplicaCount ${max}${maxIsSet ? '' : ' (the default)'}, so KEDA ${isJob ? `uses ${max}` : 'refuses the object'}.`,
        fix: `Set minReplicaCount to at most ${max}, or maxReplicaCount to at least ${min}.`,
        excess: min - max,
      });
    }
    if (idle) {
      const outcome = idle >= min ? 'KEDA refuses the pair and never scales' : 'KEDA and the HPA undo each other every 15s';
      results.add('error', {
        about: 'idle',
        path: idlePath,
        message: `With idleReplicaCount ${idle} and minReplicaCount ${min}, ${outcome}.`,
        fix: `Remove idleReplicaCount, and keep minReplicaCount at ${Math.max(min, 1)}.`,
        edits: [...remove(idlePath), ...(min > 0 ? [] : [{ op: 'set' as const, path: ['spec', 'minReplicaCount'], value: 1 }])],
        excess: idle,
      });
    } else if (idle === 0 && !minIsSet) {
      results.add('error', {
        about: 'idle',
        path: idlePath,
        message: 'idleReplicaCount 0 must be below minReplicaCount, which is unset, so KEDA refuses the object.',
        fix: 'Remove idleReplicaCount: with minReplicaCount unset it scales to zero anyway.',
        edits: remove(idlePath),
        excess: 0,
      });
    }
  },
});
