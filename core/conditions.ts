import { asList, asRecord, dig, type KubeObject } from './objects.ts';

/** One of `status.conditions`; empty when there is none of that type. */
export function condition(object: KubeObject | undefined, type: string): Readonly<Record<string, unknown>> {
  return asRecord(asList(dig(object?.status, 'conditions')).find((entry) => dig(entry, 'type') === type));
}
