// simulate.ts [FOLDER]: the folder holds two-day CSV files of traffic; by default ../shared/traffic, when that exists.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ScalingSpec } from '../core/keda/scale-loop.ts';
import { scalingSpecOf } from '../core/keda/scaling-spec.ts';
import { defaultMargin, recommend, type Recommendation } from '../core/simulate/recommend.ts';
import { Simulation, type Outcome, type World } from '../core/simulate/simulation.ts';
import { simulateWithTimeline } from '../core/simulate/timeline.ts';
import { sliceTraffic, type Traffic } from '../core/simulate/traffic.ts';
import { worldOf, type Overrides } from '../core/simulate/world.ts';
import { readTraffic } from '../facts/traffic/read.ts';
import { applyEdits } from '../plugin/edit/object.ts';
import { guideObject, subjectOf } from './guide-object.ts';
import { median, printTable, verdict } from './harness.ts';
import { generateTraffic, shapes, type ShapeName } from './traffic-shapes.ts';

const day = 86_400;
const seeds = [301, 302, 303, 304, 305];
const handTuned = await subjectOf(guideObject());
const firstAttempt = await subjectOf(guideObject({ minReplicaCount: 0 }, { lagThreshold: '50' }));

const columns = ['Alarms', 'Hours over the SLO', 'Replica-hours', 'Of those, 23:00 to 07:00', 'Rebalances'];
type Figures = [alarms: number, lateHours: number, replicaHours: number, nightHours: number, rebalances: number];

function firstDay(traffic: Traffic, flags: Overrides = {}): World {
  return worldOf(handTuned, [sliceTraffic(traffic, 0, day)], flags).world;
}

/** The second day, in a run of both, so that it starts with whatever the first day left running. */
function figuresOf(scaling: ScalingSpec, traffic: Traffic, flags: Overrides = {}): Figures {
  const simulation = new Simulation(scaling, worldOf(handTuned, [traffic], flags).world);
  const by = (hour: number): Outcome => {
    while (simulation.now < day + hour * 3600 && simulation.step());
    return { ...simulation.outcome };
  };
  const [start, morning, evening, end] = [by(0), by(7), by(23), by(24)];
  const added = (figure: keyof Outcome): number => end[figure] - start[figure];
  const daytimeHours = evening.replicaHours - morning.replicaHours;
  return [added('alarms'), added('lateSeconds') / 3600, added('replicaHours'), added('replicaHours') - daytimeHours, added('rebalances')];
}

const searchSeconds: number[] = [];

function fit(world: World): Recommendation {
  const started = performance.now();
  const found = recommend(handTuned, world, { policy: {}, margin: defaultMargin, applyEdits });
  searchSeconds.push((performance.now() - started) / 1000);
  return found;
}

/** Fitted on the first day, judged on the second. */
const contenders: Record<string, (traffic: Traffic) => Figures> = {
  'first attempt': (traffic) => figuresOf(scalingSpecOf(firstAttempt), traffic),
  'hand-tuned': (traffic) => figuresOf(scalingSpecOf(handTuned), traffic),
  recommended: (traffic) => figuresOf(fit(firstDay(traffic)).scaling, traffic),
  'recommended, Kubernetes before 1.35': (traffic) => {
    const older = { hpaTolerance: false };
    return figuresOf(fit(firstDay(traffic, older)).scaling, traffic, older);
  },
};

function sum(rows: readonly Figures[]): Figures {
  return columns.map((_, column) => rows.reduce((total, row) => total + (row[column] ?? 0), 0)) as Figures;
}

function change(from: number, to: number): string {
  return `${to > from ? '+' : ''}${Math.round((100 * (to - from)) / from)}%`;
}

function compare(title: string, sets: readonly (readonly [name: string, traffic: readonly Traffic[]])[]): void {
  const results = sets.flatMap(([set, traffic]) =>
    Object.entries(contenders).map(([settings, judge]) => ({ set, settings, figures: sum(traffic.map(judge)) })),
  );
  const totalOf = (name: string): Figures => sum(results.filter(({ settings }) => settings === name).map(({ figures }) => figures));
  printTable(
    `${title} (simulated)`,
    ['Traffic', 'Settings', ...columns],
    [
      ...results.map(({ set, settings, figures }) => [set, settings, ...figures]),
      ...Object.keys(contenders).map((settings) => ['**all**', settings, ...totalOf(settings)]),
    ],
  );
  const pairs = Object.keys(contenders)
    .slice(2)
    .flatMap((ours) => ['hand-tuned', 'first attempt'].map((theirs) => [ours, theirs] as const));
  printTable(
    `${title}: change in total (simulated)`,
    ['Settings', 'Against', ...columns, '90% fewer alarms, no more hours or rebalances'],
    pairs.map(([ours, theirs]) => {
      const [a, b] = [totalOf(ours), totalOf(theirs)];
      const met = a[0] <= 0.1 * b[0] && a[2] <= b[2] && a[4] <= b[4];
      return [ours, theirs, ...a.map((value, column) => change(b[column] ?? 0, value)), theirs === 'hand-tuned' ? verdict(met) : ''];
    }),
  );
}

function millisecondsFor(days: number): number {
  const { world } = worldOf(handTuned, [generateTraffic('daily-wave', 1, days)], {});
  const runs = Array.from({ length: 31 }, () => {
    const started = performance.now();
    simulateWithTimeline(scalingSpecOf(handTuned), world);
    return performance.now() - started;
  });
  return median(runs);
}

const folder = process.argv[2] ?? '../shared/traffic';
if (process.argv[2] !== undefined || existsSync(folder)) {
  const files = readdirSync(folder).filter((file) => file.endsWith('.csv'));
  compare(
    'Traffic files',
    files.map((file) => [basename(file, '.csv'), readTraffic(join(folder, file), [''])]),
  );
}
const kinds = Object.keys(shapes) as ShapeName[];
compare(
  'Generated traffic, the four kinds in each draw',
  seeds.map((seed) => [`seed ${seed}`, kinds.map((kind) => generateTraffic(kind, seed))]),
);

const again = firstDay(generateTraffic('steady-with-spikes', 1));
const [oneDay, repeats] = [millisecondsFor(1), isDeepStrictEqual(fit(again), fit(again))];
printTable(
  'Simulator speed, 24 partitions',
  ['Work', 'Time', 'Target', ''],
  [
    ['Simulate a day, ms', oneDay, 'under 50', verdict(oneDay < 50)],
    ['Simulate ten days, ms', millisecondsFor(10), '', ''],
    ['Recommend on a day, median, s', median(searchSeconds), '', ''],
    [
      `Recommend on a day, slowest of ${searchSeconds.length}, s`,
      Math.max(...searchSeconds),
      'under 10',
      verdict(Math.max(...searchSeconds) < 10),
    ],
    ['The same recommendation twice', repeats ? 'yes' : 'no', 'yes', verdict(repeats)],
  ],
);
