import type { SchemaObject } from 'ajv';

export const text: SchemaObject = { type: 'string' };
/** A pattern, since minLength would make the compiled validators import a helper. */
export const name: SchemaObject = { type: 'string', pattern: '.', title: 'text that is not empty' };
export const flag: SchemaObject = { type: 'boolean' };

export function count(minimum: number, maximum = 2 ** 31 - 1): SchemaObject {
  return { type: 'integer', minimum, maximum };
}

export function oneOf(...values: string[]): SchemaObject {
  return { enum: values };
}

export function listOf(items: SchemaObject, minItems = 0): SchemaObject {
  return { type: 'array', items, ...(minItems > 0 && { minItems }) };
}

export function mapOf(values: SchemaObject): SchemaObject {
  return { type: 'object', additionalProperties: values };
}

/** An object with these fields and no others. */
export function fields(properties: Record<string, SchemaObject>, ...required: string[]): SchemaObject {
  return { type: 'object', properties, additionalProperties: false, ...(required.length > 0 && { required }) };
}
