import type { ParsedNode } from 'yaml';
import type { Edit } from '../../core/finding.ts';
import { dig } from '../../core/objects.ts';
import { parseDocuments, type Parsed, type Unparsed } from '../../facts/files/documents.ts';
import { parseManifests, type Manifest } from '../../facts/files/objects.ts';
import { unifiedDiff } from './diff.ts';
import { editDocument, hasAliases, type Written } from './document.ts';
import { EditRefused } from './object.ts';
import { nodeAt, syntaxTree } from './splice.ts';
import { styleOf } from './style.ts';

export type Place = Manifest['place'];

/** A stretch of the original text that is edited by itself, so that an edit costs no more in a long file than in a short one. */
interface Part {
  readonly start: number;
  readonly end: number;
  /** Blanks put before a List's item, so that it parses alone. */
  readonly margin: number;
  readonly written: Written;
}

/** The text of a manifest file, with the edits made so far. */
export class ManifestText {
  readonly file: string;
  readonly #original: string;
  readonly #lineEnd: string;
  readonly #documents: (Parsed | Unparsed)[];
  /** Of each List. Null where aliases tie its items together. */
  readonly #trees = new Map<Parsed, ParsedNode | null>();
  readonly #parts = new Map<number, Part>();

  constructor(file: string, text: string) {
    this.file = file;
    this.#original = text;
    this.#lineEnd = /\r?\n/.exec(text)?.[0] ?? '\n';
    this.#documents = parseDocuments(text);
  }

  get text(): string {
    return this.#compared(this.#parts)
      .map(([, after]) => after)
      .join('');
  }

  get changed(): boolean {
    return this.text !== this.#original;
  }

  /** The objects as they now stand. Edits never change their places. */
  manifests(): Manifest[] {
    return parseManifests(this.text, this.file).manifests;
  }

  /** Makes all of the edits, or throws EditRefused and makes none. */
  apply(place: Place, edits: readonly Edit[]): void {
    const part = this.#edited(place, edits);
    this.#parts.set(part.start, part);
  }

  /** The diff that `apply` would add. */
  preview(place: Place, edits: readonly Edit[]): string {
    const part = this.#edited(place, edits);
    return unifiedDiff(this.file, [
      [
        this.text,
        this.#compared(new Map(this.#parts).set(part.start, part))
          .map(([, after]) => after)
          .join(''),
      ],
    ]);
  }

  /** Empty when nothing has changed. */
  diff(): string {
    return unifiedDiff(this.file, this.#compared(this.#parts));
  }

  #edited(place: Place, edits: readonly Edit[]): Part {
    const document = this.#documents[place.document];
    if (!document || 'error' in document) throw new EditRefused('The file has changed since it was checked.');
    const item = place.path.length > 0 ? this.#item(document, place) : undefined;
    const fresh = item ?? { start: document.start, end: document.start + document.text.length, margin: 0, written: document };
    const part = this.#parts.get(fresh.start) ?? fresh;
    const placed = item ? edits : edits.map((edit) => ({ ...edit, path: [...place.path, ...edit.path] }));
    return { ...part, written: editDocument(part.written, placed, styleOf(fresh.written.text, document.json, this.#lineEnd)) };
  }

  #item(document: Parsed, { path }: Place): Part | undefined {
    if (!this.#trees.has(document)) this.#trees.set(document, hasAliases(document.text) ? null : syntaxTree(document.text));
    const node = nodeAt(this.#trees.get(document) ?? null, path);
    if (!node) return undefined;
    const [start, end] = node.range;
    const before = /(?:^|\n)([ \t-]*)$/.exec(document.text.slice(Math.max(0, start - 256), start))?.[1] ?? '';
    const written = { text: before.replaceAll('-', ' ') + document.text.slice(start, end), value: dig(document.value, ...path) };
    return { start: document.start + start, end: document.start + end, margin: before.length, written };
  }

  /** The whole text in pieces, before and after, cut at line ends. */
  #compared(parts: ReadonlyMap<number, Part>): [string, string][] {
    const pieces: [string, string][] = [];
    let piece: [string, string] = ['', ''];
    let at = 0;
    for (const { start, end, margin, written } of [...parts.values()].sort((a, b) => a.start - b.start)) {
      const gap = this.#original.slice(at, start);
      const cut = gap.lastIndexOf('\n') + 1;
      if (cut > 0 || this.#original[at - 1] === '\n') {
        pieces.push([piece[0] + gap.slice(0, cut), piece[1] + gap.slice(0, cut)]);
        piece = ['', ''];
      }
      piece[0] += this.#original.slice(at + cut, end);
      piece[1] += gap.slice(cut) + written.text.slice(margin);
      at = end;
    }
    const rest = this.#original.slice(at);
    return [...pieces, [piece[0] + rest, piece[1] + rest]];
  }
}
