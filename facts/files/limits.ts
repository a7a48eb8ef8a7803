import { UserError } from '../../core/user-error.ts';

export const mebibyte = 1024 * 1024;

/** Stated in docs/input.md. */
export const limits = {
  fileBytes: 64 * mebibyte,
  depth: 100,
  /** What aliases may add to one file, as they would if written out. */
  aliasBytes: 8 * mebibyte,
};

/** Input past one of `limits`. */
export class LimitError extends UserError {}

export function tooDeep(): LimitError {
  return new LimitError(`It is nested more than ${limits.depth} levels deep, which is the limit.`);
}

export function tooLarge(): LimitError {
  return new LimitError(`It is larger than ${limits.fileBytes / mebibyte} MiB, which is the limit.`);
}
