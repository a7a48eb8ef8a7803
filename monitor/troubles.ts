import type { Logger } from '../service/log.ts';

/** What is wrong at present, by part. Each is logged when it begins, changes or ends. */
export class Troubles {
  private readonly current = new Map<string, string>();

  constructor(private readonly log: Logger) {}

  note(part: string, trouble: string | undefined): void {
    if (trouble === this.current.get(part)) return;
    if (trouble === undefined) this.current.delete(part);
    else this.current.set(part, trouble);
    this.log[trouble === undefined ? 'info' : 'warn']({ part }, trouble ?? 'Working again');
  }

  entries(): [part: string, trouble: string][] {
    return [...this.current];
  }
}
