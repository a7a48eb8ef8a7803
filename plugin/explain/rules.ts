import { rules } from '../../core/rules/index.ts';
import { inSeverity, paletteFor } from '../../report/formats/text.ts';
import { usesColour } from '../terminal.ts';
import { pages } from './pages.compiled.js';

export function ruleList(): string {
  const palette = paletteFor({ colour: usesColour() });
  const width = Math.max(...rules.map(({ id }) => id.length)) + 2;
  const rows = rules
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .map(({ id, severity, summary }) => `${id.padEnd(width)}${inSeverity(palette, severity, severity.padEnd(9))}${summary}\n`);
  return `${palette.bold(`${'RULE'.padEnd(width)}${'UP TO'.padEnd(9)}FIRES WHEN`)}\n${rows.join('')}`;
}

/** The page's Markdown, made easier to read in a terminal. */
export function rulePage(id: string, { examples }: { examples: boolean }): string {
  const { bold } = paletteFor({ colour: usesColour() });
  const page = pages.get(id) ?? '';
  return (examples ? page : page.replace(/\n## Examples\n.*/s, ''))
    .split(/^```.*\n/m)
    .map((part, index) =>
      index % 2 === 1
        ? part.replace(/^(?=.)/gm, '    ')
        : part
            .replace(/\[([^\]\n]+)]\([^)\s]+\)/g, '$1')
            .replace(/^#+ (.*)|\*\*(.+?)\*\*/gm, (_, heading?: string, strong?: string) => bold(heading ?? strong)),
    )
    .join('');
}
