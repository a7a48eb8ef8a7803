import { annotationPath, annotationPrefix, exemptionPrefix, tuningNames } from '../annotations.ts';
import { dig } from '../objects.ts';
import { defineRule, type Results } from '../rule.ts';
import type { Subject } from '../subject.ts';
import { listOf, nearMiss, quote } from '../text.ts';

export default defineRule({
  id: 'annotation-invalid',
  summary: 'A keda-kafka annotation is malformed or unknown',
  severity: 'error',
  checkObject(subject, results) {
    for (const { key, text, expected } of subject.tuning.invalid) {
      if (expected) {
        const message = `${quote(key)} is ${text ? quote(text) : 'empty'}, so it has no effect.`;
        results.add('error', { about: quote(key), path: annotationPath(key), message, fix: `Set it to ${expected}.` });
      } else {
        const meant = nearMiss(key.slice(annotationPrefix.length), tuningNames);
        reportUnknown(subject, results, key, meant && annotationPrefix + meant, `Use ${listOf([...tuningNames, 'ignore.RULE-ID'], 'or')}.`);
      }
    }
    for (const rule of subject.tuning.exemptions.keys()) {
      if (results.ruleIds.has(rule)) continue;
      const meant = nearMiss(rule, results.ruleIds);
      reportUnknown(
        subject,
        results,
        exemptionPrefix + rule,
        meant && exemptionPrefix + meant,
        'Use a rule id that kubectl keda-kafka explain lists.',
      );
    }
  },
});

function reportUnknown({ object }: Subject, results: Results, key: string, meant: string | undefined, otherwise: string): void {
  const path = annotationPath(key);
  results.add('error', {
    about: quote(key),
    path,
    message: `${quote(key)} is not an annotation that we know, so it has no effect.`,
    fix: meant ? `Rename it to ${meant}.` : otherwise,
    edits: meant && dig(object, ...annotationPath(meant)) === undefined ? [{ op: 'rename', path, to: meant }] : undefined,
  });
}
