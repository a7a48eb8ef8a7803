import { isDeepStrictEqual } from 'node:util';
import type { Edit } from '../../core/finding.ts';
import { dig, formatPath, isRecord, type Path } from '../../core/objects.ts';
import { scalarText } from '../../core/resolve/value.ts';
import { parseDocuments } from '../../facts/files/documents.ts';
import { applyEdits, EditRefused, firstUnset } from './object.ts';
import { Splicer } from './splice.ts';
import type { Style } from './style.ts';

export interface Written {
  readonly text: string;
  readonly value: unknown;
}

export function hasAliases(text: string): boolean {
  return /[\s[{,]\*[\w-]+(?=[\s,\]}]|$)/.test(text);
}

function read(text: string): unknown {
  const documents = parseDocuments(text);
  return documents.length === 1 ? dig(documents, 0, 'value') : undefined;
}

/** A map set over a map changes key by key, which keeps the comments and order of the rest. */
function byKey(path: Path, old: Record<string, unknown>, value: Record<string, unknown>): Edit[] {
  return [
    ...Object.entries(value).map(([key, child]): Edit => ({ op: 'set', path: [...path, key], value: child })),
    ...Object.keys(old).flatMap((key): Edit[] => (Object.hasOwn(value, key) ? [] : [{ op: 'remove', path: [...path, key] }])),
  ];
}

function rewrite(before: Written, edit: Edit, wanted: unknown, style: Style): string {
  const splicer = new Splicer(before.text, style);
  if (edit.op === 'set') {
    const path = firstUnset(before.value, edit.path);
    return splicer.set(path, dig(wanted, ...path));
  }
  let text = edit.op === 'rename' ? splicer.rename(edit.path, edit.to) : splicer.remove(edit.path);
  // A key that was written twice: the copy that it hid must go too.
  for (let previous = before.text; text !== previous && typeof edit.path.at(-1) === 'string';) {
    previous = text;
    if (dig(read(text), ...edit.path) !== undefined) text = new Splicer(text, style).remove(edit.path);
  }
  return text;
}

/** kubectl reads 007 as 7 and `on` as true, and quoting that reading could name another topic or group. */
function refuseLossyQuoting({ text }: Written, edit: Edit, old: unknown): void {
  if (edit.op !== 'set' || typeof old === 'string' || typeof edit.value !== 'string' || scalarText(old) !== edit.value) return;
  const [document] = parseDocuments(text);
  const place = document && 'locate' in document ? document.locate(edit.path) : undefined;
  if (place?.text.slice(place.column - 1, place.column - 1 + place.length).toLowerCase() === edit.value) return;
  throw new EditRefused(`${formatPath(edit.path)} reads as ${edit.value}, which is not how it is written; quote what you meant by hand.`);
}

function editOnce(before: Written, edit: Edit, style: Style): Written {
  const value = applyEdits(before.value, [edit]);
  if (isDeepStrictEqual(value, before.value)) return before;
  const old = dig(before.value, ...edit.path);
  refuseLossyQuoting(before, edit, old);
  if (edit.op === 'set' && isRecord(old) && isRecord(edit.value)) return editDocument(before, byKey(edit.path, old, edit.value), style);

  const text = rewrite(before, edit, value, style);
  if (isDeepStrictEqual(read(text), value)) return { text, value };
  const why = hasAliases(before.text)
    ? 'is shared through a YAML anchor, so the change would reach other places'
    : 'is written in an unusual way';
  throw new EditRefused(`${formatPath(edit.path)} ${why}; edit it by hand.`);
}

/** Each result is read back as kubectl would read it, and is refused unless it is exactly the edited value. */
export function editDocument(document: Written, edits: readonly Edit[], style: Style): Written {
  return edits.reduce((before, edit) => editOnce(before, edit, style), document);
}
