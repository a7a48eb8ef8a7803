import { terminalText } from './terminal.ts';

/** HTML or XML that is safe to write out as it is. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = Markup | string | number | false | undefined | readonly Content[];

const entities: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function written(content: Content): string {
  if (content === undefined || content === false) return '';
  if (content instanceof Markup) return content.text;
  if (typeof content === 'object') return content.map(written).join('');
  return typeof content === 'number' ? String(content) : terminalText(content).replace(/[&<>"]/g, (character) => entities[character] ?? '');
}

/** A template whose values are escaped unless they are Markup themselves. Attributes must be in double quotes. */
export function markup(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(strings.reduce((text, part, index) => text + written(values[index - 1]) + part));
}
