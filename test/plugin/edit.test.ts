import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import t from 'tap';
import { stringify } from 'yaml';
import { openManifestFile } from '../../plugin/edit/file.ts';
import { applyEdits, jsonPatch } from '../../plugin/edit/object.ts';
import { ManifestText } from '../../plugin/edit/text.ts';

const head = 'apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\n';
const set = (path, value) => ({ op: 'set', path, value });
const remove = (path) => ({ op: 'remove', path });
const rename = (path, to) => ({ op: 'rename', path, to });

function edited(text, ...edits) {
  const file = new ManifestText('so.yaml', text);
  file.apply(file.manifests().at(-1).place, edits);
  return file.text;
}

t.test('only the needed characters change', async (t) => {
  const cases = [
    ['the quotes and comment of a value', "a: '1'   # why\nb: 2\n", set(['a'], '300'), "a: '300'   # why\nb: 2\n"],
    ['a number that must become text', 'a: 10 # why\n', set(['a'], '10'), 'a: "10" # why\n'],
    ['the quotes that the file prefers', "a: 'x'\n", set(['b'], 'true'), "a: 'x'\nb: 'true'\n"],
    ['a word that kubectl reads as a boolean', 'a: x\n', set(['a'], 'on'), 'a: "on"\n'],
    ['a bare address', 'a: kafka\n', set(['a'], 'kafka.svc:9092'), 'a: kafka.svc:9092\n'],
    ['an empty value', 'a: # why\nb: 2\n', set(['a'], 1), 'a: 1 # why\nb: 2\n'],
    ['a block scalar', 'a: |\n  x\n  y\n\nb: 2\n', set(['a'], 'z'), 'a: z\n\nb: 2\n'],
    ['a setting goes beside the others', 's:\n  a: 1\n  t:\n  - x\n', set(['s', 'b'], 2), 's:\n  a: 1\n  b: 2\n  t:\n  - x\n'],
    ['missing parents, indented like the rest', 's:\n    a: 1', set(['s', 'b', 'k/c'], 'x'), 's:\n    a: 1\n    b:\n        k/c: x'],
    ['a null parent', 's: # why\nb: 2\n', set(['s', 'a'], 1), 's: # why\n  a: 1\nb: 2\n'],
    ['a map over a map', 's:\n  a: 1 # why\n  b: 2\n', set(['s'], { a: 1, c: 3 }), 's:\n  a: 1 # why\n  c: 3\n'],
    ['a flow map', 's: { a: 1 } # why\n', set(['s', 'b'], 'x,y'), 's: { a: 1, b: "x,y" } # why\n'],
    ['a flow map on several lines', 's: {\n  a: 1 # why\n}\n', set(['s', 'b'], 2), 's: {\n  a: 1, # why\n  b: 2\n}\n'],
    ['beside a variable', 's: {a: ${A}, b: 1}\n', set(['s', 'b'], 2), 's: {a: ${A}, b: 2}\n'],
    ['removal', 'a: 1\n# about b\nb:\n  c: 2\n\n# about d\nd: 3\n', remove(['b']), 'a: 1\n# about b\n\n# about d\nd: 3\n'],
    ['removal of the key beside a dash', 's:\n- a: 1\n  b: 2\n', remove(['s', 0, 'a']), 's:\n- b: 2\n'],
    ['removal of the only key', 's:\n  a: 1\nb: 2\n', remove(['s', 'a']), 's: {}\nb: 2\n'],
    ['removal of a key written twice', 'a: 1\nb: 2\na: 3\n', remove(['a']), 'b: 2\n'],
    ['a rename', '"lagTreshold":  5 # why\n', rename(['lagTreshold'], 'lagThreshold'), '"lagThreshold":  5 # why\n'],
    ['an override of a merge', 'a: &x {k: 1}\nb:\n  <<: *x\n', set(['b', 'k'], 2), 'a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n'],
    ['an alias of a scalar', 'a: &x 1\nb: *x\n', set(['b'], 2), 'a: &x 1\nb: 2\n'],
  ];
  for (const [name, before, edit, after] of cases) {
    t.equal(edited(head + before, edit), head + after, name);
    t.equal(edited((head + before).replaceAll('\n', '\r\n'), edit), (head + after).replaceAll('\n', '\r\n'), `${name}, CRLF`);
  }
});

t.test('JSON keeps its layout', async (t) => {
  const object = { apiVersion: 'v1', kind: 'ScaledObject', spec: { a: 1, b: 2 } };
  const edits = [set(['spec', 'c', 'd'], 'x'), remove(['spec', 'a'])];
  for (const indent of [2, 4, '\t']) {
    const write = (item) => `${JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [object, item] }, null, indent)}\n`;
    t.equal(edited(write(object), ...edits), write(applyEdits(object, edits)));
  }
});

t.test('what would reach other places is refused, and nothing changes', async (t) => {
  const text = `${head}a: &x\n  k: 1\n  m: {n: 1, o: 1}\nb: *x\nc:\n  <<: *x\nd: 1\ne: 2\n`;
  for (const [edit, reason] of [
    [set(['a', 'k'], 2), /shared through a YAML anchor/],
    [set(['b', 'k'], 2), /anchor &x/],
    [set(['c', 'm', 'o'], 2), /<< merge/],
    [remove(['c', 'k']), /anchor/],
    [rename(['d'], 'e'), /e is set as well/],
    [set(['d', 'k'], 1), /d cannot hold k/],
  ]) {
    const file = new ManifestText('so.yaml', text);
    t.throws(() => file.apply(file.manifests()[0].place, [set(['z'], 1), edit]), reason);
    t.equal(file.text, text);
  }
  const list = 'apiVersion: v1\nkind: List\nitems:\n- {kind: ScaledJob, spec: &s {a: 1}}\n- {kind: ScaledJob, spec: *s}\n';
  const file = new ManifestText('list.yaml', list);
  t.throws(() => file.apply(file.manifests()[0].place, [set(['spec', 'a'], 2)]), /shared through a YAML anchor/);
});

t.test('any edits give exactly the edited objects, and a diff that applies', async (t) => {
  const key = fc.constantFrom('a', 'b', 'c', 'on', 'k/x.y', 'two words', '__proto__');
  const text = fc.oneof(
    fc.constantFrom('10', 'no', '', 'a: b', "it's", 'x\ny\n', '- z', '#', '1:30', 'a,b', '~'),
    fc.string({ unit: 'grapheme' }),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null)), tie('map'), tie('list')),
    map: fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    list: fc.array(tie('value'), { maxLength: 3 }),
  }));
  const paths = (node, path) => [
    path,
    ...(node && typeof node === 'object'
      ? Object.entries(node).flatMap(([k, v]) => paths(v, [...path, Array.isArray(node) ? +k : k]))
      : []),
  ];
  const yaml = (options) => (each) => stringify(each, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0, ...options });
  const writer = fc.constantFrom(
    yaml({}),
    yaml({ indent: 4, indentSeq: false, nullStr: '', singleQuote: true }),
    yaml({ collectionStyle: 'flow' }),
    (each) => yaml({ blockQuote: false })(each).replace(/$/gm, ' # note').replaceAll('\n', '\r\n') + '\r\n',
    (each) => `${JSON.stringify(each)}\n`,
    (each) => `${JSON.stringify(each, null, 2)}\n`,
  );
  const step = fc.record({ which: fc.nat(1), at: fc.nat(), op: fc.nat(3), key, value });
  fc.assert(
    fc.property(
      value,
      value,
      writer,
      fc.boolean(),
      fc.array(step, { minLength: 1, maxLength: 4 }),
      (first, second, write, asList, steps) => {
        const objects = [first, second].map((data) => ({ apiVersion: 'v1', kind: 'ScaledJob', metadata: {}, spec: { data } }));
        const original = asList
          ? write({ apiVersion: 'v1', kind: 'List', items: objects })
          : objects.map((each) => write(each)).join('---\n');
        const file = new ManifestText('so.yaml', original);
        const read = file.manifests();
        const wanted = read.map(({ object }) => object);
        fc.pre(wanted.length === 2);
        for (const { which, at, op, key, value } of steps) {
          const all = paths(wanted[which].spec, ['spec']);
          const path = all[at % all.length];
          const edit = [set(path, value), set([...path, key], value), remove(path), rename(path, key)][op];
          try {
            wanted[which] = applyEdits(wanted[which], [edit]);
          } catch {
            continue;
          }
          file.apply(read[which].place, [edit]);
        }
        const objectsNow = file.manifests().map(({ object }) => object);
        const diff = file.diff();
        // Of the generated text, only these characters can make a line look like a credential.
        const applies = (/[@=]/.test(original + file.text) && diff.includes('(hidden')) || applyPatch(original, diff) === file.text;
        return isDeepStrictEqual(objectsNow, wanted) && (file.changed ? applies : diff === '');
      },
    ),
    { seed: 5, numRuns: 600 },
  );
  t.pass('600 files');
});

t.test('a preview shows only its own change, and makes none', async (t) => {
  const file = new ManifestText('so.yaml', `${head}replicas: 1\nb: 1`);
  const { place } = file.manifests()[0];
  file.apply(place, [set(['replicas'], 2)]);
  const end = '\n\\ No newline at end of file\n';
  const context = head.replace(/^(?=.)/gm, ' ');
  t.equal(
    file.preview(place, [set(['b'], 2)]),
    `--- so.yaml\n+++ so.yaml\n@@ -1,4 +1,4 @@\n${context} replicas: 2\n-b: 1${end}+b: 2${end}`,
  );
  t.equal(file.text, `${head}replicas: 2\nb: 1`);
});

t.test('saving keeps the encoding, the mode and links', async (t) => {
  const encodings = {
    plain: (text) => Buffer.from(text),
    marked: (text) => Buffer.from(`\ufeff${text}`),
    little: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    big: (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  };
  const folder = t.testdir();
  for (const [name, encode] of Object.entries(encodings)) {
    const [real, link] = [join(folder, name), join(folder, `${name}.yaml`)];
    writeFileSync(real, encode(`${head}a: 1 # größe\n`));
    chmodSync(real, 0o640);
    symlinkSync(real, link);
    const file = openManifestFile(link);
    for (const value of [2, 3]) {
      file.apply(file.manifests()[0].place, [set(['a'], value)]);
      file.save();
    }
    t.same(readFileSync(real), encode(`${head}a: 3 # größe\n`), name);
    t.same([statSync(real).mode & 0o777, lstatSync(link).isSymbolicLink()], [0o640, true]);
  }
  t.equal(readdirSync(folder).length, 8, 'no temporary file stays');
});

t.test('saving loses nothing', async (t) => {
  const folder = t.testdir({ 'so.yaml': `${head}a: 1\n`, 'latin.yaml': Buffer.from(`${head}# größe\n`, 'latin1') });
  t.throws(() => openManifestFile(join(folder, 'latin.yaml')), /not UTF-8/);
  const file = openManifestFile(join(folder, 'so.yaml'));
  file.apply(file.manifests()[0].place, [set(['a'], 2)]);
  writeFileSync(file.file, 'newer work');
  t.throws(() => file.save(), /changed since it was read/);
  t.equal(readFileSync(file.file, 'utf8'), 'newer work');
});

t.test('a JSON patch', async (t) => {
  const object = { apiVersion: 'v1', kind: 'ScaledObject', metadata: { generation: 4 }, spec: { a: 1, b: 1, t: [{ x: 1 }] } };
  const edits = [
    set(['metadata', 'annotations', 'keda-kafka/a'], '1'),
    set(['metadata', 'annotations', 'keda-kafka/b~'], '2'),
    set(['spec', 'a'], 2),
    remove(['spec', 'b']),
    remove(['spec', 'absent']),
    rename(['spec', 't', 0, 'x'], 'y'),
  ];
  t.strictSame(jsonPatch(object, edits), [
    { op: 'test', path: '/metadata/generation', value: 4 },
    { op: 'add', path: '/metadata/annotations', value: { 'keda-kafka/a': '1' } },
    { op: 'add', path: '/metadata/annotations/keda-kafka~1b~0', value: '2' },
    { op: 'replace', path: '/spec/a', value: 2 },
    { op: 'remove', path: '/spec/b' },
    { op: 'move', from: '/spec/t/0/x', path: '/spec/t/0/y' },
  ]);
  t.strictSame(jsonPatch(object, [set(['spec', 'a'], 1)]), []);
  t.strictSame(object.spec, { a: 1, b: 1, t: [{ x: 1 }] }, 'the object is left as it was');
});
