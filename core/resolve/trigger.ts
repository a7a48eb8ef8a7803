import { unknown } from '../fact.ts';
import type { Dialect } from '../keda/parse/dialects.ts';
import type { Parsed, SettingName, TriggerInput } from '../keda/parse/input.ts';
import { parseTrigger } from '../keda/parse/trigger.ts';
import type { TriggerSettings } from '../keda/settings.ts';
import { releases, type KedaChoice, type Release } from '../keda/versions.ts';
import { asRecord, asText, type Path, type TriggerType } from '../objects.ts';
import { quote } from '../text.ts';
import { resolveAuthentication } from './authentication.ts';
import type { Environment } from './environment.ts';
import { awaitsSubstitution, pending, scalarText, type Value } from './value.ts';

export interface Reading {
  readonly release: Release;
  readonly parsed: Parsed;
}

/** A Kafka trigger as KEDA will read it. */
export interface ResolvedTrigger {
  /** In `spec.triggers`. */
  readonly index: number;
  readonly name: string | undefined;
  readonly raw: Readonly<Record<string, unknown>>;
  readonly input: TriggerInput;
  readonly dialect: Dialect;
  /** By every supported release, oldest first. */
  readonly readings: readonly Reading[];
  /** By the chosen release or, with the version unknown, the newest that accepts the trigger. */
  readonly parsed: Parsed;
  readonly settings: TriggerSettings;
  /** Settings that cannot be relied on, and why. */
  readonly doubts: ReadonlyMap<SettingName, string>;
  /** Settings that releases which accept the trigger read differently. */
  readonly disputed: readonly SettingName[];
}

export interface TriggerScope {
  readonly environment: Environment;
  readonly containerName: string | undefined;
  readonly keda: KedaChoice;
  readonly kedaNamespace: string;
}

export function triggerPath({ index }: { readonly index: number }, ...fields: Path): Path {
  return ['spec', 'triggers', index, ...fields];
}

export function settingPath({ index }: { readonly index: number }, key: string): Path {
  return ['spec', 'triggers', index, 'metadata', key];
}

/** A topic, group or address for a message: quoted, or the reference to the Secret that it came from. */
export function show({ parsed }: ResolvedTrigger, setting: keyof Parsed['origins'], text: string): string {
  return parsed.origins[setting].secret ?? quote(text);
}

const noVariables: TriggerInput['variables'] = new Map();

function readInput(raw: Readonly<Record<string, unknown>>, index: number, dialect: Dialect, scope: TriggerScope): TriggerInput {
  const { environment } = scope;
  const { lookup } = environment;
  const metadata = new Map<string, NonNullable<Value>>();
  let variables: Map<string, NonNullable<Value>> | undefined;
  const entries = asRecord(raw.metadata);
  for (const key in entries) {
    // The API server drops a null.
    if (entries[key] === null) continue;
    const text = scalarText(entries[key]);
    const deferred = text !== undefined && lookup.inFile && awaitsSubstitution(text);
    const value: Value =
      text === undefined ? unknown(`${quote(key)} is not text.`) : deferred ? pending(quote(key)) : { state: 'text', text };
    metadata.set(key, value);
    if (text === '' || !key.endsWith('FromEnv') || !dialect.keys.has(key)) continue;

    const path = settingPath({ index }, key);
    const variable = value.state === 'text' ? environment.variable(value.text, scope.containerName, path) : value;
    if (variable) (variables ??= new Map()).set(key, variable);
    else lookup.miss(path, `Variable ${quote(text ?? '')} of the workload`);
  }
  const path = triggerPath({ index }, 'authenticationRef', 'name');
  return {
    metadata,
    variables: variables ?? noVariables,
    authentication: resolveAuthentication(raw.authenticationRef, path, environment, scope.kedaNamespace),
  };
}

/** The only settings that two parsers can both accept and still disagree on. */
const disputable = ['bootstrapServers', 'consumerGroup', 'topics', 'partitionLimitation', 'tls'] as const;

export function settingText(parsed: Parsed, setting: SettingName): string {
  const value = setting === 'tls' || setting === 'sasl' ? parsed.security[setting] : parsed.settings[setting];
  return typeof value === 'object' && value.length === 1 ? String(value[0]) : String(value);
}

function compare(chosen: Parsed, other: Parsed, versionKnown: boolean): Pick<ResolvedTrigger, 'doubts' | 'disputed'> {
  let { doubts } = chosen;
  const disputed: SettingName[] = [];
  for (const setting of disputable) {
    const otherDoubt = other.doubts.get(setting);
    if (chosen.doubts.has(setting) || (!otherDoubt && settingText(chosen, setting) === settingText(other, setting))) continue;
    if (!otherDoubt) disputed.push(setting);
    // Spaces in a list of servers change which of them KEDA reaches, not which cluster it is.
    const sameCluster = setting === 'bootstrapServers' && chosen.origins.bootstrapServers.key === other.origins.bootstrapServers.key;
    if (!versionKnown && !sameCluster) doubts = new Map(doubts).set(setting, otherDoubt ?? `KEDA versions read ${setting} differently.`);
  }
  return { doubts, disputed };
}

export function resolveTrigger(
  raw: Readonly<Record<string, unknown>> & { type: TriggerType },
  index: number,
  scope: TriggerScope,
): ResolvedTrigger {
  const { type } = raw;
  const { releases: candidates } = scope.keda;
  const dialect = (candidates.at(-1) ?? releases[0]).dialects[type];
  const input = readInput(raw, index, dialect, scope);

  const readings: Reading[] = [];
  for (const release of releases) {
    const previous = readings.at(-1);
    const shared = previous?.release.dialects[type] === release.dialects[type];
    readings.push({ release, parsed: shared ? previous.parsed : parseTrigger(input, release.dialects[type]) });
  }
  const inScope = readings.filter(({ release }) => candidates.includes(release));
  const parsed =
    (inScope.findLast((reading) => reading.parsed.refusals.length === 0) ?? inScope.at(-1))?.parsed ?? parseTrigger(input, dialect);
  const rival = readings.find((reading) => reading.parsed !== parsed && reading.parsed.refusals.length === 0)?.parsed;
  const { doubts, disputed } = rival ? compare(parsed, rival, candidates.length === 1) : { doubts: parsed.doubts, disputed: [] };
  const name = asText(raw.name);
  return {
    index,
    name,
    raw,
    input,
    dialect,
    readings,
    parsed,
    settings: parsed.settings,
    doubts,
    disputed: parsed.refusals.length ? [] : disputed,
  };
}
