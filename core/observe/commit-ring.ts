import type { Commit } from './report.ts';

const fields = { offset: 0, committedAt: 1, seenAt: 2, lag: 3, pause: 4 };
const width = 5;

/** A partition's last commits, oldest first. One flat array of doubles takes a quarter of the memory that objects would. */
export class CommitRing {
  size = 0;
  private start = 0;
  private readonly cells: number[];

  constructor(readonly capacity: number) {
    this.cells = new Array<number>(capacity * width).fill(NaN);
  }

  /** `pause` is the time from one commit to the next, or NaN. */
  push(offset: number, committedAt: number, seenAt: number, lag: number, pause: number): void {
    if (this.size === this.capacity) this.start = (this.start + 1) % this.capacity;
    else this.size++;
    const at = this.place(-1);
    this.cells[at + fields.offset] = offset;
    this.cells[at + fields.committedAt] = committedAt;
    this.cells[at + fields.seenAt] = seenAt;
    this.cells[at + fields.lag] = lag;
    this.cells[at + fields.pause] = pause;
  }

  keepNewest(): void {
    if (this.size === 0) return;
    this.start = this.place(-1) / width;
    this.size = 1;
  }

  // In these, -1 is the newest.
  offset(index: number): number {
    return this.read(index, fields.offset);
  }

  seenAt(index: number): number {
    return this.read(index, fields.seenAt);
  }

  lag(index: number): number {
    return this.read(index, fields.lag);
  }

  pause(index: number): number {
    return this.read(index, fields.pause);
  }

  commit(index: number): Commit {
    return {
      offset: this.offset(index),
      committedAt: this.read(index, fields.committedAt),
      seenAt: this.seenAt(index),
      lag: this.lag(index),
    };
  }

  /** Whether the test holds for each index from `from` on. */
  every(test: (index: number) => boolean, from = 0): boolean {
    for (let index = from; index < this.size; index++) if (!test(index)) return false;
    return true;
  }

  private read(index: number, field: number): number {
    return this.cells[this.place(index) + field] ?? NaN;
  }

  private place(index: number): number {
    return ((this.start + (index < 0 ? this.size + index : index)) % this.capacity) * width;
  }
}
