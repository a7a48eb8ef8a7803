import { formatPath } from '../../core/objects.ts';
import type { Outcome } from '../../core/simulate/simulation.ts';
import type { Timeline } from '../../core/simulate/timeline.ts';
import { terminalJson } from '../terminal.ts';
import { holdsSlo, type SimulationReport } from './model.ts';

function rounded(value: number, digits = 1): number {
  return Number(value.toFixed(digits));
}

function figures({ replicaHours, maxDelaySeconds, lateSeconds, ...counts }: Outcome): Outcome {
  return {
    replicaHours: rounded(replicaHours, 3),
    maxDelaySeconds: rounded(maxDelaySeconds),
    lateSeconds: rounded(lateSeconds),
    ...counts,
  };
}

function series({ stepSeconds, messagesPerSecond, lag, delaySeconds, replicas }: Timeline): Timeline {
  const round = (values: readonly number[], digits: number): number[] => values.map((value) => rounded(value, digits));
  return {
    stepSeconds,
    messagesPerSecond: round(messagesPerSecond, 3),
    lag: round(lag, 0),
    delaySeconds: round(delaySeconds, 1),
    replicas,
  };
}

/** The figures at the top level are those of the recommended settings, where there are any. */
export function simulationJson(report: SimulationReport): string {
  const { object, startMs, seconds, drainTime, assumptions, current, recommended } = report;
  const { outcome, timeline } = recommended ?? current;
  return terminalJson({
    version: 1,
    simulated: true,
    object,
    start: startMs === undefined ? undefined : new Date(startMs).toISOString(),
    seconds,
    drainTimeSeconds: drainTime,
    holdsSlo: holdsSlo(report),
    ...figures(outcome),
    ...(recommended && {
      before: figures(current.outcome),
      after: figures(outcome),
      changes: recommended.changes.map(({ path, from = null, to = null, reason }) => ({ path: formatPath(path), from, to, reason })),
      variedDays: recommended.otherDays,
      repeated: figures(recommended.repeated),
      shortfall: recommended.shortfall,
      withoutTolerance: recommended.withoutTolerance && figures(recommended.withoutTolerance),
      unsatisfiedRules: recommended.faults,
    }),
    assumptions,
    timeline: series(timeline),
  });
}
