import type { Unknown } from '../../fact.ts';
import type { Authentication } from '../../resolve/authentication.ts';
import type { Value } from '../../resolve/value.ts';
import type { TriggerSettings } from '../settings.ts';

/** What KEDA hands to a scaler's parser. */
export interface TriggerInput {
  readonly metadata: ReadonlyMap<string, NonNullable<Value>>;
  readonly authentication: Authentication;
  /** By the metadata key that names the variable, such as `topicFromEnv`. No entry when the variable is unset. */
  readonly variables: ReadonlyMap<string, NonNullable<Value>>;
}

export function parameter({ authentication }: TriggerInput, name: string): Value {
  return authentication.parameters.get(name) ?? authentication.opaque;
}

export interface Refusal {
  /** The setting to change. */
  readonly key: string;
  /** Tells apart refusals of one key. */
  readonly cause: 'missing' | 'value' | 'conflict';
  /** A clause that follows "KEDA refuses this trigger: ". */
  readonly reason: string;
  readonly fix: string;
  /** The value that was clearly meant, or null to remove the key. */
  readonly replacement?: string | null;
  /** It depends on another object. */
  readonly borrowed?: boolean;
  /** The first version that refuses, where versions share a parser. */
  readonly since?: string;
}

export type SettingName = Exclude<keyof TriggerSettings, 'type'> | 'tls' | 'sasl';

export interface Security {
  readonly tls: boolean;
  readonly unsafeSsl: boolean;
  /** KEDA's name for the mechanism; `aws_msk_iam` for either spelling of it. */
  readonly sasl: string;
}

/** One KEDA version's reading of a trigger. */
export interface Parsed {
  /** A setting in `doubts` holds its default. */
  readonly settings: TriggerSettings;
  readonly security: Security;
  readonly refusals: readonly Refusal[];
  /** Settings whose value is unknown or refused, and why. */
  readonly doubts: ReadonlyMap<SettingName, string>;
  /** Set when an unknown value could hide a refusal. */
  readonly unsure: Unknown | undefined;
  /** Where the value of an address, group or topic came from. */
  readonly origins: Readonly<Record<'bootstrapServers' | 'consumerGroup' | 'topic', Origin>>;
}

export interface Origin {
  /** The metadata key in force: the setting or its `FromEnv`. */
  readonly key: string;
  readonly secret?: string;
}
