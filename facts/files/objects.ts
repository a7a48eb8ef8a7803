import type { Problem } from '../../core/finding.ts';
import {
  asList,
  asRecord,
  asText,
  dig,
  isKafkaTrigger,
  isRecord,
  kafkaTriggerTypes,
  type KubeObject,
  type Path,
} from '../../core/objects.ts';
import type { Source } from '../../core/source.ts';
import { nearMiss } from '../../core/text.ts';
import { parseDocuments, type Parsed, type Unparsed } from './documents.ts';

export interface Manifest {
  readonly object: KubeObject;
  readonly source: Source;
  /** Which document of the file holds it, counting as `parseDocuments` does, and where in that document: a List's items. */
  readonly place: { readonly document: number; readonly path: Path };
}

export interface Manifests {
  readonly manifests: Manifest[];
  readonly problems: Problem[];
}

const scalerKind = /^[^#\n]*?\bkind["']?[ \t]*:[ \t]*["']?Scaled(?:Object|Job)\b/m;
const templateAction = /^[^#\n]*?(?:\{\{(?![ \t]*["{])|\{%)/m;
// Rendered objects hold `{{` too, in annotations for Vault or Prometheus. These names are Helm's own.
const helmAction = /\{\{[^}]{0,200}?(?:\.(?:Values|Release|Chart)\b|\binclude )/;
const unrendered = 'It is a template that has not been rendered. For a chart, run: helm template CHART | kubectl keda-kafka check -f -';

export function isScalerKind(kind: unknown): boolean {
  return kind === 'ScaledObject' || kind === 'ScaledJob';
}

function kafkaTriggers(value: unknown): unknown[] {
  return asList(dig(value, 'spec', 'triggers')).filter(isKafkaTrigger);
}

/** With no trigger where triggers belong, no rule would look at the object. */
function hasStrayTrigger(scaler: unknown): boolean {
  return !Array.isArray(dig(scaler, 'spec', 'triggers')) && /[^\\]type":"(?:apache-)?kafka"/.test(JSON.stringify(scaler));
}

/** A template can be valid YAML: a quoted action is text, and a bare one is a map whose key is a map. */
function isTemplate(document: Parsed | Unparsed): boolean {
  if ('error' in document) return templateAction.test(document.text);
  if (!document.text.includes('{{')) return false;
  const { value } = document;
  const whole = JSON.stringify(value, (key, child: unknown) => (key.endsWith('last-applied-configuration') ? undefined : child));
  const judged = JSON.stringify([dig(value, 'metadata', 'name'), kafkaTriggers(value)]);
  return whole.includes('"[object Object]":') || helmAction.test(whole) || judged.includes('{{');
}

function collect(found: Manifests, file: string, document: Parsed, place: Manifest['place'], value: unknown, list?: KubeObject): void {
  const locate: Source['locate'] = (path) => document.locate(place.path.length > 0 ? [...place.path, ...path] : path);
  const refuse = (path: Path, message: string): void => void found.problems.push({ file, line: locate(path).line, message });
  if (!isRecord(value)) {
    if (asList(value).some((item) => isScalerKind(dig(item, 'kind')))) {
      refuse([], 'kubectl does not read a bare list of objects. Make them the items of a `kind: List`, or separate them with ---.');
    }
    return;
  }
  // The items of a typed list, as the API server writes it, name neither.
  const inherited = value.kind === undefined && value.apiVersion === undefined ? list : undefined;
  const kind = asText(value.kind) ?? inherited?.kind.replace(/List$/, '') ?? '';
  const apiVersion = asText(value.apiVersion) ?? inherited?.apiVersion ?? '';
  const complete = value.apiVersion === apiVersion && value.kind === kind && isRecord(value.metadata);
  const object = complete ? (value as KubeObject) : { ...value, apiVersion, kind, metadata: asRecord(value.metadata) };

  if (isScalerKind(kind)) {
    asList(dig(value, 'spec', 'triggers')).forEach((trigger, index) => {
      const meant = !isKafkaTrigger(trigger) && nearMiss(asText(dig(trigger, 'type')) ?? '', kafkaTriggerTypes);
      if (meant) refuse(['spec', 'triggers', index, 'type'], `KEDA has no trigger of this type. Did you mean ${meant}?`);
    });
    if (hasStrayTrigger(value))
      refuse(['spec', 'triggers'], 'It has a Kafka trigger that is not in a list at spec.triggers. Check the indentation.');
    else found.manifests.push({ object, source: { file, locate }, place });
  } else if (kind && Array.isArray(value.items)) {
    value.items.forEach((item, index) => collect(found, file, document, { ...place, path: [...place.path, 'items', index] }, item, object));
  } else if (apiVersion.startsWith('keda.') && kafkaTriggers(value).length > 0) {
    refuse(['kind'], 'It has Kafka triggers, but its kind is neither ScaledObject nor ScaledJob.');
  } else if (kind && apiVersion) found.manifests.push({ object, source: { file, locate }, place });
}

/** The objects in a file's text. A broken file that was not `named` by the user matters only if it holds an object that we judge. */
export function parseManifests(text: string, file: string, named = true): Manifests {
  const found: Manifests = { manifests: [], problems: [] };
  let toldOfTemplate = false;
  let relevant: boolean | undefined;
  parseDocuments(text).forEach((document, index) => {
    if (isTemplate(document)) {
      if (toldOfTemplate || !scalerKind.test(document.text)) return;
      toldOfTemplate = true;
      found.problems.push({ file, line: 'error' in document ? document.line : document.locate([]).line, message: unrendered });
    } else if ('error' in document) {
      if ((relevant ??= named || scalerKind.test(text)))
        found.problems.push({ file, line: document.line, message: document.error.message });
    } else collect(found, file, document, { document: index, path: [] }, document.value);
  });
  return found;
}
