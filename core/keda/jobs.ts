import type { Reading } from './metric.ts';
import type { ScalingSpec } from './scale-loop.ts';

/** The jobs that always run: KEDA lowers a ScaledJob's minimum to its maximum. */
export function standingJobs({ min, max }: Pick<ScalingSpec, 'min' | 'max'>): number {
  return Math.min(min, max);
}

/** How many jobs a ScaledJob has after one poll, under the default strategy. `readings` are by trigger. */
export function jobsAfterPoll({ min, max, triggers }: ScalingSpec, readings: readonly Reading[], running: number): number {
  const floor = standingJobs({ min, max });
  if (running < floor) return floor;
  let longestQueue = 0;
  let wanted = 0;
  triggers.forEach(({ target, metricType }, index) => {
    const reading = readings[index];
    if (!reading?.active || reading.metric <= longestQueue) return;
    longestQueue = reading.metric;
    // KEDA reads only an AverageValue target here, and with none it asks for no job.
    wanted = metricType === 'Value' ? 0 : Math.ceil(reading.metric / target);
  });
  return Math.max(running, floor + Math.min(wanted, min > max ? max : max - min));
}
