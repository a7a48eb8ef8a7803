import type { Severity } from '../finding.ts';

export type Mode = 'enforce' | 'warn' | 'audit';
export type Level = Severity | 'off';

/** A level alone, or the rule's options with an optional `severity`. */
export type RuleSetting = Level | { readonly severity?: Level; readonly [option: string]: unknown };
export type RuleSettings = Readonly<Record<string, RuleSetting>>;

/** Secrets are named by file, and read again when the file changes. */
export interface PolicyCredentials {
  readonly sasl?: 'plaintext' | 'scram_sha256' | 'scram_sha512' | 'oauthbearer' | 'aws_msk_iam';
  readonly username?: string;
  readonly usernameFile?: string;
  readonly passwordFile?: string;
  readonly tls?: boolean;
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly keyPasswordFile?: string;
  readonly awsRegion?: string;
  readonly oauthTokenEndpoint?: string;
  readonly oauthScopes?: readonly string[];
  readonly oauthExtensions?: Readonly<Record<string, string>>;
}

export interface ClusterPolicy {
  readonly name?: string;
  /** As triggers spell it. */
  readonly bootstrapServers: readonly string[];
  /** Where to dial instead. */
  readonly connect?: readonly string[];
  /** Who may have this cluster asked; everyone when unset. */
  readonly namespaces?: readonly string[];
  readonly credentials?: 'none' | 'trigger' | PolicyCredentials;
  /** The token endpoints that a trigger's own credentials may name. */
  readonly oauthTokenEndpoints?: readonly string[];
  readonly rules?: RuleSettings;
}

export interface Override {
  readonly namespaces: readonly string[];
  readonly mode?: Mode;
  readonly rules?: RuleSettings;
}

export interface BaselineEntry {
  readonly namespace: string;
  readonly name: string;
  readonly rule: string;
}

/** The policy file. Every key is optional, so `{}` is the default policy. Never mutated: lookups are cached by identity. */
export interface Policy {
  readonly apiVersion?: 'keda-kafka/v1';
  readonly kind?: 'Policy';
  readonly mode?: Mode;
  readonly kedaVersion?: string;
  readonly kedaNamespace?: string;
  readonly rules?: RuleSettings;
  readonly overrides?: readonly Override[];
  readonly forbidExemptions?: readonly string[];
  readonly warnOnly?: { readonly users?: readonly string[]; readonly groups?: readonly string[] };
  readonly baseline?: readonly BaselineEntry[];
  readonly clusters?: readonly ClusterPolicy[];
}
