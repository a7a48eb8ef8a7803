import type { Location } from '../core/source.ts';
import { isHarmless, longestShown } from './harmless.ts';
import { terminalText } from './terminal.ts';

export interface Excerpt {
  /** What stands before the underlined part. */
  readonly before: string;
  readonly marked: string;
  readonly after: string;
}

const keyBefore = /(["']?)([\w./-]+)\1\s*:\s*$/;
const keyAtStart = /^(["']?)([\w./-]+)\1\s*:\s*/;

/**
 * What may be printed of a source line. It is built up from the one key and, when that is known to be harmless, its value,
 * since the rest of a line can hold anything: a comment, a password in flow style, or a whole JSON file.
 */
export function excerptOf({ text, column, length }: Location): Excerpt | undefined {
  const head = text.slice(Math.max(0, column - 1 - 2 * longestShown), column - 1);
  const span = text.slice(column - 1, column - 1 + Math.min(length, 2 * longestShown));
  const margin = (start: string): string => (/^[\s-]*$/.test(start) ? start.replaceAll('\t', '  ') : '… ');

  const key = keyBefore.exec(head);
  if (key) {
    const before = margin(head.slice(0, key.index));
    if (isHarmless(key[2] ?? '', span)) return { before: before + terminalText(key[0]), marked: terminalText(span), after: '' };
    return { before, marked: key[0].replace(/\s*:\s*$/, ''), after: ': …' };
  }
  // The span is a key, or the first line of a list item.
  const rest = text.slice(column - 1, column - 1 + 2 * longestShown);
  const own = keyAtStart.exec(rest);
  if (!own) return undefined;
  const value = rest.slice(own[0].length).replace(/(?:^|\s+)#.*/, '');
  const after = value === '' ? ':' : isHarmless(own[2] ?? '', value) && /^["']?[\w./-]+["']?$/.test(value) ? `: ${value}` : ': …';
  return { before: margin(head), marked: own[0].replace(/\s*:\s*$/, ''), after };
}
