import type { Location } from '../../core/source.ts';

/** Turns offsets of a text into lines and columns. */
export class Lines {
  readonly #text: string;
  #starts?: number[];

  constructor(text: string) {
    this.#text = text;
  }

  /** The part of the span that is on its first line. */
  locate(start: number, end: number): Location {
    const starts = (this.#starts ??= this.#index());
    let low = 0;
    for (let high = starts.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) <= start) low = middle;
      else high = middle - 1;
    }
    const first = starts[low] ?? 0;
    const text = this.#text.slice(first, starts[low + 1]).trimEnd();
    const { length } = text.slice(start - first, Math.max(start, end) - first).trimEnd();
    return { line: low + 1, column: start - first + 1, length: Math.max(1, length), text };
  }

  #index(): number[] {
    const starts = [0];
    const lineEnd = this.#text.includes('\n') ? '\n' : '\r';
    for (let at = 0; (at = this.#text.indexOf(lineEnd, at) + 1) > 0;) starts.push(at);
    return starts;
  }
}
