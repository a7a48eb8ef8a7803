import { unknown, type Fact, type Unknown } from '../fact.ts';
import type { Neighbours, Reference } from '../neighbours.ts';
import { asText, dig, type KubeObject, type Path } from '../objects.ts';
import { quote } from '../text.ts';
import { awaitsSubstitution, pending, scalarText, type Value } from './value.ts';

export interface MissingReference {
  /** The field of the ScaledObject that leads to it. */
  readonly path: Path;
  /** Such as `Secret "kafka"` or `Key "password" of Secret "kafka"`. */
  readonly what: string;
}

export type DataKind = 'Secret' | 'ConfigMap';

/** Follows one object's references, and notes those that lead nowhere. */
export class Lookup {
  readonly missing: MissingReference[] = [];
  /** Why references could not be followed. */
  readonly unseen: string[] = [];
  #noted: Set<string> | undefined;

  constructor(
    readonly neighbours: Neighbours,
    readonly inFile: boolean,
  ) {}

  /** What follows from a missing object is unknown, not wrong: it may be applied next. */
  miss(path: Path, what: string): Unknown {
    this.#noted ??= new Set();
    if (!this.#noted.has(what)) this.missing.push({ path, what });
    this.#noted.add(what);
    return unknown(`${what} does not exist.`);
  }

  object(reference: Reference & { name: string }, path: Path, optional = false): Fact<KubeObject> {
    if (this.inFile && awaitsSubstitution(reference.name)) return pending(`The name of the ${reference.kind}`);
    const fact = this.neighbours.get(reference);
    if (fact.state === 'known' || (optional && fact.state === 'absent')) return fact;
    if (fact.state === 'absent') return this.miss(path, `${reference.kind} ${quote(reference.name)}`);
    if (!this.unseen.includes(fact.reason)) this.unseen.push(fact.reason);
    return fact;
  }

  /** One key of a Secret or ConfigMap. With `optional`, a missing object or key is unset. */
  data(kind: DataKind, namespace: string | undefined, selector: unknown, path: Path, optional: boolean): Value {
    const name = asText(dig(selector, 'name')) ?? '';
    const key = asText(dig(selector, 'key')) ?? '';
    const holder = this.object({ kind, namespace, name }, path, optional);
    if (holder.state !== 'known') return holder.state === 'unknown' ? holder : undefined;
    return this.entry(holder.value, key) ?? (optional ? undefined : this.miss(path, `Key ${quote(key)} of ${kind} ${quote(name)}`));
  }

  entry(holder: KubeObject, key: string): Value {
    const name = asText(holder.metadata.name) ?? '';
    const isSecret = holder.kind === 'Secret';
    const plain = isSecret ? scalarText(dig(holder.stringData, key)) : undefined;
    const stored = plain ?? scalarText(dig(holder.data, key));
    if (stored === undefined) return undefined;
    if (this.inFile && awaitsSubstitution(stored)) return pending(`Key ${quote(key)} of ${holder.kind} ${quote(name)}`);
    if (!isSecret) return { state: 'text', text: stored, borrowed: true };
    return {
      state: 'text',
      text: plain ?? Buffer.from(stored, 'base64').toString(),
      secret: `<Secret ${name}, key ${key}>`,
      borrowed: true,
    };
  }
}
