import { formatSeconds } from '../../core/duration.ts';
import { formatPath, isRecord } from '../../core/objects.ts';
import type { Change } from '../../core/simulate/knobs.ts';
import type { Recommendation } from '../../core/simulate/recommend.ts';
import type { Outcome } from '../../core/simulate/simulation.ts';
import type { Run, Timeline } from '../../core/simulate/timeline.ts';
import type { Assumption } from '../../core/simulate/world.ts';
import { listOf, plural } from '../../core/text.ts';

export interface SimulationReport {
  readonly object: { readonly kind: string; readonly namespace: string | undefined; readonly name: string };
  /** Unset when the traffic has no dates. */
  readonly startMs: number | undefined;
  readonly seconds: number;
  readonly drainTime: number;
  readonly assumptions: readonly Assumption[];
  /** With the object's own settings. */
  readonly current: Run;
  readonly recommended?: Recommendation & Run;
}

export interface Chart {
  readonly title: string;
  /** One line, or one for each of now and recommended. */
  readonly lines: readonly { readonly label: string; readonly values: readonly number[] }[];
  readonly top: number;
  /** Values above it break the SLO. */
  readonly limit?: number;
}

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function axisNumber(value: number): string {
  return compact.format(value);
}

function span(seconds: number): string {
  if (seconds < 600) return formatSeconds(Math.round(seconds));
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Number((seconds / 3600).toFixed(1))} h`;
}

export function subjectLine({ object, seconds, startMs }: SimulationReport): string {
  const from = startMs === undefined ? '' : ` from ${new Date(startMs).toISOString().slice(0, 16).replace('T', ' ')}`;
  return `${object.kind} ${object.namespace ? `${object.namespace}/` : ''}${object.name}, simulated on ${span(seconds)} of traffic${from}`;
}

function runsOf({ current, recommended }: SimulationReport): [label: string, run: Run][] {
  return recommended
    ? [
        ['now', current],
        ['recommended', recommended],
      ]
    : [['', current]];
}

/** A label, then a value for each run. */
export function figureRows(report: SimulationReport): string[][] {
  const figures: [string, (outcome: Outcome) => string][] = [
    ['Alarms', ({ alarms }) => whole.format(alarms)],
    ['Time over the SLO', ({ lateSeconds }) => span(lateSeconds)],
    ['Longest wait', ({ maxDelaySeconds }) => span(maxDelaySeconds)],
    ['Replica-hours', ({ replicaHours }) => replicaHours.toFixed(1)],
    ['Rebalances', ({ rebalances }) => whole.format(rebalances)],
    ['Wake-ups', ({ wakeUps }) => whole.format(wakeUps)],
    ['Most replicas', ({ peakReplicas }) => whole.format(peakReplicas)],
  ];
  return figures.map(([label, show]) => [label, ...runsOf(report).map(([, { outcome }]) => show(outcome))]);
}

export function chartsOf(report: SimulationReport): Chart[] {
  const chart = (title: string, series: Exclude<keyof Timeline, 'stepSeconds'>, runs = runsOf(report), limit?: number): Chart => {
    const lines = runs.map(([label, { timeline }]) => ({ label, values: timeline[series] }));
    return { title, lines, limit, top: Math.max(limit ?? 0, ...lines.flatMap(({ values }) => values)) || 1 };
  };
  return [
    chart('Traffic, messages a second', 'messagesPerSecond', [['', report.current]]),
    chart('Lag, messages', 'lag'),
    chart('Waiting time, seconds', 'delaySeconds', runsOf(report), report.drainTime),
    chart('Replicas', 'replicas'),
  ];
}

/** At most `most` marks at round times. `at` is the part of the way along. */
export function timeMarks({ startMs = 0, seconds }: SimulationReport, most: number): { at: number; label: string }[] {
  const day = 86_400;
  const steps = [10, 30, 60, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, day, 2 * day, 7 * day];
  const step = steps.find((candidate) => seconds / candidate <= most) ?? 14 * day;
  const start = startMs / 1000;
  const marks = [];
  for (let time = Math.ceil(start / step) * step; time < start + seconds; time += step) {
    const stamp = new Date(time * 1000).toISOString();
    const date = startMs === 0 ? `day ${time / day + 1}` : stamp.slice(5, 10);
    marks.push({ at: (time - start) / seconds, label: seconds > day && time % day === 0 ? date : stamp.slice(11, step < 60 ? 19 : 16) });
  }
  return marks;
}

export function holdsSlo({ current, recommended }: SimulationReport): boolean {
  return (recommended ?? current).outcome.alarms === 0;
}

export function verdictOf(report: SimulationReport): string {
  const { current, recommended } = report;
  const slo = `the ${formatSeconds(report.drainTime)} SLO`;
  if (!recommended) return holdsSlo(report) ? `It holds ${slo}.` : `It breaks ${slo} in ${plural(current.outcome.alarms, 'episode')}.`;
  if (!holdsSlo(report)) return `No setting ${recommended.shortfall ? 'can hold' : 'was found that holds'} ${slo}; these come closest.`;
  return recommended.changes.length > 0 ? `With these changes it holds ${slo}.` : `It holds ${slo}, and no better setting was found.`;
}

/** What a reader should know before applying a recommendation. */
export function notesOf({ recommended }: SimulationReport): string[] {
  if (!recommended) return [];
  const { otherDays, shortfall, repeated, withoutTolerance, faults, outcome } = recommended;
  const busier = `${Math.round(otherDays.margin * 100)}% busier`;
  const notes = [
    `It holds on ${otherDays.held} of ${otherDays.tried} varied days: up to ${busier}, with spikes moved and timers in their bad phases.`,
  ];
  if (shortfall) {
    const partitions = shortfall.partitions === undefined ? [] : [`${shortfall.partitions} partitions with a replica each`];
    const speed = [`a processing time of ${formatSeconds(shortfall.processingTimeSeconds)}`, `a concurrency of ${shortfall.concurrency}`];
    notes.push(`A replica on every partition is not enough on a day ${busier}. That takes ${listOf([...partitions, ...speed], 'or')}.`);
  }
  if (repeated.replicaHours > 1.02 * outcome.replicaHours) {
    const hours = repeated.replicaHours.toFixed(1);
    notes.push(
      `It ends with ${plural(outcome.finalReplicas, 'replica')}. Starting from those, the same traffic takes ${hours} replica-hours.`,
    );
  }
  if (withoutTolerance) {
    const { alarms, replicaHours, rebalances } = withoutTolerance;
    const result = `${plural(alarms, 'alarm')}, ${replicaHours.toFixed(1)} replica-hours and ${plural(rebalances, 'rebalance')}`;
    notes.push(
      `The tolerance needs Kubernetes 1.35. An older one drops it, which gives ${result}; there, run this with --no-hpa-tolerance.`,
    );
  }
  if (faults.length > 0) notes.push(`No setting tried satisfies ${listOf(faults.map((rule) => `[${rule}]`))}; \`check\` says why.`);
  return notes;
}

function valueText(value: unknown): string {
  if (value === undefined || value === null) return 'unset';
  if (Array.isArray(value)) return value.map(valueText).join(', ');
  if (!isRecord(value) || typeof value.value !== 'number') return JSON.stringify(value);
  return `${value.type === 'Pods' ? plural(value.value, 'pod') : `${value.value}%`} per ${valueText(value.periodSeconds)}s`;
}

export function changeCells({ path, from, to, reason }: Change): { field: string; from: string; to: string; reason: string } {
  const field = formatPath(path).replace(/^spec\.(advanced\.horizontalPodAutoscalerConfig\.)?/, '');
  return { field, from: valueText(from), to: valueText(to), reason };
}
