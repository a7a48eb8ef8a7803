import type { Path } from './objects.ts';

/** 1-based. */
export interface Location {
  readonly line: number;
  readonly column: number;
  readonly length: number;
  /** The whole source line. */
  readonly text: string;
}

/** The file that an object was read from. */
export interface Source {
  readonly file: string;
  /** The value's span or, when the path is unset, the key of its nearest parent. */
  locate(path: Path): Location;
}
