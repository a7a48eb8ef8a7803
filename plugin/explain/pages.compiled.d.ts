// The build compiles docs/rules.
/** Markdown, by rule id. */
export const pages: ReadonlyMap<string, string>;
