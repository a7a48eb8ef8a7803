import { unknown, type Unknown } from '../fact.ts';
import { asList, asRecord, asText, dig, type Path } from '../objects.ts';
import { quote } from '../text.ts';
import type { Lookup } from './lookup.ts';
import { awaitsSubstitution, pending, scalarText, type Value } from './value.ts';

/** `$(A)$(A)` doubles at each step, so expansion has a budget for the whole object. */
const maxLookups = 500;
const maxLength = 64 * 1024;

/** A container's variables as KEDA's operator works them out: envFrom, then env in order, the last one winning. */
export class Environment {
  #lookups = 0;

  constructor(
    readonly lookup: Lookup,
    readonly namespace: string | undefined,
    readonly containers: readonly unknown[] | Unknown,
    readonly containerPath: Path,
  ) {}

  /** The named container, or the first. */
  container(name: string | undefined): { readonly state: 'found'; readonly spec: unknown } | Unknown {
    if ('state' in this.containers) return this.containers;
    if (name && this.lookup.inFile && awaitsSubstitution(name)) return pending('The name of the container');
    const spec = name ? this.containers.find((container) => dig(container, 'name') === name) : this.containers[0];
    if (spec) return { state: 'found', spec };
    return name
      ? this.lookup.miss(this.containerPath, `Container ${quote(name)} of the workload`)
      : unknown('The workload shows no container.');
  }

  variable(name: string, containerName: string | undefined, path: Path): Value {
    const container = this.container(containerName);
    if (container.state === 'unknown') return container;
    return this.#before(asList(dig(container.spec, 'env')).length, name, container.spec, path);
  }

  #before(position: number, name: string, container: unknown, path: Path): Value {
    if (++this.#lookups > maxLookups) return unknown(`The variables need more than ${maxLookups} lookups.`);
    const env = asList(dig(container, 'env'));
    for (let index = position - 1; index >= 0; index--) {
      const entry = asRecord(env[index]);
      const value = entry.name === name ? this.#entry(entry, index, container, path) : undefined;
      if (value) return value;
    }
    for (const source of asList(dig(container, 'envFrom')).toReversed()) {
      const value = this.#imported(asRecord(source), name, path);
      if (value) return value;
    }
    return undefined;
  }

  #entry(entry: Readonly<Record<string, unknown>>, index: number, container: unknown, path: Path): Value {
    const literal = scalarText(entry.value);
    if (literal || !entry.valueFrom) return this.#expand(literal ?? '', index, container, path);
    const { secretKeyRef, configMapKeyRef } = asRecord(entry.valueFrom);
    const selector = secretKeyRef ?? configMapKeyRef;
    // KEDA skips fieldRef and resourceFieldRef.
    if (!selector) return undefined;
    return this.lookup.data(secretKeyRef ? 'Secret' : 'ConfigMap', this.namespace, selector, path, dig(selector, 'optional') === true);
  }

  #imported(source: Readonly<Record<string, unknown>>, name: string, path: Path): Value {
    const prefix = asText(source.prefix) ?? '';
    const selector = asRecord(source.configMapRef ?? source.secretRef);
    if (!name.startsWith(prefix) || typeof selector.name !== 'string') return undefined;
    const kind = source.configMapRef ? 'ConfigMap' : 'Secret';
    const holder = this.lookup.object({ kind, namespace: this.namespace, name: selector.name }, path, selector.optional === true);
    if (holder.state === 'known') return this.lookup.entry(holder.value, name.slice(prefix.length));
    return holder.state === 'unknown' ? holder : undefined;
  }

  #expand(template: string, index: number, container: unknown, path: Path): Value {
    if (this.lookup.inFile && awaitsSubstitution(template)) return pending('A variable of the workload');
    let text = '';
    let secret: string | undefined;
    let copied = 0;
    // KEDA leaves a `$` in the last three characters as it is.
    for (const match of template.matchAll(/\$(?=[^]{3})(?:\$|\(([^)]{0,253})\))/g)) {
      const value = match[1] === undefined ? { state: 'text' as const, text: '$' } : this.#before(index, match[1], container, path);
      if (value?.state === 'unknown') return value;
      if (value && 'secret' in value) secret ??= value.secret;
      text += template.slice(copied, match.index) + (value?.text ?? match[0]);
      copied = match.index + match[0].length;
      if (text.length > maxLength) return unknown(`A variable expands to more than ${maxLength} characters.`);
    }
    return { state: 'text', text: text + template.slice(copied), secret, borrowed: true };
  }
}
