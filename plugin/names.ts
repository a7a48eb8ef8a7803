import type { KubeObject } from '../core/objects.ts';
import { quote } from '../core/text.ts';
import { UserError } from '../core/user-error.ts';

export const scalerKinds = ['ScaledObject', 'ScaledJob'] as const;

export interface ObjectName {
  readonly name: string;
  readonly kinds: readonly string[];
}

/** `orders`, or as kubectl spells it: `so/orders`, `scaledjob.keda.sh/orders`. */
export function parseName(text: string): ObjectName {
  const [, type, name = text] = /^([^/]*)\/(.*)$/s.exec(text) ?? [];
  if (type === undefined) return { name, kinds: scalerKinds };
  if (/^(so|scaledobjects?)(\.|$)/i.test(type)) return { name, kinds: ['ScaledObject'] };
  if (/^(sj|scaledjobs?)(\.|$)/i.test(type)) return { name, kinds: ['ScaledJob'] };
  throw new UserError(`${quote(text)} is not the name of a ScaledObject or ScaledJob. Name a file with -f, and a namespace with -n.`);
}

export function isNamedBy({ name, kinds }: ObjectName, { kind, metadata }: KubeObject): boolean {
  return metadata.name === name && kinds.includes(kind);
}
