import type { Commit, GroupReport } from '../../core/observe/report.ts';
import type { Watchlist } from '../observe/watchlist.ts';

/** What one interval found, for the groups of this replica. */
export interface Findings {
  readonly cluster: string;
  readonly now: number;
  readonly reports: ReadonlyMap<string, GroupReport>;
  readonly watchlist: Watchlist;
  readonly lastCommit: (group: string, topic: string, partition: number) => Commit | undefined;
}

/** Something done with each interval's findings. While it is busy it misses intervals, and holds nothing else up. */
export interface Action {
  /** To finish the sentence "Could not ...". */
  readonly what: string;
  act(findings: Findings): Promise<void>;
  /** The group was deleted or has expired. */
  groupGone?(group: string): void;
}
