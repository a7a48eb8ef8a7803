import { spawnSync } from 'node:child_process';
import { symlinkSync, truncateSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { isScalar, parseDocument as parseWithYaml, stringify } from 'yaml';
import { parseDocument, readDocument } from '../../facts/files/documents.ts';
import { limits } from '../../facts/files/limits.ts';
import { readManifests } from '../../facts/files/manifests.ts';
import { parseManifests } from '../../facts/files/objects.ts';
import { program } from '../lab/programs.ts';

const kubectl = await program('kubectl');
process.env.PATH = dirname(kubectl) + delimiter + process.env.PATH;

const scaler = (name = 'orders') => `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ${name}
spec:
  scaleTargetRef: { name: orders }
  triggers:
    - type: kafka
      metadata:
        lagThreshold: "10" # tuned
`;
const threshold = ['spec', 'triggers', 0, 'metadata', 'lagThreshold'];
const names = ({ manifests }) => manifests.map(({ object }) => object.metadata.name);
const head = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a, labels: {seen: x}}\n';

/** The objects that kubectl reads from a file. */
function asKubectlReads(file) {
  const args = ['label', '--local', '--overwrite', '-f', file, 'seen=x', '-o', 'jsonpath={@}{"\\n"}'];
  const { stdout, stderr, status } = spawnSync(kubectl, args, { encoding: 'utf8', maxBuffer: 1 << 26 });
  if (status !== 0) throw new Error(stderr);
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

t.test('it reads what kubectl reads', async (t) => {
  const piece = fc.constantFrom(...'0 1 7 8 00 _ . + - e E x X o b f : y n'.split(' '));
  const generated = fc.sample(fc.array(piece, { minLength: 1, maxLength: 5 }), { seed: 1, numRuns: 4000 }).map((parts) => parts.join(''));
  const chosen = 'no On YES yEs N ~ null nULL 010 08 0o17 0x1F 0b11 1_000 1e3 1e999 .5 5. 1:30 2024-01-02 = << 0.0.0.0 1,5'.split(' ');
  const scalars = [...chosen, ...generated].filter((text) => !/^-$|:$|^0b[-+]/.test(text));
  const json = JSON.stringify(
    { apiVersion: 'v1', kind: 'Sample', metadata: { name: 'a', labels: { seen: 'x' } }, a: '}\\"{/' },
    null,
    '\t',
  );
  const samples = {
    scalars: `${head}values:\n${scalars.map((text) => `- ${text}\n`).join('')}`,
    keys: `${head}1: a\non: b\n010: c\n"<<": d\n__proto__: {e: f}\n`,
    duplicates: `${head}a: {b: 1}\na: {c: 2}\n`,
    merges: `${head}a: &a {k: 1, l: 1}\nb: &b {k: 2, m: 2}\nc: {<<: [*a, *b], l: 3}\nd: {k: 4, <<: *a}\ne:\n  <<: *a\n  <<: *b\nf: *a\n`,
    tags: `${head}a: !!str 1\nb: !!int "3"\nc: !Ref x\nd: !!binary aGk=\ne: !Some {a: 1}\nf: !!timestamp 2024-01-02\n`,
    loose: `${head}a:\n  b: [\n  1,\n  2\n  ]\n  c: "x\n  y"\n  d: "e"#f\n`,
    emptyItems: `${head}a:\n- b:\n  - 1\n  - # none\n\n- c: |\n    - -\n    - x\n`,
    documents: `# only a comment\n---\n---\n${head}--- # next\n\n${head}...\n---#\nnull\n---\n${head}a: |\n  ---\n---`,
    list: `apiVersion: v1\nkind: List\nitems:\n- ${json.replace(/[\n\t]/g, '')}\n`,
    typedList: 'apiVersion: v1\nkind: SampleList\nitems:\n- metadata: {name: a, labels: {seen: x}}\n',
    concatenated: `${json}${json}\n${json}`,
    jsonDocuments: `---\n${json.replaceAll('\t', ' ')}\n---\n${head}`,
    crlf: `\ufeff${head}a: |\n  b\n  c\n---\n${head}`.replaceAll('\n', '\r\n'),
    joinedFiles: `\ufeff${head}---\n\ufeff${head}`,
    utf16: Buffer.from(`\ufeff${head}a: größe\n`, 'utf16le'),
    utf16be: Buffer.from(`\ufeff${json}`, 'utf16le').swap16(),
  };
  const folder = t.testdir(samples);
  for (const name of Object.keys(samples)) {
    const { manifests, problems } = await readManifests({ files: [join(folder, name)] });
    const [ours, theirs] = [manifests.map(({ object }) => object), asKubectlReads(join(folder, name))];
    if (name === 'scalars')
      t.same(
        scalars.filter((_, index) => ours[0].values[index] !== theirs[0].values[index]),
        [],
        name,
      );
    else t.same([JSON.stringify(problems), isDeepStrictEqual(ours, theirs) || { ours, theirs }], ['[]', true], name);
  }
});

t.test('values and positions agree with the yaml package', async (t) => {
  const text = fc.oneof(
    fc.constantFrom('10', 'no', '', 'a: b', 'x\ny\n', '- z', '#', '${A}', '*', '- -\n- a'),
    fc.string({ unit: 'grapheme' }),
  );
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null)), tie('map'), tie('list')),
    map: fc.dictionary(fc.stringMatching(/^k[a-z ./:]{0,4}$/), tie('value'), { maxKeys: 4, noNullPrototype: true }),
    list: fc.array(tie('value'), { maxLength: 4 }),
  }));
  const options = fc
    .record({
      indent: fc.constantFrom(2, 4),
      indentSeq: fc.boolean(),
      nullStr: fc.constantFrom('', 'null'),
      lineWidth: fc.constantFrom(20, 80),
      collectionStyle: fc.constantFrom('any', 'flow'),
    })
    .filter((style) => style.nullStr || style.collectionStyle !== 'flow');
  const leaves = (node, path) => {
    if (node === null) return [];
    return typeof node === 'object' ? Object.entries(node).flatMap(([k, v]) => leaves(v, [...path, Array.isArray(node) ? +k : k])) : [path];
  };
  fc.assert(
    fc.property(map, options, fc.boolean(), (data, style, asJson) => {
      const written = asJson ? JSON.stringify(data, null, style.indent) : stringify(data, { version: '1.1', ...style });
      const reference = parseWithYaml(written, { version: '1.1' });
      const { value, source } = parseDocument(written, 'sample');
      const lines = written.split('\n');
      const agrees = (path) => {
        const node = reference.getIn(path, true);
        const { line, column, text } = source.locate(path);
        const offset = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, column - 1);
        return isScalar(node) && offset === node.range[0] && text === lines[line - 1].trimEnd();
      };
      return isDeepStrictEqual(value, reference.toJS()) && leaves(value, []).every(agrees);
    }),
    { seed: 2, numRuns: 1000 },
  );
  t.pass('1,000 documents');
});

t.test('locations', async (t) => {
  const at = (text, path, index = 0) => {
    const { line, column, length, text: shown } = parseManifests(text, 'so.yaml').manifests.at(index).source.locate(path);
    return `${line}:${shown.slice(column - 1, column - 1 + length)}`;
  };
  t.equal(at(scaler(), threshold), '10:"10"');
  t.equal(at(scaler().replaceAll('\n', '\r\n'), threshold), '10:"10"');
  t.equal(at(`${scaler()}---\n# two\n${scaler()}`, threshold, 1), '22:"10"');
  t.equal(at(scaler(), ['spec', 'triggers', 0, 'metadata', 'topic']), '9:metadata', 'unset: the key of its parent');
  t.equal(at(scaler(), ['spec', 'triggers', 0, 'name']), '8:type: kafka', 'unset in a list item: its first line');
  t.equal(at(scaler(), ['spec', 'triggers']), '7:triggers');
  t.equal(at(scaler(), ['spec', 'scaleTargetRef', 'name', 'deeper']), '6:name');
  t.equal(at(`# top\n${scaler()}`, ['status']), '2:apiVersion: keda.sh/v1alpha1');
  t.equal(at(`${head}a: \u00a0b\n`, ['a']), '4:\u00a0b', 'a no-break space is text');
  t.equal(at(`${head}a: 30  # why\n`, ['a']), '4:30');
  t.equal(at(`${head}a: 1\na: 2\n`, ['a']), '5:2', 'of two equal keys, the one that counts');
  t.equal(at(`${head}a: {b, c: 1}\n`, ['a', 'c']), '4:1');
  t.equal(at(`${head}a:\n- - \n- b: 1\n`, ['a', 1, 'b']), '6:1');
  const shared = `${head}a: &a\n  k: 1\n  l: 2\nb: *a\nc:\n  <<: [*a]\n  l: 3\n`;
  t.same([at(shared, ['b', 'k']), at(shared, ['c', 'k']), at(shared, ['c', 'l'])], ['5:1', '5:1', '10:3'], 'through aliases and merges');
  const items = Array.from({ length: 12 }, (_, index) => ({ kind: 'ScaledJob', spec: { index } }));
  t.equal(at(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, '\t'), ['spec', 'index'], 11), '74:11');
});

t.test('a folder', async (t) => {
  const patch = 'apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: patch}\nspec: {triggers: [{type: kafka}]}\n';
  const folder = t.testdir({
    'b.yml': scaler('b'),
    a: { 'so.YAML': scaler('a'), 'notes.txt': scaler('text'), up: t.fixture('symlink', '..') },
    'c.yaml': `${scaler('c')}---\nkind: [broken\n---\n${scaler('d')}`,
    'link.yaml': t.fixture('symlink', 'b.yml'),
    '.git': { 'so.yaml': scaler('git') },
    node_modules: { 'so.yaml': scaler('module') },
    unrelated: {
      'broken.yaml': 'kind: [',
      'package.json': '{"kind": 1}',
      'list.yaml': '- kind: a',
      'empty.yaml': '',
      'binary.json': '\0kind',
    },
    chart: { 'deployment.yaml': 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {{ .Release.Name }}\n' },
    overlay: {
      'kustomization.yaml': 'patches:\n- path: patches/so.yaml\n- path: whole.yaml\npatchesStrategicMerge: [./deployment.yaml]\n',
      'deployment.yaml': 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: patch}\n',
      'whole.yaml': scaler('whole'),
      patches: { 'so.yaml': patch },
    },
  });
  symlinkSync('nowhere', join(folder, 'dangling.yaml'));
  const all = await readManifests({ files: [folder, join(folder, 'b.yml')] });
  t.same(names(all), ['a', 'b', 'c', 'd', 'whole']);
  t.match(all.problems, [{ file: join(folder, 'c.yaml'), line: 12, message: /not valid YAML/ }]);
  t.equal(all.problems.length, 1);

  const without = async (...exclude) => names(await readManifests({ files: [relative('.', folder)], exclude })).join();
  t.equal(await without('overlay/', 'c.*'), 'a,b');
  t.equal(await without(join(folder, 'a'), '**/whole.yaml'), 'b,c,d');

  const named = ['unrelated/broken.yaml', 'absent.yaml', 'chart/deployment.yaml', 'overlay/patches/so.yaml', 'a/notes.txt'];
  const some = await readManifests({ files: [...named.map((file) => join(folder, file)), 'https://example.invalid/so.yaml'] });
  t.same(names(some), ['text']);
  t.match(some.problems, [{ message: /not valid YAML/ }, { message: 'Cannot read it: no such file or directory.' }, { message: /curl/ }]);
});

t.test('templates and variables', async (t) => {
  for (const text of [
    `{{- if .Values.enabled }}\n${scaler()}---\n${scaler('{{ include "x" . }}')}{{- end }}`,
    scaler('{{ .Values.name }}'),
    scaler().replace('"10"', '"{{ threshold }}"'),
    scaler().replace('name: orders }', 'name: "{{ .Release.Name }}" }'),
  ]) {
    const { manifests, problems } = parseManifests(text, 'so.yaml', false);
    t.same([manifests.length, problems.length], [0, 1]);
    t.match(problems[0].message, 'helm template CHART | kubectl keda-kafka check -f -');
  }
  const rendered = `# from {{ .Values.x }}\n${scaler('a\n  annotations: {vault: \'{{ with secret "a" }}\'}')}`;
  t.same(names(parseManifests(rendered, 'so.yaml')), ['a'], 'other tools have braces too');
  const { object } = parseManifests(`${head}a: {b: \${B:-1}, c: "\${C}"}\n\${D}: x\${E}`, 'so.yaml').manifests[0];
  t.same([object.a, object['${D}']], [{ b: '${B:-1}', c: '${C}' }, 'x${E}']);
});

t.test('loose indentation that kubectl accepts is read', async (t) => {
  const { manifests } = parseManifests('apiVersion: v1\nkind: A\nspec:\n  args: [\n  "a"\n  ]\n  text: "b\n  c"\n', 'a.yaml');
  t.same(manifests[0].object.spec, { args: ['a'], text: 'b c' });
});

t.test('what kubectl would refuse is not passed over', async (t) => {
  const read = (text) => parseManifests(text, 'so.yaml', false);
  t.match(read('kind: ScaledObject\nmetadata: 3').manifests[0].object, { apiVersion: /^$/, metadata: {} });
  t.match(read(scaler().replace('ScaledObject', 'Scaledobject')).problems, [{ line: 2, message: /neither ScaledObject nor/ }]);
  for (const type of ['Kafka', 'kakfa', 'apache_kafka'])
    t.match(read(scaler().replace('type: kafka', `type: ${type}`)).problems, [{ message: /Did you mean (apache-)?kafka/ }], type);
  t.same(read(scaler().replace('type: kafka', 'type: cron')).problems, []);
  t.match(read(scaler().replace('- type', '  type')).problems, [{ line: 7, message: /not in a list at spec.triggers/ }]);
  t.match(read(scaler().replace('  triggers', 'triggers')).problems, [{ line: 5, message: /not in a list at spec.triggers/ }]);
  t.match(read(`\`\`\`yaml\n${scaler()}`).problems, [{ message: /Markdown fence/ }]);
  t.match(read(scaler().replace(': ', ':\u00a0')).problems, [{ message: /no-break space/ }]);
  t.match(read('[{"kind": "ScaledObject"}]').problems, [{ line: 1, message: /bare list/ }]);
  t.match(read('{"kind": "ScaledObject",\n"a": 1 "b": 2}').problems, [{ line: 2 }]);
});

t.test('a problem never quotes a value', async (t) => {
  for (const value of [
    '*hunter2',
    '!hunter2!x y',
    '!hunter2^ y',
    '"hunter2',
    '@hunter2',
    '!!int [hunter2]',
    'hunter2: x',
    '"\\qhunter2"',
  ]) {
    const { problems } = parseManifests(`apiVersion: v1\nkind: Secret\nstringData:\n  password: ${value}\n`, 'secret.yaml');
    t.notMatch(JSON.stringify(problems), 'hunter2', value);
  }
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'{}[]:,-&*!|>"\'#%?<\n\r\t a') }), (text) => !!parseManifests(head + text, 'x')),
    {
      seed: 3,
      numRuns: 3000,
    },
  );
});

t.test('limits', async (t) => {
  const refusal = (text) => parseManifests(text, 'so.yaml').problems[0]?.message;
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  t.equal(refusal(`${head}a: ${nested(99)}`), undefined);
  t.match(refusal(`${head}a: ${nested(100_000)}`), /more than 100 levels/);
  t.match(refusal(`{"a": ${nested(100_000)}}`), /more than 100 levels/);
  t.match(refusal(`${head}a: &a [*a]`), /more than 100 levels/);
  const laughs = Array.from({ length: 30 }, (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]\n`).join('');
  t.match(refusal(`${head}l0: &l0 x\n${laughs}`), /aliases expand to more than 8 MiB/);

  const folder = t.testdir({ 'huge.yaml': '', 'so.yaml': scaler() });
  truncateSync(join(folder, 'huge.yaml'), limits.fileBytes + 1);
  const result = await readManifests({ files: [folder] });
  t.match(result.problems, [{ message: /larger than 64 MiB/ }]);
  t.same(names(result), ['orders']);
});

t.test('-k', async (t) => {
  const folder = t.testdir({ 'kustomization.yaml': 'namePrefix: dev-\nresources: [so.yaml]\n', 'so.yaml': scaler(), empty: {} });
  const result = await readManifests({ files: [], kustomize: folder });
  t.same([names(result), result.manifests[0].source.file], [['dev-orders'], `<kustomize ${folder}>`]);
  t.match((await readManifests({ files: [], kustomize: join(folder, 'empty') })).problems, [{ message: /kubectl kustomize .* failed/ }]);
});

t.test('a single document', async (t) => {
  const folder = t.testdir({ 'policy.yaml': '---\nmode: warn\nrules: {a: off}\n---\n' });
  const { value, source } = readDocument(join(folder, 'policy.yaml'));
  t.same([value, source.locate(['rules', 'a']).line], [{ mode: 'warn', rules: { a: false } }, 3]);
  t.equal(parseDocument('# nothing\n', 'p').value, null);
  t.throws(() => parseDocument('a: 1\na: 2\n', 'p'), /^p:2: .*duplicated/);
  t.throws(() => parseDocument('a: 1\n---\nb: 2\n', 'p'), /^p:3: A second document/);
  t.throws(() => readDocument(join(folder, 'absent')), /absent: Cannot read it: no such file/);
});
