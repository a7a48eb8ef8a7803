import { rounded, type Gap, type Quiet } from './report.ts';

export interface Pace {
  readonly intervalMs: number;
  /** In intervals for time, and in commits for Burrow's rules. */
  readonly window: number;
}

interface Reading {
  readonly time: number;
  readonly ends: readonly number[];
}

/** Kept beyond the window, further apart the older they are. */
const olderReadings = 20;
const maxGaps = 100;
const gapHorizonMs = 6 * 3_600_000;

function indexOfLeast(from: number, to: number, measure: (index: number) => number): number {
  let least = from;
  for (let index = from + 1; index < to; index++) if (measure(index) < measure(least)) least = index;
  return least;
}

/** A topic's end offsets over time. */
export class TopicHistory {
  quiet: Quiet | undefined;
  private readings: Reading[] = [];

  constructor(private readonly pace: Pace) {}

  get latest(): Reading | undefined {
    return this.readings.at(-1);
  }

  add(time: number, ends: readonly number[]): void {
    // Offsets that fall belong to a new topic of the same name.
    if (this.latest?.ends.some((end, partition) => (ends[partition] ?? -1) < end)) [this.readings, this.quiet] = [[], undefined];
    const previous = this.latest;
    const moved = previous !== undefined && ends.some((end, partition) => end > (previous.ends[partition] ?? 0));
    this.readings.push({ time, ends: previous && !moved && ends.length === previous.ends.length ? previous.ends : ends });
    this.thin(time);
    this.quiet = { since: time, gaps: [], lastMessageAt: time, ...this.quiet, until: time };
    if (moved) this.noteMessage(this.quiet, previous.time, time);
  }

  produceRate(partition: number): number | undefined {
    const [first, last] = [this.readings.at(-1 - this.pace.window) ?? this.readings[0], this.latest];
    if (!first || !last || last.time <= first.time) return undefined;
    return rounded((((last.ends[partition] ?? 0) - (first.ends[partition] ?? 0)) * 1000) / (last.time - first.time));
  }

  /** When the message at an offset arrived, by interpolation. Undefined when that was before the first reading. */
  arrival(partition: number, offset: number): number | undefined {
    const index = this.readings.findLastIndex(({ ends }) => (ends[partition] ?? 0) <= offset);
    const [before, after] = [this.readings[index], this.readings[index + 1]];
    if (!before || !after) return before?.time;
    const [from, to] = [before.ends[partition] ?? 0, after.ends[partition] ?? 0];
    return before.time + ((after.time - before.time) * (offset + 1 - from)) / (to - from);
  }

  get startedAt(): number | undefined {
    return this.readings[0]?.time;
  }

  private thin(now: number): void {
    const { readings } = this;
    if (readings.length <= this.pace.window + 1 + olderReadings) return;
    const time = (index: number): number => readings[index]?.time ?? 0;
    readings.splice(
      indexOfLeast(1, olderReadings + 1, (index) => (time(index + 1) - time(index - 1)) / (now - time(index))),
      1,
    );
  }

  /** Only the time between readings that saw nothing counts as quiet. */
  private noteMessage({ since, gaps, lastMessageAt }: Quiet, stillQuietAt: number, now: number): void {
    const horizon = Math.max(since, now - gapHorizonMs);
    const kept: Gap[] = gaps.filter(([, to]) => to > horizon);
    if (stillQuietAt > lastMessageAt) kept.push([lastMessageAt, stillQuietAt]);
    const length = (index: number): number => (kept[index]?.[1] ?? 0) - (kept[index]?.[0] ?? 0);
    if (kept.length > maxGaps) kept.splice(indexOfLeast(0, kept.length, length), 1);
    this.quiet = { since: horizon, until: now, gaps: kept, lastMessageAt: now };
  }
}
