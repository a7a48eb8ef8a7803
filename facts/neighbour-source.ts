import type { Neighbours, Reference } from '../core/neighbours.ts';

export interface NeighbourSource extends Neighbours {
  /** Reads what `get` could not answer. Never rejects: a failure leaves the fact unknown. Undefined when there is nothing to read. */
  load?(references: readonly Reference[]): Promise<void> | undefined;
}
