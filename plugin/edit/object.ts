import { isDeepStrictEqual } from 'node:util';
import type { Edit } from '../../core/finding.ts';
import { dig, formatPath, isRecord, type KubeObject, type Path } from '../../core/objects.ts';
import { UserError } from '../../core/user-error.ts';

/** Edits that cannot be made safely. Nothing was changed. */
export class EditRefused extends UserError {}

export type PatchOperation =
  | { readonly op: 'add' | 'replace' | 'test'; readonly path: string; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: string }
  | { readonly op: 'move'; readonly from: string; readonly path: string };

function withValue(parent: unknown, path: Path, depth: number, value: unknown): unknown {
  const key = path[depth];
  if (key === undefined) return value;
  const holder = parent ?? (typeof key === 'number' ? [] : {});
  const child = (): unknown => withValue(dig(holder, key), path, depth + 1, value);
  if (typeof key === 'string' && isRecord(holder)) return { ...holder, [key]: child() };
  if (typeof key === 'number' && Array.isArray(holder) && key <= holder.length) return (holder as unknown[]).toSpliced(key, 1, child());
  throw new EditRefused(`${formatPath(path.slice(0, depth))} cannot hold ${formatPath(path.slice(depth, depth + 1))}.`);
}

function applyEdit(root: unknown, edit: Edit): unknown {
  if (edit.op === 'set') return withValue(root, edit.path, 0, edit.value);
  if (dig(root, ...edit.path) === undefined) return root;
  const parentPath = edit.path.slice(0, -1);
  const parent = dig(root, ...parentPath);
  const key = edit.path.at(-1);
  if (edit.op === 'remove' && Array.isArray(parent)) return withValue(root, parentPath, 0, parent.toSpliced(Number(key), 1));
  if (!isRecord(parent)) throw new EditRefused(`${formatPath(edit.path)} has no name to change.`);
  if (edit.op === 'rename' && edit.to !== key && Object.hasOwn(parent, edit.to)) {
    throw new EditRefused(`${formatPath([...parentPath, edit.to])} is set as well; keep one of the two.`);
  }
  const entries = Object.entries(parent).flatMap(([name, value]): [string, unknown][] => {
    if (name !== key) return [[name, value]];
    return edit.op === 'rename' ? [[edit.to, value]] : [];
  });
  return withValue(root, parentPath, 0, Object.fromEntries(entries));
}

/** The edited value. The original is left as it is, and shares with the result what did not change. */
export function applyEdits<T>(value: T, edits: readonly Edit[]): T {
  return edits.reduce(applyEdit, value) as T;
}

/** The start of a path that a `set` must write: up to the first parent that is missing or null. */
export function firstUnset(root: unknown, path: Path): Path {
  const depth = path.findIndex((_, index) => (dig(root, ...path.slice(0, index + 1)) ?? null) === null);
  return depth === -1 ? path : path.slice(0, depth + 1);
}

function pointer(path: Path): string {
  return path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/**
 * For `kubectl patch --type json`. Triggers are addressed by index, so the patch first tests the generation: it fails
 * when someone has changed the spec since, but not when KEDA has only written its status.
 */
export function jsonPatch(object: KubeObject, edits: readonly Edit[]): PatchOperation[] {
  const operations: PatchOperation[] = [];
  let before = object;
  for (const edit of edits) {
    const after = applyEdits(before, [edit]);
    if (isDeepStrictEqual(before, after)) continue;
    if (edit.op === 'set') {
      const path = firstUnset(before, edit.path);
      operations.push({ op: dig(before, ...path) === undefined ? 'add' : 'replace', path: pointer(path), value: dig(after, ...path) });
    } else if (edit.op === 'remove') operations.push({ op: 'remove', path: pointer(edit.path) });
    else operations.push({ op: 'move', from: pointer(edit.path), path: pointer([...edit.path.slice(0, -1), edit.to]) });
    before = after;
  }
  const generation = dig(object, 'metadata', 'generation');
  if (operations.length > 0 && generation !== undefined)
    operations.unshift({ op: 'test', path: '/metadata/generation', value: generation });
  return operations;
}
