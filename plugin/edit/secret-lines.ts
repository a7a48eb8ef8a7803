import { asRecord, dig } from '../../core/objects.ts';
import { parseManifests } from '../../facts/files/objects.ts';
import { isHarmless } from '../../report/harmless.ts';

const punctuation = /^[\s,{}[\]-]*$/;
const oneEntry = /^[\s-]*["']?([\w./-]+)["']?\s*:(?=\s|$)([^#]*)$/;
const hintOfCredential = /pass|pwd|secret|token|key|credential|jaas|connection|auth|\bvalue\b|[@=]/i;

/** Only structure, or one setting that is known to hold no credential. A comment can hold anything. */
export function isHarmlessLine(line: string): boolean {
  const [, key, value = ''] = oneEntry.exec(line) ?? [];
  return key === undefined ? punctuation.test(line) : punctuation.test(value) || isHarmless(key, value.trim());
}

export function hintsAtCredential(line: string): boolean {
  return hintOfCredential.test(line) && !isHarmlessLine(line);
}

/** The lines of a manifest file that may hold a Secret's value, numbered from 1. */
export function linesOfSecrets(text: string): Set<number> {
  const manifests = text.includes('Secret') ? parseManifests(text, '').manifests : [];
  const numbers = new Set<number>();
  const lastLine = text.split('\n').length;
  manifests.forEach(({ object, source }, index) => {
    if (object.kind !== 'Secret') return;
    const fields = [['data'], ['stringData'], ['metadata', 'annotations']];
    const lines = fields.flatMap((field) => Object.keys(asRecord(dig(object, ...field))).map((key) => source.locate([...field, key]).line));
    // A value may go on for any number of lines, so it is taken to last until the next object.
    const until = (manifests[index + 1]?.source.locate([]).line ?? lastLine + 1) - 1;
    for (let line = lines.reduce((a, b) => Math.min(a, b), Infinity); line <= until; line++) numbers.add(line);
    for (const line of lines) numbers.add(line);
  });
  return numbers;
}
