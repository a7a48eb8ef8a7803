import { writeFileSync } from 'node:fs';
import { Ajv, type SchemaObject } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { scaledJobSchema, scaledObjectSchema } from '../core/schemas/objects.ts';

function compile(name: string, schemas: Record<string, SchemaObject>): void {
  const ajv = new Ajv({ code: { source: true, esm: true }, allErrors: true, verbose: true, strict: false, inlineRefs: false });
  for (const [id, schema] of Object.entries(schemas)) ajv.addSchema(schema, id);
  const exported = Object.fromEntries(Object.keys(schemas).map((id) => [id, id]));
  writeFileSync(new URL(`../core/schemas/${name}.compiled.js`, import.meta.url), standaloneCode(ajv, exported));
}

export async function compileSchemas(): Promise<void> {
  compile('objects', { validateScaledObject: scaledObjectSchema, validateScaledJob: scaledJobSchema });
  // The policy's schema lists the rules, and one of those needs the validators above.
  const { policySchema } = await import('../core/schemas/policy.ts');
  const { snapshotSchema } = await import('../core/schemas/snapshot.ts');
  compile('files', { validatePolicy: policySchema, validateSnapshot: snapshotSchema });
}
