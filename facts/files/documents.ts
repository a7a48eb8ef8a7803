import type { Path } from '../../core/objects.ts';
import type { Location, Source } from '../../core/source.ts';
import { UserError } from '../../core/user-error.ts';
import { limits, tooDeep } from './limits.ts';
import { Lines } from './lines.ts';
import type { Outline } from './outline.ts';
import { readText } from './text.ts';
import { outlineOf, parseYaml, SyntaxFault, type AliasBudget } from './yaml.ts';

interface Piece {
  /** Where `text` begins in the file. */
  readonly start: number;
  readonly text: string;
}

export interface Parsed extends Piece {
  readonly value: unknown;
  readonly json: boolean;
  locate(path: Path): Location;
}

export interface Unparsed extends Piece {
  readonly error: UserError;
  readonly line: number;
}

/** Like kubectl, cuts at `---` before parsing, so one broken document leaves the others readable. */
function splitYaml(text: string): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  if (text.includes('---')) {
    for (const separator of text.matchAll(/^\ufeff?---(?:[ \t]*(?:#.*)?(?:\r\n?|\n|$)\ufeff?|[ \t]+)/gm)) {
      pieces.push({ start, text: text.slice(start, separator.index) });
      start = separator.index + separator[0].length;
    }
  }
  pieces.push({ start, text: text.slice(start) });
  return pieces;
}

/** Cuts after each top-level value, as `jq` writes them one after another. */
function splitJson({ start, text }: Piece): Piece[] {
  const pieces: Piece[] = [];
  let from = 0;
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') {
      if (++depth > limits.depth) throw tooDeep();
    } else if ((character === '}' || character === ']') && --depth === 0) {
      pieces.push({ start: start + from, text: text.slice(from, at + 1) });
      from = at + 1;
    }
  }
  return text.slice(from).trim() ? [] : pieces;
}

function parsed({ start, text }: Piece, value: unknown, lines: Lines, recorded?: Outline): Parsed {
  let outline = recorded;
  return {
    start,
    text,
    value,
    json: !recorded,
    locate(path) {
      const span = (outline ??= outlineOf(text)).find(path);
      return lines.locate(start + span.start, start + span.end);
    },
  };
}

/** Nothing when the piece is not JSON, as it may still be YAML in flow style. */
function parseJson(piece: Piece, lines: Lines): Parsed[] {
  if (!/^\s*\{/.test(piece.text)) return [];
  const pieces = splitJson(piece);
  try {
    return pieces.map((each) => parsed(each, JSON.parse(each.text), lines));
  } catch {
    return [];
  }
}

/** The documents of a YAML or JSON text that are not empty. */
export function parseDocuments(text: string, { uniqueKeys = false } = {}): (Parsed | Unparsed)[] {
  const lines = new Lines(text);
  const budget: AliasBudget = { bytes: limits.aliasBytes };
  return splitYaml(text).flatMap((piece): (Parsed | Unparsed)[] => {
    if (!/\S/.test(piece.text)) return [];
    try {
      const json = parseJson(piece, lines);
      if (json.length > 0) return json;
      const { value, outline } = parseYaml(piece.text, budget, uniqueKeys);
      return value === null ? [] : [parsed(piece, value, lines, outline)];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const offset = Math.min(error instanceof SyntaxFault ? error.offset : 0, piece.text.trimEnd().length);
      return [{ ...piece, error, line: lines.locate(piece.start + offset, 0).line }];
    }
  });
}

/** The one document of a policy, snapshot or baseline. An empty text gives null. */
export function parseDocument(text: string, file: string): { value: unknown; source: Source } {
  const documents = parseDocuments(text, { uniqueKeys: true }).map((document) => {
    if ('error' in document) throw new UserError(`${file}:${document.line}: ${document.error.message}`);
    return document;
  });
  const [document = parsed({ start: 0, text: '' }, null, new Lines('')), second] = documents;
  if (second) throw new UserError(`${file}:${second.locate([]).line}: A second document begins here, and the file must hold only one.`);
  return { value: document.value, source: { file, locate: (path) => document.locate(path) } };
}

export function readDocument(file: string): { value: unknown; source: Source } {
  return parseDocument(readText(file), file);
}
