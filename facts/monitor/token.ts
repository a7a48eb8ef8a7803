import { UserError } from '../../core/user-error.ts';
import { readText } from '../files/text.ts';

/** An empty file is refused, since it would otherwise be a token that anyone has. */
export function readToken(file: string): string {
  const token = readText(file).trim();
  if (!/^[\x21-\x7e]+$/.test(token)) throw new UserError(`${file} must hold a token: one word of ASCII.`);
  return token;
}
