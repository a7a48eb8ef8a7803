import type { EventType, State } from 'js-yaml';
import type { Path } from '../../core/objects.ts';

export interface Span {
  readonly start: number;
  readonly end: number;
}

let mergeKeys = 0;

/** YAML text cannot hold a bare NUL, so no key of a user's looks like this. */
export function newMergeKey(): string {
  return `\0<<${mergeKeys++}`;
}

export function isMergeKey(key: unknown): boolean {
  return typeof key === 'string' && key.startsWith('\0<<');
}

interface Entry {
  readonly key?: number;
  readonly value?: number;
}

const blanksAndComments = /(?:[ \t\r\n]+|#[^\r\n]*)*/y;
const colon = /[ \t\r\n]*:/y;

/**
 * Where each node of one document is written. Nearly every file has findings, so this is recorded in the same pass
 * that reads it: a node is an index into flat lists, in the order that nodes open.
 */
export class Outline {
  readonly #text: string;
  readonly #originalOffset: (offset: number) => number;
  /** For each node: where it opens, where it closes, and the node after its last descendant. */
  readonly #marks: number[] = [];
  readonly #values: unknown[] = [];
  readonly #open: number[] = [];
  #items?: Map<number, (number | undefined)[]>;
  #anchors?: Map<unknown, number>;

  constructor(text: string, originalOffset: (offset: number) => number) {
    this.#text = text;
    this.#originalOffset = originalOffset;
  }

  readonly record = (event: EventType, state: State): void => {
    if (event === 'open') {
      this.#open.push(this.#values.length);
      this.#values.push(null);
      this.#marks.push(state.position, 0, 0);
      return;
    }
    const node = this.#open.pop() ?? 0;
    this.#values[node] = state.result;
    this.#marks[3 * node + 1] = state.position;
    this.#marks[3 * node + 2] = this.#values.length;
  };

  /** A scalar's own span. For a collection, or a path that is unset, the key of the nearest that exists. */
  find(path: Path): Span {
    let entry: Entry = { value: 0 };
    let complete = true;
    for (const step of path) {
      const next = entry.value === undefined ? undefined : this.#step(this.#collection(entry.value), step);
      if (!next) {
        complete = false;
        break;
      }
      entry = next;
    }
    const { key, value } = entry;
    const isScalar = value !== undefined && typeof this.#values[value] !== 'object';
    return this.#span((complete && isScalar ? value : (key ?? value)) ?? 0);
  }

  #mark(node: number, which: 0 | 1 | 2): number {
    return this.#marks[3 * node + which] ?? 0;
  }

  #span(node: number): Span {
    blanksAndComments.lastIndex = this.#mark(node, 0);
    blanksAndComments.test(this.#text);
    return { start: this.#originalOffset(blanksAndComments.lastIndex), end: this.#originalOffset(this.#mark(node, 1)) };
  }

  /** The node that holds a collection's children: past the parser's wrappers, and through an alias. */
  #collection(node: number): number {
    const value = this.#values[node];
    if (typeof value !== 'object' || value === null) return node;
    let inner = node;
    while (this.#mark(inner, 2) > inner + 1 && this.#values[inner + 1] === value) inner++;
    if (this.#mark(inner, 2) > inner + 1) return inner;
    if (!this.#anchors) {
      this.#anchors = new Map();
      for (let each = this.#values.length - 1; each >= 0; each--) this.#anchors.set(this.#values[each], each);
    }
    const anchor = this.#anchors.get(value) ?? node;
    return anchor < node ? this.#collection(anchor) : inner;
  }

  #step(node: number, step: string | number): Entry | undefined {
    const value = this.#values[node];
    if (typeof value !== 'object' || value === null) return undefined;
    if (!Array.isArray(value)) return this.#entry(node, String(step));
    const item = typeof step === 'number' ? this.#itemsOf(node, value)[step] : undefined;
    return item === undefined ? undefined : { value: item };
  }

  #itemsOf(node: number, list: unknown[]): (number | undefined)[] {
    let items = this.#items?.get(node);
    if (items) return items;
    // An item left empty has no node.
    let child = node + 1;
    items = list.map((item) => {
      if (child >= this.#mark(node, 2) || !Object.is(this.#values[child], item)) return undefined;
      const found = child;
      child = this.#mark(child, 2);
      return found;
    });
    // Kept for long lists, where each object of a List would walk them again.
    if (list.length > 8) (this.#items ??= new Map()).set(node, items);
    return items;
  }

  #entry(node: number, name: string): Entry | undefined {
    const end = this.#mark(node, 2);
    let found: Entry | undefined;
    for (let key = node + 1; key < end;) {
      const next = this.#mark(key, 2);
      colon.lastIndex = this.#mark(key, 1);
      const value = next < end && colon.test(this.#text) ? next : undefined;
      const written = this.#values[key];
      if (String(written) === name) found = { key, value };
      else if (value !== undefined && isMergeKey(written)) found = this.#merged(this.#collection(value), name) ?? found;
      key = value === undefined ? next : this.#mark(value, 2);
    }
    return found;
  }

  #merged(node: number, name: string): Entry | undefined {
    const value = this.#values[node];
    for (const map of Array.isArray(value) ? this.#itemsOf(node, value) : [node]) {
      const entry = map === undefined ? undefined : this.#entry(this.#collection(map), name);
      if (entry) return entry;
    }
    return undefined;
  }
}
