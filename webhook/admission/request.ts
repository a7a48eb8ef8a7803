import { asList, asRecord, asText, isRecord, type KubeObject } from '../../core/objects.ts';
import type { Caller } from '../../core/policy/verdict.ts';
import { UserError } from '../../core/user-error.ts';

/** A review holds two objects of up to 3 MiB each. */
export const maxBodyBytes = 7 * 1024 * 1024;
export const maxDepth = 200;

export interface AdmissionRequest {
  readonly uid: string;
  readonly operation: string;
  readonly dryRun: boolean;
  readonly caller: Caller;
  /** Unset when there is nothing to judge, as on a deletion or a change of status. */
  readonly object: KubeObject | undefined;
  readonly oldObject: KubeObject | undefined;
}

function countUpTo(text: string, character: string, limit: number): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && count <= limit; at = text.indexOf(character, at + 1)) count++;
  return count;
}

function nestsTooDeeply(json: string): boolean {
  // Most reviews hold too few brackets to need the slower scan.
  if (countUpTo(json, '{', maxDepth) + countUpTo(json, '[', maxDepth) <= maxDepth) return false;
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < json.length && depth <= maxDepth; at++) {
    const character = json[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;
  }
  return depth > maxDepth;
}

function parseJson(body: string): unknown {
  if (nestsTooDeeply(body)) throw new UserError(`The AdmissionReview nests deeper than ${maxDepth} levels.`);
  try {
    return JSON.parse(body);
  } catch {
    // The parser's own message quotes the body.
    throw new UserError('The body is not valid JSON.');
  }
}

function readObject(request: Readonly<Record<string, unknown>>, field: 'object' | 'oldObject'): KubeObject | undefined {
  const value = request[field];
  if (value === undefined || value === null) return undefined;
  if (!isRecord(value) || typeof value.kind !== 'string' || !isRecord(value.metadata)) {
    throw new UserError(`request.${field} is not a Kubernetes object: it needs a kind and metadata.`);
  }
  value.metadata.namespace ??= request.namespace;
  return value as KubeObject;
}

/** Throws a UserError for anything that an API server would not send. */
export function parseReview(body: string): AdmissionRequest {
  const review = asRecord(parseJson(body));
  if (review.apiVersion !== 'admission.k8s.io/v1' || review.kind !== 'AdmissionReview') {
    throw new UserError('The body is not an AdmissionReview of admission.k8s.io/v1.');
  }
  const request = asRecord(review.request);
  const uid = asText(request.uid);
  if (!uid) throw new UserError('request.uid is missing.');
  const operation = asText(request.operation) ?? 'CREATE';
  const writes = (operation === 'CREATE' || operation === 'UPDATE') && !request.subResource;
  const object = writes ? readObject(request, 'object') : undefined;
  if (writes && !object) throw new UserError('request.object is missing.');
  const { username, groups } = asRecord(request.userInfo);
  const caller = { username: asText(username) ?? '', groups: asList(groups).filter((group) => typeof group === 'string') };
  return { uid, operation, dryRun: request.dryRun === true, caller, object, oldObject: object && readObject(request, 'oldObject') };
}
