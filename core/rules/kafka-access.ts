import { parseAddress } from '../address.ts';
import { settingPath, triggerPath } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';

export default defineRule({
  id: 'kafka-access',
  summary: 'Live facts could not be read',
  severity: 'warning',
  checkTrigger(trigger, { origin }, results) {
    const { access: failure, request, parsed, input } = trigger;
    const { origins } = parsed;
    if (!failure?.access) {
      // An admission response has no list of unchecked rules, so this warning stands in for one.
      const hidden =
        origin === 'admission' && [origins.topic, origins.consumerGroup].find(({ key }) => input.variables.get(key)?.state === 'unknown');
      if (!hidden) return;
      const message = `Live rules did not run: the webhook cannot see the variable that ${hidden.key} names.`;
      return results.add('warning', {
        path: settingPath(trigger, hidden.key),
        message,
        fix: 'Write the value in the trigger, or run kubectl keda-kafka check.',
      });
    }

    const { stage, field, remedy } = failure.access;
    const malformed = request.bootstrapServers.some((server) => !parseAddress(server));
    if (malformed && stage !== 'not listed') return;
    const key = field in origins ? origins[field as keyof typeof origins].key : field;
    const supplied = !input.metadata.has(key) && trigger.raw.authenticationRef;
    results.add('warning', {
      path: supplied ? triggerPath(trigger, 'authenticationRef') : settingPath(trigger, key),
      message: `Live rules did not run (${stage}): ${failure.reason}`,
      fix: remedy,
    });
  },
});
