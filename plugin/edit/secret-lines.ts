import { asRecord, dig } from '../../core/objects.ts';
import { parseManifests } from '../../facts/files/objects.ts';

const inlineCredential = /(password|secret|token|SecretAccessKey)["']?\s*:\s*[^\s{]|:\/\/[^\s/]+:[^\s/]+@/i;

/** Tells which lines of a manifest file may hold a Secret's value or a credential. Lines are numbered from 1. */
export function secretLineTest(text: string): (line: string, number: number) => boolean {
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
  return (line, number) => numbers.has(number) || inlineCredential.test(line);
}
