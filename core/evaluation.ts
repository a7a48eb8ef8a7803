import type { Judgement } from './finding.ts';
import type { Source } from './source.ts';
import type { Subject } from './subject.ts';

/** One object, what was known about it, and what the rules made of it. It holds credentials: never serialise it whole. */
export interface Evaluation extends Judgement {
  readonly subject: Subject;
  /** Set for an object from a file. */
  readonly source: Source | undefined;
}
