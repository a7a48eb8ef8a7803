import t from 'tap';
import { dig, formatPath } from '../../core/objects.ts';

t.equal(formatPath(['spec', 'triggers', 0, 'metadata', 'topic']), 'spec.triggers[0].metadata.topic');
t.equal(formatPath(['metadata', 'annotations', 'keda-kafka/traffic']), 'metadata.annotations["keda-kafka/traffic"]');
t.equal(dig({ a: [{ b: 1 }] }, 'a', 0, 'b'), 1);
t.equal(dig({ a: null }, 'a', 'b'), undefined);
t.equal(dig({}, 'constructor'), undefined, 'inherited keys are not fields');
