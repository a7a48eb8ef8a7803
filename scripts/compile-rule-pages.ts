import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

/** `explain` prints a rule's page wherever the plugin is installed, so the pages are part of it. */
export function compileRulePages(): void {
  const files = readdirSync('docs/rules').filter((file) => file !== 'README.md');
  const pages = files.map((file) => [file.replace(/\.md$/, ''), readFileSync(`docs/rules/${file}`, 'utf8')]);
  writeFileSync('plugin/explain/pages.compiled.js', `export const pages = new Map(${JSON.stringify(pages)});\n`);
}
