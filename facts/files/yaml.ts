import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException, type LoadOptions } from 'js-yaml';
import { isRecord } from '../../core/objects.ts';
import { UserError } from '../../core/user-error.ts';
import { LimitError, limits, mebibyte, tooDeep } from './limits.ts';
import { fillEmptyItems, maskVariables, unmask } from './masks.ts';
import { isMergeKey, newMergeKey, Outline } from './outline.ts';
import { plainValue } from './scalars.ts';

const standard = 'tag:yaml.org,2002:';

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    // Each `<<` gets a key of its own, so that `expand` can merge in kubectl's order.
    new Type('!plain', { kind: 'scalar', construct: (text: string) => (text === '<<' ? newMergeKey() : plainValue(text)) }),
  ],
  explicit: [
    ...['null', 'bool', 'int', 'float'].map(
      (name) => new Type(standard + name, { kind: 'scalar', construct: (text: string | null) => plainValue(text ?? '~') }),
    ),
    new Type(`${standard}binary`, { kind: 'scalar', construct: (text: string | null) => Buffer.from(text ?? '', 'base64').toString() }),
    // kubectl ignores the tags it does not know.
    ...(['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new Type('', { kind, multi: true, construct: (data: unknown) => data ?? '' }),
    ),
  ],
});

// What text copied from a page or an editor brings along, and the parser's reason would not name.
const likelyCauses: readonly (readonly [RegExp, string])[] = [
  [/^```/m, ' Remove the Markdown fence (```).'],
  [/(?:^ *|:)\u00a0/m, ' It holds a no-break space (U+00A0) where a space belongs.'],
  [/^[ \t]*\/[/*]/m, ' Comments begin with # in YAML, and JSON has none.'],
];

/** A fault at an offset of a document's text. */
export class SyntaxFault extends UserError {
  readonly offset: number;

  constructor(message: string, offset = 0) {
    super(message);
    this.offset = offset;
  }
}

/** Shared by the documents of a file, so that many small ones cannot add up to a large expansion. */
export interface AliasBudget {
  bytes: number;
}

const bytesPerValue = 4;

/** Writes out aliases and merges, so that no two places share a value. */
function expand(value: unknown, budget: AliasBudget, depth: number): unknown {
  if (depth > limits.depth) throw tooDeep();
  budget.bytes -= bytesPerValue + (typeof value === 'string' ? value.length : 0);
  if (budget.bytes < 0) throw new LimitError(`Its aliases expand to more than ${limits.aliasBytes / mebibyte} MiB, which is the limit.`);
  if (typeof value === 'string') return isMergeKey(value) ? '<<' : unmask(value);
  if (Array.isArray(value)) return value.map((item) => expand(item, budget, depth + 1));
  if (!isRecord(value)) return value;

  const entries: [string, unknown][] = [];
  for (const [key, written] of Object.entries(value)) {
    budget.bytes -= key.length;
    const child = expand(written, budget, depth + 1);
    if (!isMergeKey(key)) {
      entries.push([unmask(key) ?? key, child]);
      continue;
    }
    // For kubectl a merge also overrides the keys written above it. Of a list, the first wins.
    for (const merged of [child].flat().reverse()) {
      if (!isRecord(merged)) throw new SyntaxFault('It is not valid YAML: << can only merge maps.');
      for (const entry of Object.entries(merged)) entries.push(entry);
    }
  }
  return Object.fromEntries(entries);
}

function load(original: string, uniqueKeys: boolean): { value: unknown; outline: Outline; masked: boolean } {
  const { text, originalOffset } = fillEmptyItems(maskVariables(original));
  const outline = new Outline(text, originalOffset);
  // js-yaml counts a level for the document and up to two for a scalar.
  const options: LoadOptions & { maxDepth: number } = { schema, json: !uniqueKeys, listener: outline.record, maxDepth: limits.depth + 2 };
  try {
    return { value: loadAll(text, null, options)[0] ?? null, outline, masked: text !== original };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw tooDeep();
    // Some reasons go on to quote the input, which may be a Secret's value.
    const reason = error.reason.replace(/ ?(?:"|: |!<).*/s, '');
    const hint = likelyCauses.find(([sign]) => sign.test(text))?.[1] ?? '';
    throw new SyntaxFault(`It is not valid YAML: ${reason}.${hint}`, originalOffset(error.mark.position));
  }
}

/** For JSON, which is read without positions. The little of it that is not also YAML is placed at its start. */
export function outlineOf(text: string): Outline {
  try {
    return load(text, false).outline;
  } catch {
    return load('', false).outline;
  }
}

/** One document, typed as kubectl types it. Unless `uniqueKeys` is set, the last of two equal keys wins. */
export function parseYaml(text: string, budget: AliasBudget, uniqueKeys: boolean): { value: unknown; outline: Outline } {
  const loaded = load(text, uniqueKeys);
  if (!loaded.masked && !text.includes('*') && !text.includes('<<')) return loaded;
  // A document pays only for what its aliases add.
  const own = { bytes: budget.bytes + bytesPerValue * (text.length + 1) };
  try {
    return { value: expand(loaded.value, own, 0), outline: loaded.outline };
  } finally {
    budget.bytes = Math.max(0, Math.min(budget.bytes, own.bytes));
  }
}
