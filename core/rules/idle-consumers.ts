import { valueOf } from '../fact.ts';
import { isCapped } from '../keda/settings.ts';
import { dig, type KubeObject } from '../objects.ts';
import { scalarText } from '../resolve/value.ts';
import { capSettings, defineRule, setTo } from '../rule.ts';
import { plural } from '../text.ts';

const path = ['spec', 'maxReplicaCount'];

export default defineRule({
  id: 'idle-consumers',
  summary: 'allowIdleConsumers lets KEDA start replicas that get no partition',
  severity: 'error',
  fields: ['maxReplicaCount'],
  settings: capSettings,
  checkObject({ triggers, tuning, scaling, allPartitions, workload }, results) {
    if (tuning.idleConsumersReason || triggers.every(({ settings }) => isCapped(settings))) return;
    const partitions = results.need(allPartitions);
    if (partitions === undefined || scaling.max <= partitions) return;
    const surge = maxSurge(valueOf(workload), partitions);
    if (surge === undefined) return results.unchecked("The workload's maxSurge is neither a count nor a percentage.");
    const excess = scaling.max - partitions - surge;
    if (excess <= 0) return;
    results.add('error', {
      path,
      message:
        `allowIdleConsumers lets KEDA run ${scaling.max} replicas${scaling.maxIsSet ? '' : ' (the default)'} on ${plural(partitions, 'partition')}; ` +
        `${scaling.max - partitions} would sit idle, and a rollout needs only ${surge}.`,
      fix: `Set maxReplicaCount to ${partitions} (at most ${partitions + surge}), or give a reason in keda-kafka/idle-consumers.`,
      edits: setTo(path, partitions),
      excess,
      curableBySibling: true,
    });
  },
});

function maxSurge(workload: KubeObject | undefined, replicas: number): number | undefined {
  const strategy = dig(workload?.spec, 'strategy');
  if (workload?.kind === 'StatefulSet' || dig(strategy, 'type') === 'Recreate') return 0;
  const surge = dig(strategy, 'rollingUpdate', 'maxSurge') ?? dig(strategy, 'canary', 'maxSurge');
  const [, count, percent] = /^(\d+)(%?)$/.exec(scalarText(surge ?? '25%') ?? '') ?? [];
  if (count === undefined) return undefined;
  return percent ? Math.ceil((replicas * Number(count)) / 100) : Number(count);
}
