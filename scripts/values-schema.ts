import { readFileSync } from 'node:fs';
import type { SchemaObject } from 'ajv';
import { policySchema } from '../core/schemas/policy.ts';

export const valuesSchemaFile = 'manifests/chart/values.schema.json';

/** The chart's schema with its `policy` made current, so that Helm refuses a bad policy. The rest of the file is edited in place. */
export function valuesSchemaText(): string {
  const schema = JSON.parse(readFileSync(valuesSchemaFile, 'utf8')) as Record<'properties' | 'definitions', SchemaObject>;
  schema.properties.policy = { $ref: '#/definitions/policy' };
  Object.assign(
    schema.definitions,
    { policy: { ...policySchema, $schema: undefined, $id: undefined, definitions: undefined } },
    policySchema.definitions,
  );
  // Helm reads a bare `off` as false, which the webhook reads as off again.
  const allowBareOff = (key: string, value: unknown): unknown =>
    key === 'enum' && Array.isArray(value) && value.includes('off') ? [...(value as unknown[]), false] : value;
  return `${JSON.stringify(schema, allowBareOff, 2)}\n`;
}
