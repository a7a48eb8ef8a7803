import { matchesAny } from '../../core/policy/lookup.ts';

export interface FilterLists {
  readonly allowGroup?: readonly string[];
  readonly denyGroup?: readonly string[];
  readonly allowTopic?: readonly string[];
  readonly denyTopic?: readonly string[];
  /** Our own, which commits nothing. */
  readonly replicaGroup?: string;
}

export interface Filter {
  readonly group: (name: string) => boolean;
  readonly topic: (name: string) => boolean;
}

function passes(allow: readonly string[] | undefined, deny: readonly string[] | undefined): (name: string) => boolean {
  return (name) => (!allow || matchesAny(allow, name)) && !(deny && matchesAny(deny, name));
}

/** A denial beats an allowance. */
export function createFilter({ allowGroup, denyGroup, allowTopic, denyTopic, replicaGroup }: FilterLists): Filter {
  const listed = passes(allowGroup, denyGroup);
  return { group: (name) => name !== replicaGroup && listed(name), topic: passes(allowTopic, denyTopic) };
}
