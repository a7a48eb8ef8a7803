import type { ErrorObject } from 'ajv';
import { asRecord, asText, dig, formatPath, type Path } from '../objects.ts';
import { listOf, nearMiss, quote } from '../text.ts';

/** The field that a schema error is about, even a missing or unknown one. */
export function errorPath({ instancePath, params }: ErrorObject, root: unknown): Path {
  const path: (string | number)[] = [];
  for (const token of instancePath.split('/').slice(1)) {
    path.push(Array.isArray(dig(root, ...path)) ? Number(token) : token.replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  const field = asText(params.additionalProperty ?? params.missingProperty);
  return field === undefined ? path : [...path, field];
}

const typeNames: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
};

const kubernetesNames: Readonly<Record<string, string>> = {
  maxReplicas: 'maxReplicaCount',
  minReplicas: 'minReplicaCount',
  deploymentName: 'name',
};

export interface SchemaMessage {
  /** A clause. It never holds the value, which may be a credential. */
  readonly message: string;
  readonly fix: string;
  /** The field that an unknown one stands for. */
  readonly meant?: string;
}

function expectation({ keyword, params, parentSchema, message, data }: ErrorObject): string {
  const title = asText(parentSchema?.title);
  if (title) return title;
  if (keyword === 'type')
    return String(params.type)
      .split(',')
      .map((type) => typeNames[type] ?? type)
      .join(' or ');
  if (keyword !== 'enum') return (message ?? 'valid').replace(/^must (be )?/, '');
  const choices = params.allowedValues as string[];
  const meant = typeof data === 'string' ? nearMiss(data, choices) : undefined;
  return meant && choices.length > 8 ? quote(meant) : listOf(choices, 'or');
}

export function describeSchemaError(error: ErrorObject, path: Path): SchemaMessage {
  const field = formatPath(path) || 'The document';
  const key = String(path.at(-1) ?? 'it');
  if ('missingProperty' in error.params) return { message: `${field} is missing`, fix: `Add ${key}.` };
  if (error.keyword === 'additionalProperties') {
    const known = Object.keys(asRecord(error.parentSchema?.properties));
    const meant = known.find((name) => name === dig(kubernetesNames, key)) ?? nearMiss(key, known);
    return {
      message: `${field} is not a known field`,
      fix: meant ? `Rename it to ${meant}.` : `Remove it; the fields here are ${listOf(known)}.`,
      meant,
    };
  }
  if (error.keyword === 'minItems') return { message: `${field} is empty`, fix: 'Give it a value.' };
  const expected = expectation(error);
  return { message: `${field} must be ${expected}`, fix: `Set it to ${error.keyword.endsWith('imum') ? 'a number ' : ''}${expected}.` };
}
