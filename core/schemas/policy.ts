import type { SchemaObject } from 'ajv';
import { durationPattern } from '../duration.ts';
import { kedaVersionPattern } from '../keda/versions.ts';
import type { Rule } from '../rule.ts';
import { ruleIds, rules } from '../rules/index.ts';
import { fields, flag, listOf, mapOf, name, oneOf, text } from './build.ts';

const mode = oneOf('enforce', 'warn', 'audit');
const level = oneOf('error', 'warning', 'info', 'off');
const ruleId = { $ref: '#/definitions/ruleId' };
const levelOnly = { $ref: '#/definitions/levelOnly' };
const ruleSettings = { $ref: '#/definitions/rules' };
const names = listOf(name, 1);

export const server: SchemaObject = { type: 'string', pattern: '^(\\[[^\\s\\]]+\\]|[^\\s:/@,]+):\\d{1,5}$', title: 'one host:port' };
const url: SchemaObject = { type: 'string', pattern: '^https?://\\S+$', title: 'an http or https URL' };
const duration: SchemaObject = { type: 'string', pattern: durationPattern, title: 'a duration such as 90s or 2m' };

/** Chooses by type, so that an error speaks of one form only. */
function objectOr(object: SchemaObject, other: SchemaObject): SchemaObject {
  return { if: { type: 'object' }, then: object, else: other };
}

function ruleSetting({ options, summary }: Rule): SchemaObject {
  if (!options) return { description: summary, allOf: [levelOnly] };
  const schemas = Object.entries(options).map(([option, fallback]): [string, SchemaObject] => [
    option,
    { ...(typeof fallback === 'string' ? duration : { type: 'number', minimum: 0 }), default: fallback },
  ]);
  return { description: summary, ...objectOr(fields({ severity: level, ...Object.fromEntries(schemas) }), level) };
}

const mechanisms = (...values: string[]): SchemaObject => ({ required: ['sasl'], properties: { sasl: oneOf(...values) } });

const credentials: SchemaObject = {
  ...fields({
    sasl: oneOf('plaintext', 'scram_sha256', 'scram_sha512', 'oauthbearer', 'aws_msk_iam'),
    username: name,
    usernameFile: name,
    passwordFile: name,
    tls: flag,
    caFile: name,
    certFile: name,
    keyFile: name,
    keyPasswordFile: name,
    awsRegion: name,
    oauthTokenEndpoint: url,
    oauthScopes: listOf(name),
    oauthExtensions: mapOf(text),
  }),
  dependencies: { certFile: ['keyFile'], keyFile: ['certFile'], passwordFile: ['sasl'] },
  allOf: [
    { if: mechanisms('aws_msk_iam'), then: { required: ['awsRegion'] } },
    { if: mechanisms('oauthbearer'), then: { required: ['oauthTokenEndpoint'] } },
    {
      if: mechanisms('plaintext', 'scram_sha256', 'scram_sha512', 'oauthbearer'),
      then: { required: ['passwordFile'], if: { required: ['usernameFile'] }, else: { required: ['username'] } },
    },
  ],
};

const cluster = fields(
  {
    name,
    bootstrapServers: listOf(server, 1),
    connect: listOf(server, 1),
    namespaces: names,
    credentials: objectOr(credentials, oneOf('none', 'trigger')),
    oauthTokenEndpoints: listOf(url),
    rules: ruleSettings,
  },
  'bootstrapServers',
);

export const policySchema: SchemaObject = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  description: 'A keda-kafka policy',
  ...fields({
    apiVersion: oneOf('keda-kafka/v1'),
    kind: oneOf('Policy'),
    mode,
    kedaVersion: { type: 'string', pattern: kedaVersionPattern, title: 'a version in quotes, such as "2.20"' },
    kedaNamespace: name,
    rules: ruleSettings,
    overrides: listOf(fields({ namespaces: names, mode, rules: ruleSettings }, 'namespaces')),
    forbidExemptions: listOf(ruleId),
    warnOnly: fields({ users: listOf(name), groups: listOf(name) }),
    baseline: listOf(fields({ namespace: name, name, rule: ruleId }, 'namespace', 'name', 'rule')),
    clusters: listOf(cluster),
  }),
  definitions: {
    ruleId: oneOf(...ruleIds),
    levelOnly: objectOr(fields({ severity: level }), level),
    rules: fields(Object.fromEntries(rules.map((rule) => [rule.id, ruleSetting(rule)]))),
  },
};
