import { createPrivateKey } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { mskToken } from '../../../facts/kafka/tokens.ts';
import { newAuthority } from '../../lab/authority.ts';
import { kafkaUsers, startKafka } from '../../lab/kafka.ts';
import { startStandIn } from '../../lab/kafka-stand-ins.ts';
import { waitUntil } from '../../lab/processes.ts';
import { failure, newPool, value } from './support.ts';

// Should the signer ever look for this process's identity, it finds these first, and goes no further.
Object.assign(process.env, { AWS_ACCESS_KEY_ID: 'AKIAOWN', AWS_SECRET_ACCESS_KEY: 'own-s3cret', AWS_EC2_METADATA_DISABLED: 'true' });
delete process.env.AWS_PROFILE;

const kafka = await startKafka({ secured: true, properties: { 'listener.name.sasl.scram-sha-512.connections.max.reauth.ms': 3000 } });
t.teardown(() => kafka.stop());
await kafka.createTopics({ 'open-orders': 2, payroll: 1 });
await kafka.commit('open-billing', 'open-orders', [0, 0]);
await kafka.commit('hr-team', 'payroll', [0]);

const query = { topics: ['payroll'], group: 'hr-team' };
const tls = { ca: kafka.authority.cert };
const { cert, key } = await kafka.authority.client('reader');
const encryptedKey = createPrivateKey(key).export({ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'key-s3cret' });
const otherAuthority = await newAuthority();
const stranger = await otherAuthority.client('reader');
const user = (mechanism, changes = {}) => ({ mechanism, ...kafkaUsers.reader, ...changes });

const unsigned = (claims) =>
  `${[{ alg: 'none' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
const redirectTarget = await startStandIn();
const tokenRequests = [];
const tokenServer = createServer(async (request, response) => {
  const form = new URLSearchParams(await text(request));
  tokenRequests.push(Object.fromEntries(form));
  const now = Math.floor(Date.now() / 1000);
  const inHeader = request.headers.authorization === `Basic ${btoa('client:client-s3cret')}`;
  const accepted = request.url === '/in-body' ? form.get('client_secret') === 'client-s3cret' : inHeader;
  if (request.url === '/redirect') response.writeHead(307, { location: `http://${redirectTarget.address}/` }).end();
  else if (request.url === '/huge') response.end(' '.repeat(2 ** 20));
  else if (request.url === '/page') response.end('<html>');
  else if (!accepted) response.writeHead(401).end('{"error":"invalid_client","error_description":"client-s3cret"}');
  else if (form.get('scope') === 'forbidden') response.writeHead(400).end('{"error":"invalid_scope"}');
  else {
    const claims = { sub: 'reader', iat: now - 7200, exp: now + (request.url === '/expired' ? -3600 : 3600) };
    response.end(JSON.stringify({ access_token: unsigned(claims), expires_in: 3600 }));
  }
});
await once(tokenServer.listen(0, '127.0.0.1').unref(), 'listening');
t.teardown(() => tokenServer.closeAllConnections());
const oauth = (path = '/token', changes = {}) => ({
  tls,
  sasl: {
    mechanism: 'oauthbearer',
    username: 'client',
    password: 'client-s3cret',
    tokenEndpoint: `http://127.0.0.1:${tokenServer.address().port}${path}`,
    scopes: ['kafka', 'read'],
    extensions: { logicalCluster: 'one' },
    ...changes,
  },
});
const awsKeys = { accessKeyId: 'AKIAGIVEN', secretAccessKey: 'aws-s3cret', sessionToken: 'session-s3cret' };
const msk = (changes = {}) => ({ mechanism: 'aws_msk_iam', region: 'eu-west-1', identity: awsKeys, ...changes });

await t.test('connects', async (t) => {
  const ways = {
    TLS: ['tls', { tls }],
    'TLS, unverified': ['tls', { tls: { insecure: true } }],
    'TLS with a bundle of CAs': ['tls', { tls: { ca: `${otherAuthority.cert}\n${tls.ca}` } }],
    'mutual TLS': ['mtls', { tls: { ...tls, cert, key } }],
    'mutual TLS with an encrypted key': ['mtls', { tls: { ...tls, cert, key: encryptedKey, keyPassword: 'key-s3cret' } }],
    PLAIN: ['saslTls', { tls, sasl: user('plaintext') }],
    'SCRAM-SHA-256': ['saslTls', { tls, sasl: user('scram_sha256') }],
    'SCRAM-SHA-512': ['saslTls', { tls, sasl: user('scram_sha512') }],
    'SCRAM without TLS': ['sasl', { sasl: user('scram_sha512') }],
    OAUTHBEARER: ['saslTls', oauth()],
    'OAUTHBEARER, secret in the body': ['saslTls', oauth('/in-body')],
  };
  for (const [name, [listener, credentials]] of Object.entries(ways)) {
    const facts = await newPool(t).read(kafka.target(listener, credentials), query);
    t.same([failure(facts), facts.topics.get('payroll')?.value?.endOffsets, facts.group.state], [undefined, [0], 'known'], name);
  }
  t.same(tokenRequests[0], { grant_type: 'client_credentials', scope: 'kafka read' });
});

await t.test('each failure names its stage and field, and no secret', async (t) => {
  const cases = {
    'TLS to a plaintext port': ['plain', { tls }, 'TLS', 'tls', /Set tls to disable/],
    'plaintext to a TLS port': ['tls', {}, 'TLS', 'tls', /answered in TLS.*Set tls to enable/],
    // After connections that trusted it, which must not have changed the roots of others.
    'no CA': ['tls', { tls: {} }, 'TLS', 'ca', /not trusted/],
    'another CA': ['tls', { tls: { ca: otherAuthority.cert } }, 'TLS', 'ca', /not trusted/],
    'a CA that is not PEM': ['tls', { tls: { ca: 'junk' } }, 'TLS', 'ca', /PEM/],
    'no client certificate': ['mtls', { tls }, 'TLS', 'cert', /requires a client certificate/],
    'an untrusted client certificate': [
      'mtls',
      { tls: { ...tls, cert: stranger.cert, key: stranger.key } },
      'TLS',
      'cert',
      /refused the client/,
    ],
    'the key of another certificate': ['mtls', { tls: { ...tls, cert, key: stranger.key } }, 'TLS', 'cert', /does not belong/],
    'a certificate that is not PEM': ['mtls', { tls: { ...tls, cert: 'junk', key } }, 'TLS', 'cert', /PEM/],
    'a key that is not PEM': ['mtls', { tls: { ...tls, cert, key: 'junk-s3cret' } }, 'TLS', 'key', /PEM/],
    'no key password': ['mtls', { tls: { ...tls, cert, key: encryptedKey } }, 'TLS', 'keyPassword', /not set/],
    'a wrong key password': [
      'mtls',
      { tls: { ...tls, cert, key: encryptedKey, keyPassword: 'bad-s3cret' } },
      'TLS',
      'keyPassword',
      /decrypt/,
    ],
    'no SASL': ['sasl', {}, 'SASL', 'sasl', /requires SASL.*Set sasl to scram_sha512\./],
    'no SASL, under TLS': ['saslTls', { tls }, 'SASL', 'sasl', /plaintext or scram_sha256 or scram_sha512 or oauthbearer/],
    'SASL where there is none': ['plain', { sasl: user('plaintext') }, 'SASL', 'sasl', /Set sasl to none/],
    'a wrong mechanism': ['sasl', { sasl: user('scram_sha256') }, 'SASL', 'sasl', /not offer SASL SCRAM-SHA-256.*scram_sha512/],
    'a wrong PLAIN password': ['saslTls', { tls, sasl: user('plaintext', { password: 'bad-s3cret' }) }, 'SASL', 'password', /refused/],
    'a wrong SCRAM password': ['sasl', { sasl: user('scram_sha512', { password: 'bad-s3cret' }) }, 'SASL', 'password', /refused/],
    'an unknown user': ['sasl', { sasl: user('scram_sha512', { username: 'who-s3cret' }) }, 'SASL', 'password', /refused/],
    'a wrong client secret': ['saslTls', oauth('/token', { password: 'bad-s3cret' }), 'SASL', 'password', /HTTP 401/],
    'a forbidden scope': ['saslTls', oauth('/token', { scopes: ['forbidden'] }), 'SASL', 'scopes', /refused the scopes/],
    'an expired token': ['saslTls', oauth('/expired'), 'SASL', 'scopes', /refused the OAuth token/],
    'a redirect': ['saslTls', oauth('/redirect'), 'SASL', 'oauthTokenEndpointUri', /not followed/],
    'a huge token response': ['saslTls', oauth('/huge'), 'SASL', 'oauthTokenEndpointUri', /more than/],
    'a page for a token': ['saslTls', oauth('/page'), 'SASL', 'oauthTokenEndpointUri', /no access token/],
    'a token endpoint that is no URL': ['saslTls', oauth('', { tokenEndpoint: 's3cret' }), 'SASL', 'oauthTokenEndpointUri', /reached/],
    'an IAM token outside MSK': ['saslTls', { tls, sasl: msk() }, 'SASL', 'awsRegion', /refused the IAM token/],
  };
  for (const [name, [listener, credentials, stage, field, words]] of Object.entries(cases)) {
    const found = failure(await newPool(t).read(kafka.target(listener, credentials), query));
    t.same([found?.stage, found?.field], [stage, field], name);
    t.match(`${found?.reason} ${found?.remedy}`, words, name);
    t.notMatch(JSON.stringify(found), /s3cret|reader|payroll|hr-team/, name);
  }
  t.equal(redirectTarget.accepted(), 0);
});

await t.test('through a tunnel, the certificate is checked against the name that was asked for', async (t) => {
  const dial = () => {
    const socket = connect(kafka.nodes[0].port('tls'), '127.0.0.1');
    return Duplex.from({ readable: socket.pipe(new PassThrough()), writable: socket });
  };
  const read = async (broker) => failure(await newPool(t, { dial }).read({ name: 'lab', brokers: [broker], credentials: { tls } }, query));
  t.equal(await read('localhost:9093'), undefined);
  t.match(await read('kafka.invalid:9093'), { stage: 'TLS', field: 'bootstrapServers', reason: /another name/ });
});

await t.test('an ACL hides one topic or group, and never makes it absent', async (t) => {
  const pool = newPool(t);
  const target = kafka.target('saslTls', { tls, sasl: { mechanism: 'plaintext', ...kafkaUsers.limited } });
  const [mixed, denied] = await Promise.all([
    pool.read(target, { topics: ['open-orders', 'payroll', 'secret-nothing', 'open-nothing'], group: 'open-billing' }),
    pool.read(target, { topics: [], group: 'hr-team', discover: 'group' }),
  ]);
  t.same(
    [...mixed.topics.values()].map((fact) => fact.access?.stage ?? fact.state),
    ['known', 'topic ACL', 'topic ACL', 'absent'],
  );
  t.same(value(mixed.group).offsets.get('open-orders'), [0, 0]);
  t.match(denied.group, { access: { stage: 'group ACL', field: 'consumerGroup' } });
  t.equal(denied.undiscovered, denied.group);
  t.notMatch(JSON.stringify([mixed.topics.get('payroll'), denied.group]), /payroll|hr-team|limited/);
});

await t.test('members that an ACL hides are not counted as none', async (t) => {
  const consumer = await kafka.startConsumer('open-mixed', 'payroll', 'consumer');
  t.teardown(() => consumer.stop());
  const pool = newPool(t);
  const groupAs = async (who) =>
    (await pool.read(kafka.target('sasl', { sasl: { mechanism: 'scram_sha512', ...who } }), { topics: [], group: 'open-mixed' })).group;
  await waitUntil('a member', async () => value(await groupAs(kafkaUsers.reader)).state === 'Stable');
  t.strictSame(value(await groupAs(kafkaUsers.limited)), { offsets: new Map() });
});

await t.test('a SASL session is replaced before it ends', async (t) => {
  let dials = 0;
  const pool = newPool(t, { dial: () => void dials++ });
  const failures = [];
  await waitUntil('a second session', async () => {
    failures.push(failure(await pool.read(kafka.target('sasl', { sasl: user('scram_sha512') }), query)));
    return dials > 1;
  });
  t.same(failures.filter(Boolean), []);
});

await t.test('a token is shared between connections', async (t) => {
  tokenRequests.length = 0;
  const port = kafka.nodes[0].port('saslTls');
  const target = { name: 'lab', brokers: [`localhost:${port}`], credentials: oauth() };
  let dials = 0;
  t.equal(failure(await newPool(t, { dial: () => (dials++, connect(port, '127.0.0.1')) }).read(target, query)), undefined);
  t.same([dials, tokenRequests.length], [2, 1]);
});

await t.test('an MSK token is a signed Connect request, by the given keys alone', async (t) => {
  const sign = async (changes?) =>
    new URL(Buffer.from((await mskToken(msk(changes), new AbortController().signal)).value, 'base64url').toString());
  const url = await sign();
  t.equal(url.host, 'kafka.eu-west-1.amazonaws.com');
  t.match(Object.fromEntries(url.searchParams), {
    Action: 'kafka-cluster:Connect',
    'X-Amz-Credential': /^AKIAGIVEN\/\d{8}\/eu-west-1\/kafka-cluster\/aws4_request$/,
    'X-Amz-Security-Token': awsKeys.sessionToken,
    'X-Amz-Signature': /^[0-9a-f]{64}$/,
  });
  t.match((await sign({ identity: 'own' })).searchParams.get('X-Amz-Credential'), /^AKIAOWN\//);
  await t.rejects(sign({ identity: { accessKeyId: '', secretAccessKey: '' } }), { access: { field: 'awsAccessKeyID' } });
  await t.rejects(sign({ region: '' }), { access: { field: 'awsRegion' } });
});
