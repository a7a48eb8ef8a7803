import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import { parseAllDocuments } from 'yaml';
import { rules } from '../../core/rules/index.ts';
import { applyEdits } from '../../plugin/edit/object.ts';
import { references } from '../../scripts/references.ts';
import { findingsOf, judged, patched, severityOf } from './support.ts';

function examples(page) {
  return [...page.matchAll(/^\*\*(Error|Warning|Info|Passes)\.\*\* (.*):\n\n```yaml\n([^`]*)```/gm)].map(([, verdict, title, text]) => {
    const [patch, ...others] = parseAllDocuments(text).map((document) => document.toJS());
    const special = { KafkaSnapshot: 'kafka', Policy: 'policy', Measured: 'measured' };
    const world = Object.fromEntries(others.filter(({ kind }) => special[kind]).map(({ kind, ...rest }) => [special[kind], rest]));
    const objects = [patched(patch), ...others.filter(({ kind }) => !special[kind])];
    return {
      title,
      expected: verdict === 'Passes' ? undefined : verdict.toLowerCase(),
      objects,
      world: { ...world, origin: patch.status ? 'cluster' : 'file' },
    };
  });
}

t.same(readdirSync('docs/rules').sort(), ['README.md', ...rules.map(({ id }) => `${id}.md`)].sort(), 'a page for each rule, and no other');

for (const [file, text] of Object.entries(references())) {
  t.equal(readFileSync(file, 'utf8'), text, `${file} is current; if not, run npm run references`);
}

for (const rule of rules) {
  await t.test(rule.id, async (t) => {
    const page = readFileSync(`docs/rules/${rule.id}.md`, 'utf8');
    const cases = examples(page);
    t.ok(page.startsWith(`# ${rule.id}\n\n${rule.summary}.\n`), 'opens with the id and summary');
    t.equal(cases.length, page.split('```yaml').length - 1, 'every example is run');
    t.ok(
      cases.some(({ expected }) => expected === rule.severity) && cases.some(({ expected }) => !expected),
      'shows its worst case and a pass',
    );
    for (const [option, value] of Object.entries(rule.options ?? {})) t.match(page, `\`${option}\` (${value})`, `documents ${option}`);

    for (const { title, expected, objects, world } of cases) {
      const evaluation = await judged(objects, world);
      t.equal(severityOf(evaluation, rule.id), expected, title);
      const edits = findingsOf(evaluation, rule.id).flatMap((finding) => finding.edits ?? []);
      if (edits.length === 0) continue;
      const fixed = await judged([applyEdits(objects[0], edits), ...objects.slice(1)], world);
      t.equal(severityOf(fixed, rule.id), undefined, `${title}: the fix cures it`);
    }
  });
}
