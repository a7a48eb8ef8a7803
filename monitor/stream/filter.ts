import { matchesAny } from '../../core/policy/lookup.ts';

export interface FilterLists {
  readonly allowGroup?: readonly string[];
  readonly denyGroup?: readonly string[];
  readonly allowTopic?: readonly string[];
  readonly denyTopic?: readonly string[];
}

export interface Filter {
  readonly group: (name: string) => boolean;
  readonly topic: (name: string) => boolean;
}

function passes(allow: readonly string[] | undefined, deny: readonly string[] | undefined): (name: string) => boolean {
  return (name) => (!allow || matchesAny(allow, name)) && !(deny && matchesAny(deny, name));
}

/** A denial beats an allowance. */
export function createFilter({ allowGroup, denyGroup, allowTopic, denyTopic }: FilterLists): Filter {
  return { group: passes(allowGroup, denyGroup), topic: passes(allowTopic, denyTopic) };
}
