import { countedRanges } from '../keda/settings.ts';
import { stuckStatuses, type TopicDigest } from '../observe/report.ts';
import { heldAtZero } from '../observe/sleep.ts';
import { settingPath, show } from '../resolve/trigger.ts';
import { defineRule, sleepFields, type Results } from '../rule.ts';
import type { Subject, Trigger } from '../subject.ts';
import { listOf, plural } from '../text.ts';

const troubles = {
  STALL: {
    what: 'stalled: messages wait and the commit does not move',
    fix: 'Look in the logs of its owner for a message that fails again and again.',
  },
  STOP: { what: 'stopped: messages wait and nothing is committed', fix: 'Check that the consumers run, and that none hangs on a message.' },
  REWIND: {
    what: 'rewound: the commit went backwards',
    fix: 'Unless offsets were reset on purpose, check auto.offset.reset and retention.',
  },
};

export default defineRule({
  id: 'consumer-stuck',
  summary: 'A partition is stalled, stopped or rewound',
  severity: 'warning',
  fields: sleepFields,
  settings: ['partitionLimitation', 'activationLagThreshold'],
  checkTrigger(trigger, subject, results) {
    const measured = results.need(trigger.measured);
    if (!measured) return;
    const { group, topics } = measured;
    const asleep = group.status === 'ASLEEP' || (!group.members && heldAtZero(subject));
    for (const status of stuckStatuses) {
      const stuck = flagged(trigger, topics, status);
      if (stuck.length === 0 || (asleep && status === 'STOP')) continue;
      if (asleep === undefined && status === 'STOP') {
        results.unchecked('Without the stored object, a stopped group cannot be told from one that is asleep.');
        continue;
      }
      const subjectOf = stuck.length === 1 ? `Partition ${listOf(stuck)} is` : `Partitions ${listOf(stuck)} are`;
      const message = `${subjectOf} ${troubles[status].what}.`;
      results.add('warning', {
        about: status,
        path: settingPath(trigger, trigger.parsed.origins.consumerGroup.key),
        message,
        fix: troubles[status].fix,
      });
    }
    if (!asleep && flagged(trigger, topics, 'UNKNOWN').length > 0)
      results.unchecked('Some partitions have not been watched for long enough.');
    reportMarkers(flagged(trigger, topics, 'marker').length, trigger, subject, results);
  },
});

function flagged(trigger: Trigger, topics: readonly TopicDigest[], flag: keyof TopicDigest['flagged']): string[] {
  const ranges = countedRanges(trigger.settings, Infinity);
  // A discovered topic may be another team's.
  const of = (topic: string): string => (trigger.settings.topics.length > 1 ? ` of ${show(trigger, 'topic', topic)}` : '');
  return topics.flatMap(({ topic, flagged: { [flag]: partitions = [] } }) =>
    partitions
      .filter((partition) => ranges.some(([from, to]) => from <= partition && partition <= to))
      .map((partition) => `${partition}${of(topic)}`),
  );
}

function reportMarkers(count: number, trigger: Trigger, { scaling }: Subject, results: Results): void {
  if (count === 0) return;
  const { activationLagThreshold } = trigger.settings;
  const keepsAwake = scaling.sleeps && count > activationLagThreshold;
  const effect = keepsAwake
    ? `above activationLagThreshold ${activationLagThreshold}, it keeps the object awake`
    : 'it does not keep the object awake';
  const enough = trigger.partitions.state === 'known' ? trigger.partitions.value : count;
  results.add(keepsAwake ? 'warning' : 'info', {
    about: 'marker',
    path: settingPath(trigger, 'activationLagThreshold'),
    message: `A standing lag of 1 on ${plural(count, 'partition')} is a transaction marker; ${effect}.`,
    fix: keepsAwake
      ? `Have the consumer commit its position, or set activationLagThreshold to "${enough}", which lets that many messages wait.`
      : 'Nothing is stuck. To be rid of it, have the consumer commit its position.',
  });
}
