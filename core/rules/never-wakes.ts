import { severityRank, type Severity } from '../finding.ts';
import { noCommit } from '../kafka.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule, remove, sleepFields, type Draft, type Results } from '../rule.ts';
import type { Trigger } from '../subject.ts';
import { plural } from '../text.ts';

type Obstacle = readonly [Severity, Draft];

export default defineRule({
  id: 'never-wakes',
  summary: 'Once at zero replicas, it may stay there',
  severity: 'error',
  fields: sleepFields,
  settings: ['scaleToZeroOnInvalidOffset', 'activationLagThreshold', 'offsetResetPolicy'],
  checkObject({ scaling, triggers, otherTriggers }, results) {
    if (!scaling.sleeps || otherTriggers.some((type) => type !== 'cpu' && type !== 'memory')) return;
    let mildest: Obstacle | undefined;
    // Any one trigger wakes the object, so the least hindered one decides.
    for (const trigger of triggers) {
      const found = obstacle(trigger, scaling.usesModifiers, results);
      if (!found) return;
      if (!mildest || severityRank[found[0]] < severityRank[mildest[0]]) mildest = found;
    }
    if (mildest) results.add(...mildest);
  },
});

function obstacle(trigger: Trigger, usesModifiers: boolean, results: Results): Obstacle | undefined {
  const { scaleToZeroOnInvalidOffset, offsetResetPolicy } = trigger.settings;
  // scalingModifiers has its own activationTarget.
  const activation = usesModifiers ? 0 : trigger.settings.activationLagThreshold;
  if (!scaleToZeroOnInvalidOffset && activation === 0) return undefined;
  const nothingCommitted =
    results.need(trigger.counted)?.committed.every((commit) => commit === noCommit) && trigger.partitions.state === 'known';

  if (scaleToZeroOnInvalidOffset) {
    const path = settingPath(trigger, 'scaleToZeroOnInvalidOffset');
    const draft = { path, fix: 'Remove scaleToZeroOnInvalidOffset, or keep one replica running.', edits: remove(path) };
    return nothingCommitted
      ? [
          'error',
          { ...draft, message: 'The group has no commit, so scaleToZeroOnInvalidOffset reports lag 0 and no consumer ever starts.' },
        ]
      : ['warning', { ...draft, message: 'Commits expire after 7 idle days; from then on the lag is 0 and no consumer starts.' }];
  }
  const path = settingPath(trigger, 'activationLagThreshold');
  const partitions = nothingCommitted && offsetResetPolicy === 'latest' ? results.need(trigger.partitions) : undefined;
  if (partitions !== undefined && activation >= partitions) {
    const message = `With no commit, ${plural(partitions, 'partition')} report lag ${partitions} for ever, which never passes activationLagThreshold ${activation}.`;
    const fix = `Set activationLagThreshold to at most "${partitions - 1}" until the group has committed.`;
    return ['error', { path, message, fix, excess: activation - partitions, curableBySibling: true }];
  }
  const message = `At zero replicas, up to ${plural(activation, 'message')} can wait with no consumer.`;
  return ['info', { path, message, fix: 'Set activationLagThreshold to "0" if every message must be handled promptly.' }];
}
