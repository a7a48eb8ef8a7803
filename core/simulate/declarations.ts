import { annotationPath, annotationPrefix, type TuningName } from '../annotations.ts';
import { dig } from '../objects.ts';
import type { Subject } from '../subject.ts';
import type { Change } from './knobs.ts';
import type { World } from './simulation.ts';

const asDuration = (seconds: number): string =>
  seconds < 1 ? `${Number((seconds * 1000).toPrecision(12))}ms` : `${Number(seconds.toPrecision(12))}s`;

/** The annotations that flags contradict. Left as they are, the rules would hold the settings to another consumer than the simulated one. */
export function redeclarations({ object, tuning, doubts }: Subject, { consumer, drainTime }: World): (Change & { to: string })[] {
  const inputs: readonly (readonly [TuningName, number | undefined, number])[] = [
    ['processing-time', tuning.processingTime, consumer.processingTime],
    ['drain-time', tuning.drainTime, drainTime],
    ['concurrency', tuning.concurrency, consumer.concurrency],
    ['cold-start', tuning.coldStart, consumer.coldStart],
  ];
  return inputs.flatMap(([name, declared, simulated]) => {
    const path = annotationPath(annotationPrefix + name);
    const from = dig(object, ...path);
    // Beside an SLO, an unset concurrency declares 1.
    const isDeclared = from !== undefined || (name === 'concurrency' && tuning.processingTime && tuning.drainTime);
    const write = name === 'concurrency' ? String : asDuration;
    if (!isDeclared || doubts.has(name) || simulated === 0 || write(declared ?? 0) === write(simulated)) return [];
    return { path, from, to: write(simulated), reason: `As --${name} says, so that the rules judge the consumer that was simulated.` };
  });
}
