import { Bytes } from './bytes.ts';

/** Partitions by topic, from the assignment that a classic group's leader gave a member. Empty when it is in some other format. */
export function readAssignment(data: Buffer): Map<string, number[]> {
  const assignment = new Map<string, number[]>();
  const bytes = new Bytes(data);
  try {
    bytes.skip(2); // version
    for (let topics = bytes.int32(); topics > 0; topics--) {
      const partitions: number[] = [];
      assignment.set(bytes.text(), partitions);
      for (let left = bytes.int32(); left > 0; left--) partitions.push(bytes.int32());
    }
  } catch {
    assignment.clear();
  }
  return assignment;
}

/** Shares out partitions evenly, and moves as few as it can, since each move costs a window of not knowing. */
export function shareOut(count: number, held: readonly (readonly number[])[]): number[][] {
  const free = new Set(Array.from({ length: count }, (_, partition) => partition));
  const quota = (rank: number): number => Math.floor(count / held.length) + (rank < count % held.length ? 1 : 0);
  const members = held.map((before) => ({ before, share: [] as number[] }));
  const ranked = members.toSorted((a, b) => b.before.length - a.before.length);
  for (const candidates of [(before: readonly number[]) => before, () => free]) {
    ranked.forEach(({ before, share }, rank) => {
      for (const partition of candidates(before)) if (share.length < quota(rank) && free.delete(partition)) share.push(partition);
    });
  }
  return members.map(({ share }) => share);
}
