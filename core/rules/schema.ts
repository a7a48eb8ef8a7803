import type { ErrorObject } from 'ajv';
import { dig, formatPath, isRecord, type Path } from '../objects.ts';
import { awaitsSubstitution, scalarText } from '../resolve/value.ts';
import { defineRule, setTo, type Draft } from '../rule.ts';
import { describeSchemaError, errorPath } from '../schemas/errors.ts';
import { validateScaledJob, validateScaledObject } from '../schemas/objects.compiled.js';
import { quote } from '../text.ts';

const currentApi = 'keda.sh/v1alpha1';

export default defineRule({
  id: 'schema',
  summary: 'The API server would refuse the manifest',
  severity: 'error',
  notAtAdmission: true,
  checkObject({ object, origin, isJob, surroundings }, results) {
    if (origin !== 'file') return;
    if (object.apiVersion !== currentApi) {
      const old = object.apiVersion.startsWith('keda.k8s.io');
      return results.add('error', {
        about: 'apiVersion',
        path: ['apiVersion'],
        message: `apiVersion ${quote(object.apiVersion)} ${old ? 'belongs to KEDA 1' : "is not KEDA's"}, so the API server does not know the object.`,
        fix: `Set apiVersion to ${currentApi}${old ? ', and rename scaleTargetRef.deploymentName to name' : ''}.`,
        edits: old ? undefined : setTo(['apiVersion'], currentApi),
      });
    }
    const validate = isJob ? validateScaledJob : validateScaledObject;
    // The API server drops nulls before it validates.
    if (validate(object) || validate(withoutNulls(object))) return;
    for (const error of validate.errors ?? []) {
      if (error.keyword === 'if') continue;
      const path = errorPath(error, object);
      const value = dig(object, ...path);
      if (error.keyword !== 'additionalProperties' && typeof value === 'string' && awaitsSubstitution(value)) {
        results.unchecked(`${formatPath(path)} awaits substitution.`);
        continue;
      }
      const maybeNew = surroundings.keda.support === 'newer' && ['additionalProperties', 'enum'].includes(error.keyword);
      const about = formatPath(path.filter((key) => typeof key === 'string'));
      results.add(maybeNew ? 'warning' : 'error', { about, path, ...describe(error, path, value, dig(object, ...path.slice(0, -1))) });
    }
  },
});

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).flatMap(([key, field]) => (field === null ? [] : [[key, withoutNulls(field)]])));
}

function describe(error: ErrorObject, path: Path, value: unknown, parent: unknown): Omit<Draft, 'path'> {
  const { message, fix, meant } = describeSchemaError(error, path);
  const draft = { message: `${message}, so the API server refuses the object.`, fix };
  if (meant) return { ...draft, edits: dig(parent, meant) === undefined ? [{ op: 'rename', path, to: meant }] : undefined };
  const wanted: unknown = error.keyword === 'type' && error.params.type;
  const text = scalarText(value);
  const key = formatPath(path.slice(-1));
  if (text === undefined) return draft;
  // The spelling of 1.10 is lost once it is read as a number.
  if (wanted === 'string')
    return { ...draft, fix: `Put the value of ${key} in quotes.`, edits: text.includes('.') ? undefined : setTo(path, text) };
  const bare = (wanted === 'integer' && /^\d{1,9}$/.test(text)) || (wanted === 'boolean' && /^(true|false)$/.test(text));
  return bare
    ? { ...draft, fix: `Write ${key}: ${text} without quotes.`, edits: setTo(path, wanted === 'integer' ? Number(text) : text === 'true') }
    : draft;
}
