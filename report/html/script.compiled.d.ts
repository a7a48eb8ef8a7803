/** browser/filters.ts, bundled by scripts/compile-page-script.ts. */
export const pageScript: string;
