import type { Refusal } from '../keda/parse/input.ts';
import { versionRank } from '../keda/versions.ts';
import { asList, asText, dig } from '../objects.ts';
import { settingPath, triggerPath } from '../resolve/trigger.ts';
import { awaitsSubstitution } from '../resolve/value.ts';
import { defineRule, remove, setTo, type Results } from '../rule.ts';
import type { Subject, Trigger } from '../subject.ts';
import { listOf, quote } from '../text.ts';

export default defineRule({
  id: 'trigger-invalid',
  summary: 'KEDA would refuse to build the scaler',
  severity: 'error',
  checkTrigger(trigger, subject, results) {
    checkMetricType(trigger, subject, results);
    checkSettings(trigger, subject, results);
  },
  checkObject({ object, triggers, otherTriggers, surroundings }, results) {
    if (triggers.length + otherTriggers.length < 2) return;
    const names = new Set<string>();
    asList(dig(object.spec, 'triggers')).forEach((trigger, index) => {
      const name = asText(dig(trigger, 'name'));
      if (name && names.has(name)) {
        results.add(surroundings.keda.support === 'supported' ? 'error' : 'warning', {
          about: `name ${quote(name)}`,
          path: triggerPath({ index }, 'name'),
          message: `KEDA refuses the object: two triggers are named ${quote(name)}.`,
          fix: 'Give each trigger its own name.',
        });
      }
      if (name) names.add(name);
    });
  },
});

function checkMetricType(trigger: Trigger, { isJob, origin, surroundings }: Subject, results: Results): void {
  const type = asText(trigger.raw.metricType);
  if (!type || (!isJob && (type === 'AverageValue' || type === 'Value'))) return;
  if (origin === 'file' && awaitsSubstitution(type)) return results.unchecked('metricType awaits substitution.');
  const path = triggerPath(trigger, 'metricType');
  results.add(surroundings.keda.support === 'supported' ? 'error' : 'warning', {
    about: 'metricType',
    path,
    message: `KEDA refuses this trigger: ${isJob ? 'a ScaledJob takes no metricType' : `metricType ${quote(type)} does not apply to Kafka lag`}.`,
    fix: 'Remove metricType.',
    edits: remove(path),
  });
}

function checkSettings(trigger: Trigger, { surroundings: { keda } }: Subject, results: Results): void {
  let causes: Map<string, { refusal: Refusal; versions: Set<string> }> | undefined;
  let refusing = 0;
  for (const { release, parsed } of trigger.readings) {
    if (!keda.releases.includes(release)) continue;
    if (parsed.unsure) results.unchecked(parsed.unsure.reason);
    if (parsed.refusals.length === 0) continue;
    const refusals = parsed.refusals.filter(({ since }) => !since || versionRank(since) <= versionRank(release.version));
    if (refusals.length > 0) refusing++;
    for (const refusal of refusals) {
      const about = `${refusal.key} ${refusal.cause}`;
      causes ??= new Map();
      causes.set(about, { refusal, versions: (causes.get(about)?.versions ?? new Set<string>()).add(release.version) });
    }
  }

  const certain = refusing === keda.releases.length && keda.support === 'supported';
  for (const [about, { refusal, versions }] of causes ?? []) {
    const { key, reason, fix, replacement, borrowed } = refusal;
    const inMetadata = trigger.input.metadata.has(key) || !borrowed;
    const path = inMetadata ? settingPath(trigger, key) : triggerPath(trigger, 'authenticationRef');
    const everyVersion = keda.version === undefined && versions.size === keda.releases.length;
    const who = everyVersion ? 'KEDA refuses' : `KEDA ${listOf([...versions])} ${versions.size > 1 ? 'refuse' : 'refuses'}`;
    const caveat = keda.support === 'supported' ? '' : ` KEDA ${keda.version ?? ''} is not a version that we know.`;
    const edits = replacement === null ? remove(path) : replacement === undefined ? undefined : setTo(path, replacement);
    results.add(certain ? 'error' : 'warning', {
      about,
      path,
      message: `${who} this trigger: ${reason}.${caveat}`,
      fix,
      edits,
      curableBySibling: borrowed,
    });
  }
}
