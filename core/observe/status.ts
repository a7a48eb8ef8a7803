import type { CommitRing } from './commit-ring.ts';
import type { Status } from './report.ts';

/** A transaction's marker takes an offset that many clients never commit. */
export const markerLag = 1;

export interface Evidence {
  readonly commits: CommitRing;
  readonly lag: number;
  readonly now: number;
  /** Since when the partition has been seen without a break, with its group awake. */
  readonly since: number;
  /** When it last had no lag; -Infinity when it has not since then. */
  readonly caughtUpAt: number;
  /** The least time that a bad verdict must rest on. */
  readonly windowMs: number;
}

function isSilent({ commits, now, since, windowMs }: Evidence): boolean {
  const last = Math.max(commits.seenAt(-1), since);
  return now - last >= Math.max(last - Math.max(commits.seenAt(0), since), windowMs);
}

function isRewound(commits: CommitRing): boolean {
  let peak = -1;
  for (let index = 0; index < commits.size; index++) peak = Math.max(peak, commits.offset(index));
  return commits.offset(-1) < peak;
}

export function alwaysLagged(commits: CommitRing): boolean {
  return commits.every((index) => commits.lag(index) > markerLag);
}

/** Burrow compares ten commits, each with the one before. Where there are more they lie closer, and jitter would hide a steady rise. */
function neverFell(commits: CommitRing): boolean {
  const stride = commits.size > 10 ? Math.floor(commits.size / 4) : 1;
  // A commit from before the first end offset has no lag to compare.
  const first = commits.lag(0) === Infinity ? 1 : 0;
  return commits.size - first > 2 && commits.every((index) => commits.lag(index) >= commits.lag(index - stride), first + stride);
}

/** Burrow's rules, in its order. Where it would judge on too little, this says UNKNOWN. */
export function judgePartition(evidence: Evidence): Status {
  const { commits, lag, now, since, caughtUpAt, windowMs } = evidence;
  if (lag <= markerLag) return 'OK';
  const caughtUpLately = now - caughtUpAt < windowMs;
  if (!caughtUpLately && isSilent(evidence)) return 'STOP';
  if (isRewound(commits)) return 'REWIND';
  if (caughtUpLately || (commits.size > 1 && !alwaysLagged(commits))) return 'OK';
  if (now - since < windowMs || commits.size < 2) return 'UNKNOWN';
  if (commits.every((index) => commits.offset(index) === commits.offset(0))) return 'STALL';
  return neverFell(commits) ? 'WARN' : 'OK';
}
