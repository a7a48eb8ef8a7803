import { dirname, resolve } from 'node:path';
import type { ValidateFunction } from 'ajv';
import { asRecord, formatPath, isRecord, type Path } from '../core/objects.ts';
import type { ClusterPolicy, Policy } from '../core/policy/policy.ts';
import { describeSchemaError, errorPath } from '../core/schemas/errors.ts';
import { validatePolicy, validateSnapshot } from '../core/schemas/files.compiled.js';
import type { Snapshot } from '../core/snapshot.ts';
import type { Source } from '../core/source.ts';
import { UserError } from '../core/user-error.ts';
import { readDocument } from './files/documents.ts';

type Locator = (path: Path) => string;

export function inFile(source: Source): Locator {
  return (path) => `${source.file}:${source.locate(path).line}`;
}

export function validated<T>(value: unknown, validate: ValidateFunction<T>, locate: Locator): T {
  if (validate(value)) return value;
  const faults = (validate.errors ?? []).filter(({ keyword }) => keyword !== 'if').slice(0, 10);
  const lines = faults.map((error) => {
    const path = errorPath(error, value);
    const { message, fix } = describeSchemaError(error, path);
    return `${locate(path)}: ${message}.${error.keyword === 'additionalProperties' ? ` ${fix}` : ''}`;
  });
  throw new UserError(lines.join('\n'));
}

/** YAML reads a bare `off` as false. */
function restoreOff(policy: unknown): void {
  const { overrides, clusters } = asRecord(policy);
  for (const holder of [policy, overrides, clusters].flat()) {
    const { rules } = asRecord(holder);
    if (!isRecord(rules)) continue;
    for (const [rule, setting] of Object.entries(rules)) {
      if (setting === false) rules[rule] = 'off';
      else if (isRecord(setting) && setting.severity === false) setting.severity = 'off';
    }
  }
}

/** Checks a policy that did not come from a file of ours. `where` starts each line of the error. */
export function checkPolicy(value: unknown, where: string | Locator): Policy {
  restoreOff(value);
  return validated(value ?? {}, validatePolicy, typeof where === 'string' ? () => where : where);
}

function withAbsolutePaths(cluster: ClusterPolicy, folder: string): ClusterPolicy {
  if (typeof cluster.credentials !== 'object') return cluster;
  const entries = Object.entries(cluster.credentials).map(([key, value]) => [
    key,
    key.endsWith('File') ? resolve(folder, value as string) : (value as unknown),
  ]);
  return { ...cluster, credentials: Object.fromEntries(entries) as ClusterPolicy['credentials'] };
}

/** Paths in a policy are relative to the policy's own folder. */
export function readPolicy(file: string): Policy {
  const { value, source } = readDocument(file);
  const policy = checkPolicy(value, inFile(source));
  return policy.clusters ? { ...policy, clusters: policy.clusters.map((cluster) => withAbsolutePaths(cluster, dirname(file))) } : policy;
}

export function readSnapshot(file: string): Snapshot {
  const { value, source } = readDocument(file);
  const locate = inFile(source);
  const snapshot = validated(value, validateSnapshot, locate);
  snapshot.clusters.forEach(({ topics = {} }, index) => {
    for (const [name, topic] of Object.entries(topics)) {
      const list = (['startOffsets', 'endOffsets'] as const).find((key) => topic[key] && topic[key].length !== topic.partitions);
      const path = ['clusters', index, 'topics', name, list ?? ''];
      if (list)
        throw new UserError(`${locate(path)}: ${formatPath(path)} must have one offset for each of the ${topic.partitions} partitions.`);
    }
  });
  return snapshot;
}
