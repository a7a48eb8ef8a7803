import { exemptionPrefix } from '../../core/annotations.ts';
import type { Finding } from '../../core/finding.ts';
import { formatPath } from '../../core/objects.ts';
import type { Policy } from '../../core/policy/policy.ts';
import type { Verdict } from '../../core/policy/verdict.ts';
import { listOf, plural } from '../../core/text.ts';

/** The API server drops warnings past this total, and kubectl shows each on one line. */
const maxWarningCharacters = 4096;
const comfortableLine = 150;
const longestLine = 240;
const maxDenialsShown = 20;

/** The API server discards a warning that holds a control character, and a terminal would obey one in a denial. */
function oneLine(text: string, limit: number): string {
  const line = /[^ -~]/.test(text) ? text.replace(/[\p{C}\u2028\u2029]/gu, '?') : text;
  return line.length > limit ? `${line.slice(0, limit - 3)}...` : line;
}

function warningLine({ path, rule, message, fix }: Finding, note: string): string {
  const line = `${formatPath(path)}: [${rule}] ${note}${message}`;
  return oneLine(line.length + fix.length < comfortableLine ? `${line} ${fix}` : line, longestLine);
}

function warningLines({ deferred, warnings }: Verdict): string[] {
  const total = deferred.length + warnings.length;
  const lines: string[] = [];
  let room = maxWarningCharacters - comfortableLine;
  for (let index = 0; index < total; index++) {
    const finding = (deferred[index] ?? warnings[index - deferred.length]) as Finding;
    const line = warningLine(finding, index < deferred.length ? 'The real apply would be denied: ' : '');
    room -= line.length;
    if (room < 0) return [...lines, `keda-kafka: ${plural(total - index, 'more finding')}; run kubectl keda-kafka check.`];
    lines.push(line);
  }
  return lines;
}

function denial(denials: readonly Finding[], { forbidExemptions = [] }: Policy): string {
  const lines = denials
    .slice(0, maxDenialsShown)
    .flatMap(({ path, rule, message, fix }) =>
      [`${formatPath(path)}: [${rule}] ${message}`, `  fix: ${fix}`].map((line) => oneLine(line, 600)),
    );
  if (denials.length > maxDenialsShown) lines.push(`... and ${plural(denials.length - maxDenialsShown, 'more error')}.`);
  const rules = [...new Set(denials.map(({ rule }) => rule))];
  const forbidden = rules.filter((rule) => forbidExemptions.includes(rule));
  const annotations = rules.filter((rule) => !forbidden.includes(rule)).map((rule) => `${exemptionPrefix}${rule}: REASON`);
  if (forbidden.length > 0) lines.push(`The policy allows no exemption from ${listOf(forbidden, 'or')}.`);
  if (annotations.length > 0) lines.push(`To apply it anyway, annotate the object with ${annotations.join(', ')}`);
  return `\n${lines.join('\n')}`;
}

function envelope(response: object): string {
  return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":${JSON.stringify(response)}}`;
}

export function admitWithWarning(uid: string, warning: string): string {
  return envelope({ uid, allowed: true, warnings: [warning] });
}

export function respond(uid: string, verdict: Verdict, policy: Policy): string {
  const lines = warningLines(verdict);
  const warnings = lines.length > 0 ? lines : undefined;
  if (verdict.denials.length === 0) return envelope({ uid, allowed: true, warnings });
  return envelope({ uid, allowed: false, warnings, status: { code: 403, reason: 'Forbidden', message: denial(verdict.denials, policy) } });
}
