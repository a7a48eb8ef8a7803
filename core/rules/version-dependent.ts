import type { Parsed, SettingName } from '../keda/parse/input.ts';
import { settingPath, settingText } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { listOf, quote } from '../text.ts';

export default defineRule({
  id: 'version-dependent',
  summary: 'KEDA versions read the trigger differently',
  severity: 'warning',
  checkTrigger(trigger, _subject, results) {
    for (const variable of trigger.input.variables) {
      const hasLiteral = trigger.input.metadata.has(variable[0].replace('FromEnv', ''));
      if (hasLiteral && variable[1].state === 'unknown' && trigger.settings.type === 'kafka') results.unchecked(variable[1].reason);
    }
    for (const setting of trigger.disputed) {
      const key = setting === 'topics' ? 'topic' : setting;
      const byReading = new Map<string, string[]>();
      for (const { release, parsed } of trigger.readings) {
        const reading = describe(parsed, setting, key);
        byReading.set(reading, [...(byReading.get(reading) ?? []), release.version]);
      }
      const twin = `${key}FromEnv`;
      const otherwise =
        setting === 'tls'
          ? 'Set tls in the trigger or in its TriggerAuthentication, not both.'
          : `Write ${key} with no spaces or backward ranges.`;
      results.add('warning', {
        about: key,
        path: settingPath(trigger, key),
        message: `${key} is ${[...byReading].map(([reading, versions]) => `${reading} on KEDA ${listOf(versions)}`).join(', but ')}.`,
        fix: trigger.input.metadata.has(twin) && trigger.input.metadata.has(key) ? `Keep only one of ${key} and ${twin}.` : otherwise,
      });
    }
  },
});

function describe(parsed: Parsed, setting: SettingName, key: string): string {
  if (setting === 'tls') return parsed.security.tls ? 'on' : 'off';
  if (setting === 'partitionLimitation') return parsed.settings.partitionLimitation ? 'in force' : 'ignored';
  return parsed.origins[key as keyof Parsed['origins']].secret ?? quote(settingText(parsed, setting));
}
