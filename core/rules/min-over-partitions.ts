import { standingJobs } from '../keda/jobs.ts';
import { defineRule, setTo } from '../rule.ts';
import { plural } from '../text.ts';

const path = ['spec', 'minReplicaCount'];

export default defineRule({
  id: 'min-over-partitions',
  summary: 'minReplicaCount is above the partition count',
  severity: 'error',
  fields: ['minReplicaCount'],
  checkObject({ scaling, isJob, tuning, allPartitions }, results) {
    const min = isJob ? standingJobs(scaling) : scaling.min;
    if (min <= 1 || tuning.idleConsumersReason) return;
    const partitions = results.need(allPartitions);
    if (partitions === undefined || min <= partitions) return;
    results.add('error', {
      path,
      message: `minReplicaCount is ${scaling.min} on ${plural(partitions, 'partition')}, so ${plural(min - partitions, 'replica')} would always sit idle.`,
      fix: `Set minReplicaCount to ${partitions} or less, or give a reason in keda-kafka/idle-consumers.`,
      edits: setTo(path, partitions),
      excess: min - partitions,
      curableBySibling: true,
    });
  },
});
