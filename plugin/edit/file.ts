import { UserError } from '../../core/user-error.ts';
import { decode, describeFileError, encodingOf, readBytes } from '../../facts/files/text.ts';
import { EditRefused } from './object.ts';
import { ManifestText } from './text.ts';
import { replaceFile } from './write.ts';

/** In the encoding of `original`, with its byte order mark. */
function encodeLike(original: Buffer, text: string): Buffer {
  const encoding = encodingOf(original);
  if (encoding === 'utf-8') return Buffer.from(original.toString('utf8', 0, 3) === '\ufeff' ? `\ufeff${text}` : text);
  const bytes = Buffer.from(`\ufeff${text}`, 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

export class ManifestFile extends ManifestText {
  #onDisk: Buffer;

  constructor(file: string, bytes: Buffer, text: string) {
    super(file, text);
    this.#onDisk = bytes;
  }

  /** Writes the edits made so far, if there are any. It may be called again after more. */
  save(): void {
    const bytes = encodeLike(this.#onDisk, this.text);
    if (bytes.equals(this.#onDisk)) return;
    try {
      if (!readBytes(this.file).equals(this.#onDisk)) throw new UserError('It has changed since it was read, so it is left as it is.');
      replaceFile(this.file, bytes);
    } catch (error) {
      throw new EditRefused(`${this.file}: ${describeFileError(error, 'write')}`);
    }
    this.#onDisk = bytes;
  }
}

export function openManifestFile(file: string): ManifestFile {
  try {
    const bytes = readBytes(file);
    const text = decode(bytes);
    if (!encodeLike(bytes, text).equals(bytes)) {
      throw new UserError('It holds bytes that are not UTF-8, which an edit would lose. Save it as UTF-8 first.');
    }
    if (/\r(?!\n)/.test(text)) throw new UserError('Its lines end in a bare CR. Save it with LF or CRLF first.');
    return new ManifestFile(file, bytes, text);
  } catch (error) {
    throw new EditRefused(`${file}: ${describeFileError(error)}`);
  }
}
