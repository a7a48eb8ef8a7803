import { valueOf } from '../fact.ts';
import { asInteger, dig } from '../objects.ts';
import { defineRule, setTo, sleepFields } from '../rule.ts';
import { plural } from '../text.ts';

const path = ['spec', 'fallback', 'replicas'];

export default defineRule({
  id: 'fallback-unsafe',
  summary: 'The fallback replica count is zero or too high',
  severity: 'warning',
  scaledObjectsOnly: true,
  fields: [...sleepFields, 'maxReplicaCount'],
  checkObject({ object, scaling, allPartitions }, results) {
    const replicas = asInteger(dig(object, ...path));
    if (replicas === undefined) return;
    if (replicas === 0) {
      const message = 'fallback.replicas is 0, so the consumers can stop whenever KEDA cannot read Kafka.';
      if (scaling.sleeps) results.add('warning', { path, message, fix: 'Set fallback.replicas to 1 or more.', edits: setTo(path, 1) });
      return;
    }
    const partitions = replicas > scaling.max ? valueOf(allPartitions) : results.need(allPartitions);
    const limit = Math.min(scaling.max, partitions ?? Infinity);
    if (replicas <= limit) return;
    results.add('warning', {
      path,
      message: `fallback.replicas is ${replicas}, above ${limit === partitions ? `the ${plural(limit, 'partition')}` : `maxReplicaCount ${limit}`}.`,
      fix: `Set fallback.replicas to ${limit} or less.`,
      edits: setTo(path, limit),
      excess: replicas - limit,
    });
  },
});
