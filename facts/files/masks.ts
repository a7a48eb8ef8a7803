// Private-use characters stand in for what the parser would misread, and are taken out of the values afterwards.
const openBrace = '\uf8f0';
const closeBrace = '\uf8f1';
const emptyItem = '\uf8f2';

/** The braces of `${VAR}` would end a flow collection. The text keeps its length. */
export function maskVariables(text: string): string {
  return text.includes('${') ? text.replace(/\$\{([\w:=+?./-]+)\}/g, `$$${openBrace}$1${closeBrace}`) : text;
}

const sameOffset = (offset: number): number => offset;
const dashAboveDash = /^ *(?:- +)*-(?=(?:[ \t]+(?:#.*)?)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( *)-\s)/gm;

/** After an empty last item, js-yaml 4 would add the items of the enclosing list to the inner one. */
export function fillEmptyItems(original: string): { text: string; originalOffset: (offset: number) => number } {
  if (!/-[ \t]*[#\r\n]/.test(original)) return { text: original, originalOffset: sameOffset };
  const filled: number[] = [];
  const text = original.replace(dashAboveDash, (line: string, nextIndent: string, at: number) => {
    if (nextIndent.length >= line.length - 1) return line;
    filled.push(at + line.length + 2 * filled.length);
    return `${line} ${emptyItem}`;
  });
  return { text, originalOffset: (offset) => offset - 2 * (filled.findLastIndex((at) => at < offset) + 1) };
}

export function unmask(text: string): string | null {
  if (!/[\uf8f0-\uf8f2]/.test(text)) return text;
  return text === emptyItem ? null : text.replaceAll(openBrace, '{').replaceAll(closeBrace, '}').replaceAll(` ${emptyItem}`, '');
}
