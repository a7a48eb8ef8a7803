import { parseDuration } from './duration.ts';
import { asRecord, type KubeObject, type Path } from './objects.ts';
import { awaitsSubstitution, scalarText } from './resolve/value.ts';

export const annotationPrefix = 'keda-kafka/';
export const exemptionPrefix = `${annotationPrefix}ignore.`;
export const tuningNames = ['processing-time', 'drain-time', 'concurrency', 'cold-start', 'traffic', 'idle-consumers'] as const;
export type TuningName = (typeof tuningNames)[number];

/** What an object's owner declared. Times are in seconds. */
export interface Tuning {
  processingTime: number | undefined;
  drainTime: number | undefined;
  concurrency: number;
  coldStart: number;
  sporadic: boolean;
  idleConsumersReason: string | undefined;
  /** Reasons by rule id. */
  readonly exemptions: Map<string, string>;
  /** Annotations that could not be used. `expected` is unset for a name that we do not know. */
  readonly invalid: { readonly key: string; readonly text: string; readonly expected?: string }[];
}

export function annotationPath(key: string): Path {
  return ['metadata', 'annotations', key];
}

const aDuration = 'a duration above zero, such as 250ms, 1.5s or 1m30s';

function positiveDuration(text: string): number | undefined {
  const seconds = parseDuration(text);
  return seconds === 0 ? undefined : seconds;
}

/** Each stores its value, and returns what it expected when the text will not do. */
const readers = new Map<string, (text: string, tuning: Tuning) => string | false>(
  Object.entries({
    'processing-time': (text, tuning) => !(tuning.processingTime = positiveDuration(text)) && aDuration,
    'drain-time': (text, tuning) => !(tuning.drainTime = positiveDuration(text)) && aDuration,
    'cold-start': (text, tuning) => {
      const seconds = positiveDuration(text);
      if (seconds) tuning.coldStart = seconds;
      return !seconds && aDuration;
    },
    concurrency: (text, tuning) => {
      if (!/^[1-9]\d{0,8}$/.test(text)) return 'a whole number above zero';
      tuning.concurrency = Number(text);
      return false;
    },
    traffic: (text, tuning) => !(tuning.sporadic = text === 'sporadic') && text !== 'steady' && 'steady or sporadic',
    'idle-consumers': (text, tuning) => !(tuning.idleConsumersReason = text || undefined) && 'a reason',
  } satisfies Record<TuningName, (text: string, tuning: Tuning) => string | false>).map(([name, read]) => [annotationPrefix + name, read]),
);

/** `doubt` is told of each annotation whose value is malformed or yet to be substituted. */
export function readTuning(object: KubeObject, inFile: boolean, doubt: (name: TuningName, reason: string) => void): Tuning {
  const tuning: Tuning = {
    processingTime: undefined,
    drainTime: undefined,
    concurrency: 1,
    coldStart: 6,
    sporadic: false,
    idleConsumersReason: undefined,
    exemptions: new Map(),
    invalid: [],
  };
  const annotations = asRecord(object.metadata.annotations);
  for (const key in annotations) {
    if (!key.startsWith(annotationPrefix)) continue;
    const text = scalarText(annotations[key])?.trim() ?? '';
    const read = readers.get(key);
    if (read) {
      const expected = read(text, tuning);
      if (!expected) continue;
      const pending = inFile && awaitsSubstitution(text);
      doubt(key.slice(annotationPrefix.length) as TuningName, `${key} ${pending ? 'awaits substitution' : 'is not valid'}.`);
      if (!pending) tuning.invalid.push({ key, text, expected });
    } else if (!key.startsWith(exemptionPrefix)) tuning.invalid.push({ key, text });
    else if (text) tuning.exemptions.set(key.slice(exemptionPrefix.length), text);
    else tuning.invalid.push({ key, text, expected: 'a reason' });
  }
  return tuning;
}
