/** One object as the page's script gets it. */
export interface Card {
  /** The values of each filter that it answers to. */
  readonly status: readonly string[];
  readonly namespace: readonly string[];
  readonly rule: readonly string[];
  readonly html: string;
}

/** Only this many cards are laid out at a time, which keeps a large report quick. */
export const pageSize = 50;
