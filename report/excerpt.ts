import { typedKafka } from '../core/keda/parse/dialects.ts';
import type { Location } from '../core/source.ts';
import { terminalText } from './terminal.ts';

export interface Excerpt {
  /** What stands before the underlined part. */
  readonly before: string;
  readonly marked: string;
  readonly after: string;
}

// Any other key may be a credential, or a misspelling of one.
const harmlessKeys = new Set([
  ...['apiVersion', 'kind', 'name', 'type', 'metricType', 'useCachedMetrics', 'replicas', 'failureThreshold', 'stabilizationWindowSeconds'],
  ...['minReplicaCount', 'maxReplicaCount', 'idleReplicaCount', 'pollingInterval', 'cooldownPeriod', 'initialCooldownPeriod'],
  ...[...typedKafka.keys].filter((key) => !/^aws.*Key/.test(key)),
]);
const harmlessAnnotation = /^(?:keda-kafka|autoscaling\.keda\.sh)\//;
const keyBefore = /(["']?)([\w./-]+)\1\s*:\s*$/;
const keyAtStart = /^(["']?)([\w./-]+)\1\s*:\s*/;
const longest = 100;

function isShown(key: string, value: string): boolean {
  // An address can carry `user:password@`, and an unclosed value can swallow the keys after it.
  return (harmlessKeys.has(key) || harmlessAnnotation.test(key)) && !/[@=;]|: /.test(value) && value.length <= longest;
}

/**
 * What may be printed of a source line. It is built up from the one key and, when that is known to be harmless, its value,
 * since the rest of a line can hold anything: a comment, a password in flow style, or a whole JSON file.
 */
export function excerptOf({ text, column, length }: Location): Excerpt | undefined {
  const head = text.slice(Math.max(0, column - 1 - 2 * longest), column - 1);
  const span = text.slice(column - 1, column - 1 + Math.min(length, 2 * longest));
  const margin = (start: string): string => (/^[\s-]*$/.test(start) ? start.replaceAll('\t', '  ') : '… ');

  const key = keyBefore.exec(head);
  if (key) {
    const before = margin(head.slice(0, key.index));
    if (isShown(key[2] ?? '', span)) return { before: before + terminalText(key[0]), marked: terminalText(span), after: '' };
    return { before, marked: key[0].replace(/\s*:\s*$/, ''), after: ': …' };
  }
  // The span is a key, or the first line of a list item.
  const rest = text.slice(column - 1, column - 1 + 2 * longest);
  const own = keyAtStart.exec(rest);
  if (!own) return undefined;
  const value = rest.slice(own[0].length).replace(/(?:^|\s+)#.*/, '');
  const after = value === '' ? ':' : isShown(own[2] ?? '', value) && /^["']?[\w./-]+["']?$/.test(value) ? `: ${value}` : ': …';
  return { before: margin(head), marked: own[0].replace(/\s*:\s*$/, ''), after };
}
