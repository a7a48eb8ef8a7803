import { credentialParameters, typedKafka } from '../keda/parse/dialects.ts';
import { settingPath } from '../resolve/trigger.ts';
import { defineRule, type Draft } from '../rule.ts';
import type { Trigger } from '../subject.ts';
import { nearMiss, quote } from '../text.ts';

const renamedSinceKeda1 = new Map([
  ['brokerList', 'bootstrapServers'],
  ['topicName', 'topic'],
]);

const otherScalersKeys = new Map([
  ['threshold', 'lagThreshold'],
  ['activationThreshold', 'activationLagThreshold'],
]);

const specFields = new Set([
  ...['minReplicaCount', 'maxReplicaCount', 'idleReplicaCount', 'pollingInterval', 'cooldownPeriod', 'initialCooldownPeriod'],
  ...['fallback', 'advanced', 'scaleTargetRef', 'envSourceContainerName', 'jobTargetRef', 'scalingStrategy', 'rollout', 'rolloutStrategy'],
  ...['successfulJobsHistoryLimit', 'failedJobsHistoryLimit'],
]);
const triggerFields = new Set(['metricType', 'useCachedMetrics', 'authenticationRef']);

export default defineRule({
  id: 'unknown-key',
  summary: 'KEDA ignores a metadata key',
  severity: 'error',
  checkTrigger(trigger, { surroundings }, results) {
    for (const key of trigger.input.metadata.keys()) {
      if (trigger.dialect.keys.has(key)) continue;
      const finding = { about: quote(key), path: settingPath(trigger, key) };
      const mistake = explain(key, trigger);
      // A KEDA that is newer than we are may have added this very key.
      if (mistake) results.add(surroundings.keda.support === 'newer' ? 'warning' : 'error', { ...finding, ...mistake });
      else {
        const elsewhere = typedKafka.keys.has(key) ? '; only the kafka trigger reads it' : '';
        const meant = otherScalersKeys.get(key);
        const fix = `Remove ${quote(key)}${meant ? `, or rename it to ${meant}` : ''}.`;
        results.add('warning', { ...finding, message: `KEDA ignores ${quote(key)}${elsewhere}.`, fix });
      }
    }
  },
});

function explain(key: string, trigger: Trigger): Omit<Draft, 'path'> | undefined {
  if (specFields.has(key) || triggerFields.has(key)) {
    const place = specFields.has(key) ? 'under spec' : 'beside metadata, on the trigger';
    return { message: `KEDA ignores ${key} in a trigger's metadata.`, fix: `Move ${key} to its place ${place}.` };
  }
  const parameter = key.replace(/FromEnv$/, '');
  if (credentialParameters.has(parameter) || /^(sasl[._]?)?(user(name)?|password)$/i.test(parameter)) {
    return {
      message: `KEDA ignores ${quote(key)} here: it takes credentials only from a TriggerAuthentication.`,
      fix: `Remove ${quote(key)}, and supply it from a Secret through a TriggerAuthentication.`,
    };
  }
  if (key.toLowerCase() === 'ssl')
    return { message: `KEDA ignores ${quote(key)}; the key is tls.`, fix: 'Replace it with tls: enable or disable.' };
  const meant = renamedSinceKeda1.get(key) ?? nearMiss(key, trigger.dialect.keys);
  if (!meant) return undefined;
  const taken = trigger.input.metadata.has(meant);
  return {
    message: `KEDA ignores ${quote(key)}; ${renamedSinceKeda1.has(key) ? 'since KEDA 2 ' : ''}the key is ${meant}.`,
    fix: taken ? `Remove ${quote(key)}: ${meant} is set as well.` : `Rename it to ${meant}.`,
    edits: taken ? undefined : [{ op: 'rename', path: settingPath(trigger, key), to: meant }],
  };
}
