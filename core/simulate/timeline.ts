import type { ScalingSpec } from '../keda/scale-loop.ts';
import { lengthOf, Simulation, type Outcome, type World } from './simulation.ts';

/** The highest value within each step. */
export interface Timeline {
  readonly stepSeconds: number;
  readonly messagesPerSecond: readonly number[];
  /** Messages not yet processed. KEDA also counts those that are processed and not yet committed. */
  readonly lag: readonly number[];
  readonly delaySeconds: readonly number[];
  readonly replicas: readonly number[];
}

export interface Run {
  readonly outcome: Outcome;
  readonly timeline: Timeline;
}

const mostSteps = 480;

/** `simulate`, keeping what a chart needs. */
export function simulateWithTimeline(scaling: ScalingSpec, world: World): Run {
  const stepSeconds = Math.ceil(lengthOf(world) / mostSteps);
  const zeros = (): number[] => Array<number>(Math.ceil(lengthOf(world) / stepSeconds)).fill(0);
  const timeline = { stepSeconds, messagesPerSecond: zeros(), lag: zeros(), delaySeconds: zeros(), replicas: zeros() };
  const simulation = new Simulation(scaling, world);
  const { queues } = simulation.group;
  for (;;) {
    const from = simulation.now;
    const rate = queues.reduce((sum, queue) => sum + queue.messagesPerSecond, 0);
    if (!simulation.step()) return { outcome: simulation.outcome, timeline };
    const raise = (series: number[], value: number): void => {
      for (let step = Math.floor(from / stepSeconds); step * stepSeconds < simulation.now; step++)
        series[step] = Math.max(series[step] ?? 0, value);
    };
    raise(timeline.messagesPerSecond, rate);
    raise(
      timeline.lag,
      queues.reduce((sum, queue) => sum + queue.unprocessed, 0),
    );
    raise(timeline.delaySeconds, simulation.wait);
    raise(timeline.replicas, simulation.replicas);
  }
}
