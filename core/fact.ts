/** Where an attempt to read Kafka stopped. */
export type AccessStage = 'not listed' | 'DNS' | 'TCP' | 'TLS' | 'SASL' | 'topic ACL' | 'group ACL' | 'timeout' | 'broker';

export interface AccessFailure {
  readonly stage: AccessStage;
  /** The trigger setting that governs the stage, such as `bootstrapServers`, `tls`, `ca`, `sasl` or `password`. */
  readonly field: string;
  /** What to change, as a sentence. */
  readonly remedy: string;
}

export interface Known<T> {
  readonly state: 'known';
  readonly value: T;
}

export interface Absent {
  readonly state: 'absent';
}

export interface Unknown {
  readonly state: 'unknown';
  /** A sentence. It may name a broker, but never a topic, a group or a credential: those can come from a Secret. */
  readonly reason: string;
  /** Set when live facts were wanted and could not be read. */
  readonly access?: AccessFailure;
}

export type Fact<T> = Known<T> | Absent | Unknown;

export const absent: Absent = { state: 'absent' };

export function known<T>(value: T): Known<T> {
  return { state: 'known', value };
}

export function unknown(reason: string, access?: AccessFailure): Unknown {
  return { state: 'unknown', reason, access };
}

export function valueOf<T>(fact: Fact<T> | undefined): T | undefined {
  return fact?.state === 'known' ? fact.value : undefined;
}
