import type { Unknown } from '../../fact.ts';
import type { Text, Value } from '../../resolve/value.ts';
import { listOf, nearMiss, quote } from '../../text.ts';
import type { Dialect } from './dialects.ts';
import { parameter, type Refusal, type SettingName, type TriggerInput } from './input.ts';
import { goBoolean } from './scalars.ts';

const noDoubts: ReadonlyMap<SettingName, string> = new Map();

const spellings: Readonly<Record<string, readonly string[]>> = {
  true: ['yes', 'y', 'on', 'enable', 'enabled'],
  false: ['no', 'n', 'off', 'disable', 'disabled'],
  enable: ['true', 'yes', 'on', 'enabled'],
  disable: ['false', 'no', 'off', 'disabled'],
  plaintext: ['plain'],
};

/** The choice that a refused value clearly stands for, such as `scram_sha512` for `SCRAM-SHA-512`. */
function meant(text: string, choices: readonly string[]): string | undefined {
  const bare = (word: string): string => word.toLowerCase().replace(/[^a-z0-9]/g, '');
  return choices.find((choice) => bare(choice) === bare(text) || spellings[choice]?.includes(bare(text)));
}

export function shown(value: Text): string {
  return value.secret ?? quote(value.text);
}

/** Reads single settings in one dialect, and collects every refusal where KEDA stops at the first. */
export class SettingReader {
  readonly refusals: Refusal[] = [];
  unsure: Unknown | undefined;
  #doubts: Map<SettingName, string> | undefined;

  constructor(
    readonly input: TriggerInput,
    readonly dialect: Dialect,
  ) {}

  get doubts(): ReadonlyMap<SettingName, string> {
    return this.#doubts ?? noDoubts;
  }

  doubt(setting: SettingName, reason: string): void {
    (this.#doubts ??= new Map()).set(setting, reason);
  }

  refuse(refusal: Refusal, setting?: SettingName): void {
    this.refusals.push(refusal);
    if (setting) this.doubt(setting, `KEDA refuses ${refusal.key}.`);
  }

  /** Applies the typed parser's trimming. */
  tidy(value: Value): Value {
    if (!this.dialect.typed || value?.state !== 'text') return value;
    const text = value.text.trim();
    if (!text) return undefined;
    return text.length === value.text.length ? value : { ...value, text };
  }

  metadata(key: string): Value {
    return this.tidy(this.input.metadata.get(key));
  }

  parameter(name: string): Value {
    return this.tidy(parameter(this.input, name));
  }

  /** Narrows to text, noting an unknown value. */
  text(value: Value, setting?: SettingName): Text | undefined {
    if (value?.state !== 'unknown') return value;
    this.unsure ??= value;
    if (setting) this.doubt(setting, value.reason);
    return undefined;
  }

  /** Whether a value is set and not empty; undefined when that is unknown. */
  given(value: Value): boolean | undefined {
    const text = this.text(value)?.text;
    return value?.state === 'unknown' ? undefined : Boolean(text);
  }

  integer(key: 'lagThreshold' | 'activationLagThreshold', least: number, fallback: number): number {
    const value = this.text(this.metadata(key), key);
    if (!value) return fallback;
    const number = this.dialect.integer(value.text);
    if (number !== undefined && number >= least) return number;
    const loose = /^\+?\d+(\.0+)?$/.test(value.text.trim()) ? Number(value.text) : NaN;
    const replacement = Number.isSafeInteger(loose) && loose >= least ? String(loose) : undefined;
    const reason = `${key} is ${shown(value)}, not a whole number of ${least} or more`;
    const fix = `Set ${key} to ${replacement ? quote(replacement) : `a whole number such as "${fallback}"`}.`;
    this.refuse({ key, cause: 'value', reason, fix, replacement }, key);
    return fallback;
  }

  boolean(key: string, source: Value, setting?: SettingName): boolean {
    const value = this.text(source, setting);
    const parsed = value ? goBoolean(value.text) : false;
    if (value && parsed === undefined) this.#refuseChoice(key, value, ['true', 'false'], setting);
    return parsed ?? false;
  }

  choice(key: string, source: Value, choices: readonly string[], setting?: SettingName): string | undefined {
    const value = this.text(source, setting);
    if (!value || choices.includes(value.text)) return value?.text;
    // The typed parser checks each item of a list, and then matches the whole of it against nothing.
    const isList = this.dialect.typed && value.text.split(',').every((item) => choices.includes(item.trim()));
    if (!isList) this.#refuseChoice(key, value, choices, setting);
    else if (setting) this.doubt(setting, `${key} holds a list.`);
    return undefined;
  }

  #refuseChoice(key: string, value: Text, choices: readonly string[], setting: SettingName | undefined): void {
    const options = listOf(choices.map(quote), 'or');
    // A guess at a hidden value would give that value away.
    const replacement = value.secret ? undefined : meant(value.text, choices);
    const guess = replacement ?? (value.secret || value.text.length < 5 ? undefined : nearMiss(value.text, choices));
    const reason = `${key} is ${shown(value)}, not ${options}`;
    const blank = !value.borrowed && value.text.trim() === '';
    const fix = blank ? `Remove ${key}.` : `Set ${key} to ${guess ? quote(guess) : options}.`;
    const edit = blank ? null : replacement;
    this.refuse({ key, cause: 'value', reason, fix, replacement: value.borrowed ? undefined : edit, borrowed: value.borrowed }, setting);
  }
}
