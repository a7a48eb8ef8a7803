import { closeSync, openSync, readSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { messageOf, UserError } from '../../core/user-error.ts';
import { limits, tooLarge } from './limits.ts';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** As for kubectl, only a byte order mark makes a file UTF-16. */
export function encodingOf(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  return bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : 'utf-8';
}

const utf8 = new TextDecoder();

export function decode(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  return (encoding === 'utf-8' ? utf8 : new TextDecoder(encoding)).decode(bytes);
}

const scratch = Buffer.allocUnsafe(256 * 1024);

/** Counts as it reads, since a pipe such as `<(helm template)` has no size to ask for. */
export function readBytes(file: string): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const chunks: Buffer[] = [];
    let total = 0;
    for (let count; (count = readSync(descriptor, scratch, 0, scratch.length, null)) > 0;) {
      if ((total += count) > limits.fileBytes) throw tooLarge();
      chunks.push(Buffer.from(scratch.subarray(0, count)));
    }
    return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}

export async function readStream(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let total = 0;
  for await (const chunk of stream) {
    if ((total += chunk.length) > limits.fileBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks));
}

/** A sentence that leaves out the file's name. */
export function describeFileError(error: unknown, verb = 'read'): string {
  const { errno } = error as NodeJS.ErrnoException;
  const cause = errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1];
  return cause ? `Cannot ${verb} it: ${cause}.` : messageOf(error);
}

export function readText(file: string): string {
  try {
    return decode(readBytes(file));
  } catch (error) {
    throw new UserError(`${file}: ${describeFileError(error)}`);
  }
}
