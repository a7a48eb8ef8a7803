import { diffLines } from 'diff';
import { secretLineTest } from './secret-lines.ts';

const context = 3;

interface Line {
  readonly mark: ' ' | '-' | '+';
  readonly text: string;
}

function compare(before: string, after: string): Line[] {
  return diffLines(before, after).flatMap(({ added, removed, value }) => {
    const mark = added ? '+' : removed ? '-' : ' ';
    return value.split(/(?<=\n)/).map((text): Line => ({ mark, text }));
  });
}

/** A diff ends up in CI logs. What replaces a hidden line is hidden too. */
function withoutSecrets(lines: readonly Line[], before: string): Line[] {
  const mayHoldSecret = secretLineTest(before);
  let number = 0;
  let replacesHidden = false;
  return lines.map(({ mark, text }) => {
    const hidden: boolean = mark === '+' ? replacesHidden || mayHoldSecret(text, 0) : mayHoldSecret(text, ++number);
    if (mark !== '+') replacesHidden = mark === '-' && (replacesHidden || hidden);
    return { mark, text: hidden ? '(hidden: this line may hold a secret)\n' : text };
  });
}

/**
 * A unified diff of a file given as consecutive parts, each before and after, that end at line ends.
 * Comparing whole texts would take time by the square of the number of changes.
 */
export function unifiedDiff(file: string, parts: readonly (readonly [string, string])[]): string {
  const compared = parts.flatMap(([before, after]) => compare(before, after));
  const lines = withoutSecrets(compared, parts.map(([before]) => before).join(''));
  const hunks: { from: number; to: number }[] = [];
  lines.forEach(({ mark }, index) => {
    if (mark === ' ') return;
    const last = hunks.at(-1);
    if (last && index - context <= last.to) last.to = index + context + 1;
    else hunks.push({ from: Math.max(0, index - context), to: index + context + 1 });
  });
  if (hunks.length === 0) return '';

  let output = `--- ${file}\n+++ ${file}\n`;
  let added = 0;
  let removed = 0;
  for (const { from, to } of hunks) {
    const shown = lines.slice(from, to);
    const plus = shown.filter(({ mark }) => mark === '+').length;
    const minus = shown.filter(({ mark }) => mark === '-').length;
    output += `@@ -${from - added + 1},${shown.length - plus} +${from - removed + 1},${shown.length - minus} @@\n`;
    for (const { mark, text } of shown) output += mark + (text.endsWith('\n') ? text : `${text}\n\\ No newline at end of file\n`);
    added += plus;
    removed += minus;
  }
  return output;
}
