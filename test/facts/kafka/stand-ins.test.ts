import { PassThrough } from 'node:stream';
import { build } from 'esbuild';
import fc from 'fast-check';
import t from 'tap';
import { formatAddress, parseAddress } from '../../../core/address.ts';
import { queryKey } from '../../../facts/kafka/cache.ts';
import { onFrames, startStandIn } from '../../lab/kafka-stand-ins.ts';
import { run, scratchDirectory, waitUntil } from '../../lab/processes.ts';
import { failure, newPool } from './support.ts';

const query = { topics: ['orders'], group: 'billing' };
const at = (address: string, credentials = {}) => ({ name: 'stand-in', brokers: [address], credentials });

async function standIn(t, serve?) {
  const server = await startStandIn(serve);
  t.teardown(server.close);
  return server;
}

await t.test('addresses', async (t) => {
  const pool = newPool(t, { dial: () => Promise.reject(new Error('Dialled')) });
  for (const bad of ['kafka', 'kafka:0', 'kafka:65536', 'PLAINTEXT://kafka:9092', '::1:9092', ':9092', 'a\nb:1']) {
    t.match(failure(await pool.read(at(bad), query)), { stage: 'DNS', remedy: /host:port/ }, JSON.stringify(bad));
  }
  const address = fc.record({ host: fc.oneof(fc.domain(), fc.ipV4(), fc.ipV6()), port: fc.integer({ min: 1, max: 65535 }) });
  fc.assert(
    fc.property(address, ({ host, port }) => {
      const parsed = parseAddress(formatAddress({ host, port }));
      return parsed?.host === host && parsed.port === port;
    }),
    { seed: 1 },
  );
});

await t.test('different queries never share a key', async (t) => {
  const name = fc.string({ unit: fc.constantFrom('1', ':', 'a'), maxLength: 3 });
  const anyQuery = fc.record({ topics: fc.array(name, { maxLength: 3 }), group: name, suggest: fc.boolean() });
  const queries = fc.sample(anyQuery, { numRuns: 5000, seed: 1 });
  t.equal(new Set(queries.map((one) => queryKey('id', one))).size, new Set(queries.map((one) => JSON.stringify(one))).size);
});

await t.test('garbage is not Kafka', async (t) => {
  const answers = {
    HTTP: Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n'),
    'a frame of 2 GiB': Buffer.from('7fffffff', 'hex'),
    'a negative length': Buffer.from('fffffffe00000000', 'hex'),
    'an empty frame': Buffer.from('00000000', 'hex'),
    'a list of two billion': Buffer.from('0000000a0000000000007fffffff', 'hex'),
    'an answer to another request': Buffer.from('0000000a00000063000000000000', 'hex'),
  };
  for (const [name, bytes] of Object.entries(answers)) {
    const server = await standIn(t, (socket) => onFrames(socket, () => socket.write(bytes)));
    t.match(
      failure(await newPool(t).read(at(server.address), query)),
      { stage: 'broker', reason: /did not answer as a Kafka broker/ },
      name,
    );
    await waitUntil('the socket to close', () => server.open() === 0);
  }
});

await t.test('silence is a timeout, and is not probed for ever', async (t) => {
  for (const credentials of [{}, { tls: {} }]) {
    const server = await standIn(t);
    const reports = [];
    const pool = newPool(t, { timeoutMs: 300, onRead: (report) => reports.push(report) });
    t.match(failure(await pool.read(at(server.address, credentials), query)), { stage: 'timeout', reason: /no answer within 300ms/ });
    t.match(reports, [{ outcome: 'timeout' }]);
    await waitUntil('the one probe to end', () => server.accepted() === 2 && server.open() === 0);
  }
});

await t.test('a dial that never ends is a TCP failure, and its late stream is closed', async (t) => {
  const arrivals = [];
  const pool = newPool(t, { timeoutMs: 50, dial: () => new Promise((resolve) => arrivals.push(resolve)) });
  t.match(failure(await pool.read(at('kafka.invalid:9092'), query)), { stage: 'TCP', reason: /ETIMEDOUT/ });
  const stream = new PassThrough();
  arrivals[0](stream);
  await waitUntil('the stream to close', () => stream.destroyed);
});

await t.test('10,000 silent targets hold few sockets, and each caller is answered by its deadline', async (t) => {
  const server = await standIn(t);
  let dials = 0;
  const pool = newPool(t, { maxTargets: 16, dial: () => void dials++ });
  const deadline = performance.now() + 1000;
  const targets = Array.from({ length: 10_000 }, (_, index) => ({ ...at(server.address), name: `t${index}` }));
  const answers = await Promise.all(targets.map((target) => pool.read(target, query, { deadline })));
  t.ok(answers.every((facts) => failure(facts)?.stage === 'timeout'));
  t.ok(dials > 0 && dials < 100);
  t.equal(pool.size.targets, 16);
});

await t.test('close ends pending reads, and lets the process exit', async (t) => {
  const server = await standIn(t);
  const script = `
    import { KafkaPool } from './facts/kafka/pool.ts';
    const dial = () => void setTimeout(() => pool.close(), 100);
    const pool = new KafkaPool({ maxAgeMs: 1e9, timeoutMs: 1e9, dial });
    const read = () => pool.read(${JSON.stringify(at(server.address))}, { topics: ['a'], group: 'b' }, { deadline: 1e9 });
    console.log((await read()).group.state, read().group.state);`;
  t.match(await run(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]), { code: 0, stdout: 'unknown unknown\n' });
});

await t.test('the lazily loaded AWS signer works once bundled', async (t) => {
  const outdir = scratchDirectory('bundle');
  await build({
    entryPoints: ['facts/kafka/tokens.ts'],
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    banner: { js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);" },
  });
  const { mskToken } = await import(`${outdir}/tokens.mjs`);
  const identity = { accessKeyId: 'AKIAGIVEN', secretAccessKey: 'secret' };
  const { value } = await mskToken({ region: 'eu-west-1', identity }, new AbortController().signal);
  t.match(Buffer.from(value, 'base64url').toString(), 'AKIAGIVEN');
});
