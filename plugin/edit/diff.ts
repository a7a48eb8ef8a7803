import { diffLines } from 'diff';
import { hintsAtCredential, isHarmlessLine, linesOfSecrets } from './secret-lines.ts';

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

/** A diff ends up in CI logs. So context must be known to be harmless, and a change that may hold a secret is hidden, old and new. */
function withoutSecrets(lines: readonly Line[], before: string): (Line | undefined)[] {
  const inSecret = linesOfSecrets(before);
  let number = 0;
  let replacesHidden = false;
  return lines.map(({ mark, text }) => {
    if (mark === ' ') {
      replacesHidden = false;
      return !inSecret.has(++number) && isHarmlessLine(text) ? { mark, text } : undefined;
    }
    const hidden = (mark === '+' ? replacesHidden : inSecret.has(++number)) || hintsAtCredential(text);
    if (mark === '-') replacesHidden ||= hidden;
    return { mark, text: hidden ? '(hidden: this line may hold a secret)\n' : text };
  });
}

/** Each change with the context that may be shown around it. */
function hunksOf(lines: readonly (Line | undefined)[]): { from: number; to: number }[] {
  const hunks: { from: number; to: number }[] = [];
  lines.forEach((line, index) => {
    if (!line || line.mark === ' ') return;
    let [from, to] = [index, index + 1];
    while (index - from < context && lines[from - 1]) from--;
    while (to - index <= context && lines[to]) to++;
    const last = hunks.at(-1);
    if (last && from <= last.to) last.to = to;
    else hunks.push({ from, to });
  });
  return hunks;
}

/** An empty range is named by the line before it. */
const range = (linesBefore: number, length: number): string => `${linesBefore + Math.min(1, length)},${length}`;

/**
 * A unified diff of a file given as consecutive parts, each before and after, that end at line ends.
 * Comparing whole texts would take time by the square of the number of changes.
 */
export function unifiedDiff(file: string, parts: readonly (readonly [string, string])[]): string {
  const compared = parts.flatMap(([before, after]) => compare(before, after));
  const lines = withoutSecrets(compared, parts.map(([before]) => before).join(''));
  const hunks = hunksOf(lines);
  if (hunks.length === 0) return '';

  let output = `--- ${file}\n+++ ${file}\n`;
  let added = 0;
  let removed = 0;
  for (const { from, to } of hunks) {
    const shown = lines.slice(from, to) as Line[];
    const plus = shown.filter(({ mark }) => mark === '+').length;
    const minus = shown.filter(({ mark }) => mark === '-').length;
    output += `@@ -${range(from - added, shown.length - plus)} +${range(from - removed, shown.length - minus)} @@\n`;
    for (const { mark, text } of shown) output += mark + (text.endsWith('\n') ? text : `${text}\n\\ No newline at end of file\n`);
    added += plus;
    removed += minus;
  }
  return output;
}
