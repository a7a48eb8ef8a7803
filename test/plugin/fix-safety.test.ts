import t from 'tap';
import { stringify } from 'yaml';
import { scaledObject, slo } from '../core/support.ts';
import { folderWith, offline, yamlOf } from './support.ts';

const dryRun = (name, content) => offline(['fix', '-f', name, '--dry-run'], { cwd: folderWith({ [name]: content }) });

t.test('a value is quoted only when that keeps its spelling', async (t) => {
  const withGroup = (written) => yamlOf(scaledObject({ metadata: { consumerGroup: 'GROUP' } })).replace('GROUP', written);
  for (const written of ['007', '2024_01', '1.0', 'on', '0x10', '20240101120000123456']) {
    t.match(await dryRun('so.yaml', withGroup(written)), { code: 1, stdout: /^$/, stderr: 'left error[schema]' }, written);
  }
  t.match(await dryRun('so.yaml', withGroup('70')), { code: 0, stdout: /^\+ +consumerGroup: ["']70["']$/m });
});

t.test('a diff shows no secret', async (t) => {
  const slow = (metadata = {}) => scaledObject({ annotations: slo, metadata: { lagThreshold: '2000', ...metadata } });
  const secret = { stringData: { login: 'hunter2' }, apiVersion: 'v1', kind: 'Secret', metadata: { name: 'kafka' } };
  const files = {
    'next.yaml': `${yamlOf(slow())}---\n${yamlOf(secret)}`,
    'block.yaml': `${yamlOf(slow())}---\n${yamlOf({ ...secret, stringData: { key: 'hunter2\nhunter2\n' } })}`,
    'list.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [secret, slow()] }),
    'flow.yaml': stringify(slow({ apiKey: 'hunter2' }), { collectionStyle: 'flow', lineWidth: 0, version: '1.1' }),
    'comment.yaml': yamlOf(slow()).replace('        topic:', '        # It was hunter2.\n$&'),
  };
  for (const key of ['password', 'sasl.jaas.config', 'connection', 'anything']) files[`${key}.yaml`] = yamlOf(slow({ [key]: 'hunter2' }));
  for (const [name, content] of Object.entries(files)) {
    const { stdout, stderr } = await dryRun(name, content);
    t.match(stdout, ['list.json', 'flow.yaml'].includes(name) ? 'hidden: this line may hold a secret' : /^\+ +lagThreshold/m, name);
    t.notMatch(stdout + stderr, 'hunter2', name);
    t.match(stderr, 'lagThreshold to "300"');
  }
});

t.test('bare CR line ends are named as the cause', async (t) => {
  const text = yamlOf(scaledObject({ annotations: slo, metadata: { lagThreshold: '2000' } })).replaceAll('\n', '\r');
  t.match(await dryRun('so.yaml', text), { code: 1, stderr: 'bare CR' });
});
