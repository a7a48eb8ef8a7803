import { isRecord } from '../../core/objects.ts';
import { plainValue } from '../../facts/files/scalars.ts';

export type Quote = '"' | "'";

/** How a document is written, so that new text looks as if its author had typed it. */
export interface Style {
  readonly json: boolean;
  readonly lineEnd: string;
  readonly indent: string;
  readonly quote: Quote;
}

export function styleOf(text: string, json: boolean, lineEnd: string): Style {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const nested = json ? /^([ \t]*)\S.*\{\r?\n\1([ \t]+)\S|^([ \t]*)\{\r?\n\3([ \t]+)\S/m : /^( *)\w.*:\r?\n\1( +)\w/m;
  const match = nested.exec(text);
  return { json, lineEnd, indent: match?.[2] ?? match?.[4] ?? '  ', quote: count(/: '/g) > count(/: "/g) ? "'" : '"' };
}

const bare = /^\w(?:[\w./,@+=()-]|:(?=\w)| (?=[\w(]))*$/;
// Text to kubectl, but a date or a time to other tools that read the same file.
const dateOrTime = /^\d[\d:._-]*(?:[Tt ]\d.*)?$/;
const unprintable = /[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/gu;

function quoted(text: string, quote: Quote): string {
  if (quote === "'" && text.search(unprintable) === -1) return `'${text.replaceAll("'", "''")}'`;
  return JSON.stringify(text).replace(unprintable, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A value on one line. `quote` is that of the value it replaces. */
export function inline(value: unknown, style: Style, inFlow: boolean, quote?: Quote): string {
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, style, true)).join(', ')}]`;
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([key, child]) => `${inline(key, style, true)}: ${inline(child, style, true)}`);
    return `{${entries.join(', ')}}`;
  }
  if (typeof value !== 'string') return String(value);
  if (style.json) return JSON.stringify(value);
  const needsNone = bare.test(value) && plainValue(value) === value && !dateOrTime.test(value) && !(inFlow && value.includes(','));
  return needsNone && !quote ? value : quoted(value, quote ?? style.quote);
}

export function needsBlock(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** A value in block style. Its first line has no margin, as it continues a line that is already begun. */
export function block(value: unknown, style: Style, margin: string): string {
  if (!needsBlock(value)) return inline(value, style, false);
  const lines = Array.isArray(value)
    ? value.map((item) => `- ${block(item, style, `${margin}  `)}`)
    : Object.entries(value).map(([key, child]) => `${inline(key, style, false)}:${afterKey(child, style, margin)}`);
  return lines.join(style.lineEnd + margin);
}

/** What follows the colon of a key that stands at `margin`. */
export function afterKey(value: unknown, style: Style, margin: string): string {
  const deeper = margin + style.indent;
  return (needsBlock(value) ? style.lineEnd + deeper : ' ') + block(value, style, deeper);
}
