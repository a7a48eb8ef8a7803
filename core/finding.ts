import type { Path } from './objects.ts';

export type Severity = 'error' | 'warning' | 'info';

export const severityRank: Readonly<Record<Severity, number>> = { info: 0, warning: 1, error: 2 };

/** `set` creates missing parents. `rename` keeps the value and changes the last key of the path. */
export type Edit =
  | { readonly op: 'set'; readonly path: Path; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: Path }
  | { readonly op: 'rename'; readonly path: Path; readonly to: string };

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  /** The offending field. When it is unset the path still names it, and readers fall back to its nearest parent. */
  readonly path: Path;
  readonly message: string;
  readonly fix: string;
  /** The fix as edits; absent where a person must choose. */
  readonly edits?: readonly Edit[];
  /** How far past the limit; larger is worse. Comparable only between findings with the same rule and `identity`. */
  readonly excess?: number;
  /** Tells apart findings of one rule on one object, by topic and never by index, line or number. */
  readonly identity: string;
  /** The same by the trigger's name, where it has one. Two findings are the same when either matches. */
  readonly alias?: string;
  /** Another object in the same commit could cure it. */
  readonly curableBySibling?: boolean;
}

export interface Exempted extends Finding {
  readonly reason: string;
}

export interface Unchecked {
  readonly rules: string[];
  readonly reason: string;
}

export interface Judgement {
  /** Worst first. */
  readonly findings: Finding[];
  readonly exempted: Exempted[];
  readonly unchecked: Unchecked[];
}

/** Something that kept input from being checked at all. */
export interface Problem {
  readonly file?: string;
  readonly line?: number;
  readonly message: string;
}
