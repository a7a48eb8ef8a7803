import { append } from '../../core/lists.ts';

/** One reason to watch a group. */
export interface Watch {
  /** Those that alerts are about; all when empty. */
  readonly topics: readonly string[];
  readonly maxLagAgeMs?: number;
  readonly heldAtZero: boolean;
  /** Lag up to this is not meant to wake the group. */
  readonly wakesAbove: number;
  readonly object?: { readonly namespace: string; readonly name: string };
}

/** The watched groups of one Kafka cluster. */
export interface Watchlist {
  /** False while the list could not be read even once. */
  readonly known: boolean;
  /** The groups that were asked for by name. */
  readonly named: readonly string[];
  /** Undefined for a group that is not watched. */
  get(group: string): readonly Watch[] | undefined;
}

export interface WatchEntry extends Watch {
  /** Undefined stands for every cluster. */
  readonly cluster: string | undefined;
  readonly group: string;
}

const plainWatch: readonly Watch[] = [{ topics: [], heldAtZero: false, wakesAbove: 0 }];

/** `entries` is undefined while they are not known. */
export function watchlistFor(cluster: string, entries: readonly WatchEntry[] | undefined, everyGroup: boolean): Watchlist {
  const byGroup = new Map<string, Watch[]>();
  for (const entry of entries ?? []) {
    if ((entry.cluster ?? cluster) === cluster) append(byGroup, entry.group, entry);
  }
  return {
    known: entries !== undefined,
    named: [...byGroup.keys()],
    get: (group) => byGroup.get(group) ?? (everyGroup ? plainWatch : undefined),
  };
}
