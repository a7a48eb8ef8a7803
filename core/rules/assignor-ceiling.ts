import { valueOf } from '../fact.ts';
import { asInteger, dig } from '../objects.ts';
import { defineRule, type Results } from '../rule.ts';
import type { Subject, Trigger } from '../subject.ts';

const path = ['spec', 'maxReplicaCount'];

export default defineRule({
  id: 'assignor-ceiling',
  summary: 'The group cannot use as many replicas as maxReplicaCount allows',
  severity: 'warning',
  fields: ['maxReplicaCount'],
  settings: ['consumerGroup', 'topics'],
  checkObject(subject, results) {
    const [first] = subject.triggers;
    // Several groups in one workload are assigned separately, and each may keep other pods busy.
    if (first && subject.triggers.every(({ settings }) => settings.consumerGroup === first.settings.consumerGroup))
      check(first, subject, results);
  },
});

function check(first: Trigger, { triggers, scaling: { max }, workload, allPartitions }: Subject, results: Results): void {
  const group = results.need(first.group);
  const all = group && results.need(allPartitions);
  if (!group || all === undefined) return;
  let largest = 0;
  for (const { topics } of triggers) for (const { partitions } of topics) largest = Math.max(largest, valueOf(partitions) ?? 0);

  const ranged = group.assignor === 'range' && largest < all;
  const usable = ranged ? largest : all;
  const pods = asInteger(dig(valueOf(workload)?.status, 'readyReplicas')) ?? 0;
  // A ratio that is not whole is a rollout or a rebalance, not a setting.
  const ratio = group.state === 'Stable' && pods > 0 ? (group.members ?? 0) / pods : 1;
  const membersPerPod = Number.isInteger(ratio) && ratio > 1 ? ratio : 1;
  const ceiling = Math.ceil(usable / membersPerPod);
  if ((!ranged && membersPerPod === 1) || max <= ceiling) return;

  const why =
    membersPerPod > 1 ? `each pod runs ${membersPerPod} members on ${usable} partitions` : 'the range assignor deals each topic separately';
  const cure = membersPerPod > 1 ? 'run one member in each pod' : 'use the cooperative-sticky assignor';
  results.add('warning', {
    path,
    message: `Only ${ceiling} of ${max} replicas can get a partition: ${why}.`,
    fix: `Set maxReplicaCount to ${ceiling}, or ${cure}.`,
    excess: max - ceiling,
  });
}
