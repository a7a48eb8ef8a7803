// Controls, and the marks that reorder or break a line.
const unsafe = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu;

export function spelledOut(character: string): string {
  if (character === '\n') return '\\n';
  return character === '\t' ? '\\t' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Someone else's text as one line that cannot move the cursor, change colours or pass for a line of ours. */
export function terminalText(text: string): string {
  // Nearly all text is printable ASCII, which is much quicker to confirm.
  return /^[ -~]*$/.test(text) ? text : text.replace(unsafe, spelledOut);
}

/** The same for text of several lines, such as a diff: line ends and tabs stay. */
export function terminalLines(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(unsafe, (character) => ('\n\t'.includes(character) ? character : spelledOut(character)));
}

/** JSON that is safe to print as well: it parses to the same value. */
export function terminalJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, spelledOut)}\n`;
}
