import {
  isAlias,
  isCollection,
  isMap,
  isPair,
  isScalar,
  parseDocument,
  type Pair,
  type ParsedNode,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { formatPath, type Path } from '../../core/objects.ts';
import { maskVariables, unmask } from '../../facts/files/masks.ts';
import { plainValue } from '../../facts/files/scalars.ts';
import { EditRefused } from './object.ts';
import { afterKey, block, inline, needsBlock, type Quote, type Style } from './style.ts';

type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;
type Item = ParsedNode | Pair<ParsedNode, ParsedNode | null>;

/** Only positions are taken from this tree. Values are the manifest reader's, which also checks each result. */
export function syntaxTree(text: string): ParsedNode | null {
  return parseDocument(maskVariables(text), { schema: 'failsafe', uniqueKeys: false, prettyErrors: false }).contents;
}

function nameOf(item: Item): string | null {
  if (!isPair(item) || !isScalar(item.key)) return null;
  return unmask(String(item.key.type === 'PLAIN' ? plainValue(item.key.source) : item.key.source));
}

function indexOf(collection: Collection, key: string | number): number {
  if (isMap(collection)) return collection.items.findLastIndex((item) => nameOf(item) === key);
  return typeof key === 'number' && key < collection.items.length ? key : -1;
}

function valueOf(item: Item | undefined): ParsedNode | null | undefined {
  return isPair(item) ? item.value : item;
}

export function nodeAt(root: ParsedNode | null, path: Path): ParsedNode | null | undefined {
  let node: ParsedNode | null | undefined = root;
  for (const key of path) {
    if (isAlias(node)) throw new EditRefused(`${formatPath(path)} is written at the anchor &${node.source}; edit it there.`);
    node = isCollection(node) ? valueOf(node.items[indexOf(node, key)]) : undefined;
  }
  return node;
}

function quoteOf(node: ParsedNode | null | undefined): Quote | undefined {
  if (!isScalar(node)) return undefined;
  if (node.type === 'QUOTE_SINGLE') return "'";
  return node.type === 'QUOTE_DOUBLE' ? '"' : undefined;
}

function isEmpty(node: ParsedNode | null | undefined): boolean {
  return !node || node.range[0] === node.range[1];
}

function startOf(item: Item): number {
  return (isPair(item) ? item.key : item).range[0];
}

/** Makes one change to the text of one document, touching as few characters as it can. */
export class Splicer {
  readonly #text: string;
  readonly #style: Style;
  readonly #root: ParsedNode | null;

  constructor(text: string, style: Style) {
    this.#text = text;
    this.#style = style;
    this.#root = syntaxTree(text);
  }

  /** The path's parent must exist. */
  set(path: Path, value: unknown): string {
    const { parent, item, key } = this.#find(path);
    if (item) return this.#replace(parent, item, value);
    return parent.flow ? this.#addToFlow(parent, key, value) : this.#addToBlock(parent, key, value);
  }

  rename(path: Path, to: string): string {
    const { item } = this.#find(path);
    if (!isPair(item)) return this.#text;
    return this.#splice(item.key.range[0], item.key.range[1], inline(to, this.#style, true, quoteOf(item.key)));
  }

  remove(path: Path): string {
    const { parent, item, index } = this.#find(path);
    if (!item) return this.#text;
    if (parent.items.length === 1) return this.set(path.slice(0, -1), isMap(parent) ? {} : []);
    if (parent.flow) {
      const next = parent.items[index + 1];
      if (next) return this.#splice(startOf(item), startOf(next), '');
      return this.#splice(this.#endOf(parent.items[index - 1] ?? item), this.#endOf(item), '');
    }
    const start = isPair(item) ? startOf(item) : this.#dashOf(item);
    const lineStart = this.#lineStart(start);
    const lineEnd = this.#lineEnd(this.#endOf(item));
    // The first key of a list item shares its line with the dash, which the next key takes over.
    if (this.#text.slice(lineStart, start).trim()) return this.#splice(start, this.#skip(/\s*/y, lineEnd), '');
    const nextLine = this.#skip(/\r?\n?/y, lineEnd);
    return this.#splice(nextLine > lineEnd ? lineStart : lineStart - this.#style.lineEnd.length, nextLine, '');
  }

  #find(path: Path): { parent: Collection; item: Item | undefined; index: number; key: string | number } {
    nodeAt(this.#root, path);
    const parent = nodeAt(this.#root, path.slice(0, -1));
    const key = path.at(-1);
    if (!isCollection(parent) || key === undefined)
      throw new EditRefused(`${formatPath(path)} comes from a << merge; edit it at its anchor.`);
    const index = indexOf(parent, key);
    return { parent, item: parent.items[index], index, key };
  }

  #replace(parent: Collection, item: Item, value: unknown): string {
    const old = valueOf(item);
    const end = this.#endOf(item);
    const oldIsBlock = isCollection(old) && !old.flow;
    const keepsFlow = parent.flow === true || (isCollection(old) && !oldIsBlock && old.items.length > 0);
    if (keepsFlow || !(oldIsBlock || needsBlock(value))) {
      const text = parent.flow ? this.#flowValue(item, value, quoteOf(old)) : inline(value, this.#style, keepsFlow, quoteOf(old));
      if (old && !isEmpty(old)) return this.#splice(old.range[0], end, text);
      return this.#splice(end, end, `${isPair(item) && !old ? ':' : ''} ${text}`);
    }
    if (!isPair(item)) {
      const dash = this.#dashOf(item);
      return this.#splice(dash, end, block([value], this.#style, this.#margin(dash)));
    }
    const text = afterKey(value, this.#style, this.#margin(startOf(item)));
    // A comment stays on the key's line.
    const comment = needsBlock(value) && !oldIsBlock ? this.#text.slice(end, this.#lineEnd(end)) : '';
    return this.#splice(this.#colonEnd(item), end + comment.length, comment.trimEnd() + text);
  }

  #addToBlock(parent: Collection, key: string | number, value: unknown): string {
    const items: readonly Item[] = parent.items;
    // A plain setting reads best beside the others, and not below a long list. It must follow a merge to override it.
    const nearSettings = isMap(parent) && !needsBlock(value) && !items.some((item) => nameOf(item) === '<<');
    const previous = nearSettings ? (items.findLast((item) => isScalar(valueOf(item))) ?? items[0]) : items.at(-1);
    const at = this.#lineEnd(this.#endOf(previous ?? parent));
    const margin = this.#margin(parent.range[0]);
    return this.#splice(at, at, this.#style.lineEnd + margin + block(isMap(parent) ? { [key]: value } : [value], this.#style, margin));
  }

  #addToFlow(parent: Collection, key: string | number, value: unknown): string {
    const last: Item | undefined = parent.items.at(-1);
    if (!last) return this.#splice(parent.range[0], parent.range[1], inline(isMap(parent) ? { [key]: value } : [value], this.#style, true));
    const name = isPair(last) ? `${inline(key, this.#style, true, quoteOf(last.key))}: ` : '';
    const entry = name + this.#flowValue(last, value);
    const end = this.#endOf(last);
    const margin = this.#ownLineMargin(last);
    if (margin === undefined) return this.#splice(end, end, `, ${entry}`);
    const [rest = '', comma = '', comment = ''] = /^(?:\s*(,))?(\s+#.*)?$/.exec(this.#text.slice(end, this.#lineEnd(end))) ?? [];
    return this.#splice(end, end + rest.length, `,${comment}${this.#style.lineEnd}${margin}${entry}${comma}`);
  }

  /** Spread over lines where JSON has `sibling` on a line of its own. */
  #flowValue(sibling: Item, value: unknown, quote?: Quote): string {
    const margin = this.#style.json ? this.#ownLineMargin(sibling) : undefined;
    if (margin === undefined) return inline(value, this.#style, true, quote);
    return JSON.stringify(value, null, this.#style.indent).replaceAll('\n', this.#style.lineEnd + margin);
  }

  /** Just after the last character that belongs to it, before any comment. */
  #endOf(item: Item): number {
    if (isPair(item)) {
      if (!item.value) return item.key.range[1];
      return isEmpty(item.value) ? this.#colonEnd(item) : this.#endOf(item.value);
    }
    if (isEmpty(item)) return this.#dashOf(item) + 1;
    const last = isCollection(item) && !item.flow ? item.items.at(-1) : undefined;
    if (last) return this.#endOf(last);
    const end = item.range[1];
    return this.#text[end - 1] === '\n' ? end - (this.#text[end - 2] === '\r' ? 2 : 1) : end;
  }

  #colonEnd(pair: Pair<ParsedNode>): number {
    return this.#skip(/\s*:?/y, pair.key.range[1]);
  }

  #dashOf(item: ParsedNode): number {
    let dash = item.range[0];
    do dash = this.#text.lastIndexOf('-', dash - 1);
    while (dash > 0 && !/^[ -]*$/.test(this.#text.slice(this.#lineStart(dash), dash)));
    return dash;
  }

  #ownLineMargin(item: Item): string | undefined {
    const before = this.#text.slice(this.#lineStart(startOf(item)), startOf(item));
    return before.trim() ? undefined : before;
  }

  #margin(offset: number): string {
    return ' '.repeat(offset - this.#lineStart(offset));
  }

  #lineStart(offset: number): number {
    return offset === 0 ? 0 : this.#text.lastIndexOf('\n', offset - 1) + 1;
  }

  #lineEnd(offset: number): number {
    return this.#skip(/[^\r\n]*/y, offset);
  }

  #skip(sticky: RegExp, offset: number): number {
    sticky.lastIndex = offset;
    return sticky.test(this.#text) ? sticky.lastIndex : offset;
  }

  #splice(start: number, end: number, text: string): string {
    return this.#text.slice(0, start) + text + this.#text.slice(end);
  }
}
