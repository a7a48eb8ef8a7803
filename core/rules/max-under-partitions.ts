import { largestCount } from '../largest-count.ts';
import { defineRule, setTo } from '../rule.ts';

const path = ['spec', 'maxReplicaCount'];

export default defineRule({
  id: 'max-under-partitions',
  summary: 'maxReplicaCount leaves partitions to share a replica',
  severity: 'warning',
  fields: ['maxReplicaCount'],
  checkObject(subject, results) {
    const { max, maxIsSet } = subject.scaling;
    const partitions = results.need(largestCount(subject));
    if (partitions === undefined || max >= partitions) return;
    results.add(maxIsSet ? 'info' : 'warning', {
      path,
      message: `maxReplicaCount ${maxIsSet ? 'is' : 'defaults to'} ${max}, though ${partitions} partitions could each have a replica.`,
      fix: `Set maxReplicaCount to ${partitions}${maxIsSet ? ', unless the lower limit is meant' : ''}.`,
      // A limit that someone wrote down may protect a database or a budget.
      edits: maxIsSet ? undefined : setTo(path, partitions),
      excess: partitions - max,
    });
  },
});
