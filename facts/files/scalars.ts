const words = new Map<string, boolean | null | number>();
for (const [value, spellings] of [
  [true, 'y Y yes Yes YES on On ON true True TRUE'],
  [false, 'n N no No NO off Off OFF false False FALSE'],
  [null, '~ null Null NULL'],
  [Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'],
  [-Infinity, '-.inf -.Inf -.INF'],
  [NaN, '.nan .NaN .NAN'],
] as const) {
  for (const spelling of spellings.split(' ')) words.set(spelling, value);
}

const integer = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]+)$/i;
const float = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const fraction = /^\.\d+(?:_\d+)*(?:e[-+]?\d+(?:_\d+)*)?$/i;

function numberIn(text: string): number | undefined {
  if (text.startsWith('.') && !fraction.test(text)) return undefined;
  const digits = text.replaceAll('_', '');
  const [, sign, based] = integer.exec(digits) ?? [];
  if (based) {
    const size = Number(/^0\d/.test(based) ? `0o${based}` : based);
    if (size < 2 ** 64) return sign === '-' ? 0 - size : size;
  }
  // Adding zero turns -0 into 0.
  return float.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : undefined;
}

/** What kubectl makes of an unquoted scalar: YAML 1.1 without timestamps or base 60, and with Go's numbers. */
export function plainValue(text: string): string | number | boolean | null {
  const word = text.length <= 5 ? words.get(text) : undefined;
  if (word !== undefined) return word;
  const first = text.charAt(0);
  return first >= '+' && first <= '9' ? (numberIn(text) ?? text) : text;
}
