import { UserError } from '../../core/user-error.ts';

export interface Cell {
  readonly text: string;
  readonly line: number;
}

/** A fault in a traffic file. The reader adds the file's name. */
export class TrafficError extends UserError {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}
