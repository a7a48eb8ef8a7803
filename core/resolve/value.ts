import { unknown, type Unknown } from '../fact.ts';

export interface Text {
  readonly state: 'text';
  readonly text: string;
  /** How to refer to a value that must not be shown, such as `<Secret kafka, key topic>`. */
  readonly secret?: string;
  /** It came from another object, which a later apply could change. */
  readonly borrowed?: boolean;
}

/** A setting as KEDA will see it. `undefined` is unset. */
export type Value = Text | Unknown | undefined;

/** `${VAR}` for envsubst or Flux, a SOPS ciphertext, or an Argo CD Vault placeholder. */
export function awaitsSubstitution(text: string): boolean {
  return (text.includes('${') && text.includes('}')) || text.startsWith('ENC[') || text.includes('<path:');
}

/** An unquoted number or boolean is the `schema` rule's to report; the other rules read it as the text it was meant to be. */
export function scalarText(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined;
}

export function pending(what: string): Unknown {
  return unknown(`${what} awaits substitution.`);
}
