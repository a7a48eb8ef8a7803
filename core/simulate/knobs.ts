import type { Edit } from '../finding.ts';
import { behaviorPath, type RatePolicy } from '../keda/hpa-behavior.ts';
import type { ScalingSpec } from '../keda/scale-loop.ts';
import { countedPartitions } from '../keda/settings.ts';
import { dig, type KubeObject, type Path } from '../objects.ts';
import { messagesPerSecond } from './consumer-group.ts';
import { usableReplicas, type World } from './simulation.ts';
import { peakOf } from './traffic.ts';

export interface Change {
  readonly path: Path;
  /** Unset where the field is. */
  readonly from: unknown;
  readonly to: unknown;
  readonly reason: string;
}

/** One setting that the search may change. */
export interface Knob {
  readonly name: KnobName;
  /** One path, or one for each trigger. */
  readonly paths: readonly Path[];
  /** In rising order, so that neighbours behave alike. `undefined` removes the field. */
  readonly values: readonly unknown[];
  /** What it does, for the reason of a change. */
  readonly purpose: string;
}

export type KnobName =
  | 'lagThreshold'
  | 'activationLagThreshold'
  | 'metricType'
  | 'useCachedMetrics'
  | 'allowIdleConsumers'
  | 'ensureEvenDistributionOfPartitions'
  | 'minReplicaCount'
  | 'maxReplicaCount'
  | 'idleReplicaCount'
  | 'cooldownPeriod'
  | 'pollingInterval'
  | 'scaleUp.policies'
  | 'scaleUp.selectPolicy'
  | 'scaleUp.stabilizationWindowSeconds'
  | 'scaleDown.policies'
  | 'scaleDown.selectPolicy'
  | 'scaleDown.tolerance'
  | 'scaleDown.stabilizationWindowSeconds';

/** The value chosen for each knob. A knob that is left out stays as the object has it. */
export type Choice = ReadonlyMap<KnobName, unknown>;

/** maxReplicaCount is lowered only while it can carry this many times the recorded peak. */
const peakHeadroom = 1.5;
const mostCounts = 16;

function distinct(values: readonly number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

/** With whole partitions, the busiest replica has ceil(P / n) of them, so only the least n for each such load is of use. */
export function usefulCounts(partitions: number): number[] {
  const all = distinct(Array.from({ length: partitions }, (_, index) => Math.ceil(partitions / (index + 1))));
  if (all.length <= mostCounts) return all;
  return distinct(Array.from({ length: mostCounts }, (_, step) => all[Math.round((step * (all.length - 1)) / (mostCounts - 1))] ?? 1));
}

function policy(type: RatePolicy['type'], value: number, periodSeconds: number): RatePolicy[] {
  return [{ type, value, periodSeconds }];
}

/** Small steps and then large ones, each from rare to frequent. */
function stepsDown(partitions: number): RatePolicy[][] {
  const periods = [1800, 900, 600, 450, 300, 180, 120, 60];
  const steps: [RatePolicy['type'], number][] = [
    ['Pods', Math.ceil(partitions / 24)],
    ['Percent', 25],
    ['Percent', 33],
    ['Percent', 50],
  ];
  return steps.flatMap(([type, value]) => periods.map((period) => policy(type, value, period)));
}

/** `capacities`: the messages that one replica clears within the SLO, as simulated and as the object declares. */
export function knobsOf(scaling: ScalingSpec, world: World, capacities: readonly number[]): Knob[] {
  const partitions = usableReplicas(world);
  const counts = usefulCounts(partitions);
  const hottest = world.topics.reduce(
    (sum, { traffic, shares }) => sum + (peakOf(traffic) * Math.max(...shares) * shares.length) / partitions,
    0,
  );
  const ceilings = counts.filter((count) => messagesPerSecond(world.consumer) >= peakHeadroom * hottest * Math.ceil(partitions / count));
  const counted = scaling.triggers.flatMap(({ settings }) => world.topics.map(({ shares }) => countedPartitions(settings, shares.length)));
  const thresholds = capacities.flatMap((capacity) => [0.5, 0.55, 0.6, 0.7, 0.8, 0.9, 1].map((part) => Math.ceil(part * capacity - 1e-9)));

  const spec = (name: KnobName, values: readonly unknown[], purpose: string): Knob => ({ name, paths: [['spec', name]], values, purpose });
  const hpa = (name: KnobName, values: readonly unknown[], purpose: string): Knob => {
    return { name, paths: [[...behaviorPath, ...name.split('.')]], values, purpose };
  };
  const trigger = (name: KnobName, values: readonly unknown[], purpose: string, parent: Path = ['metadata']): Knob => {
    return { name, paths: scaling.triggers.map((_, index) => ['spec', 'triggers', index, ...parent, name]), values, purpose };
  };
  const persistent = scaling.triggers.some(({ settings }) => settings.excludePersistentLag);
  const tolerances = world.hpaTolerance ? [undefined, '0.5', '0.6', '0.7', '0.8', '0.85', '0.9', '0.95'] : [];
  // Under excludePersistentLag a poll sees only partitions that have committed since the last one.
  const shortestPoll = persistent ? Math.ceil(1.5 * world.consumer.commitInterval) : 0;
  return [
    trigger('lagThreshold', distinct(thresholds).map(String), 'The backlog that calls for one more replica.'),
    trigger('activationLagThreshold', [undefined], 'Any waiting message should wake the consumer.'),
    trigger('metricType', [undefined], 'With Value, a steady lag multiplies the replicas at every sync.', []),
    trigger('useCachedMetrics', [persistent || undefined], "Decides whether the HPA reads Kafka itself or takes KEDA's last poll.", []),
    trigger('allowIdleConsumers', [undefined, 'true'], 'Lifts the cap that can stall the HPA short of the partition count.'),
    trigger('ensureEvenDistributionOfPartitions', [undefined, 'true'], 'Asks only for counts that share the partitions evenly.'),
    spec('minReplicaCount', [0, ...counts], 'The replicas that are ready before lag builds up.'),
    spec(
      'maxReplicaCount',
      distinct([...ceilings, Math.max(...counted, 1), partitions]),
      `Carries ${peakHeadroom} times the peak, or has a replica for each partition.`,
    ),
    spec('idleReplicaCount', [undefined, 0], 'At 0, it sleeps when quiet and wakes straight to the minimum.'),
    spec('cooldownPeriod', [undefined, 450, 600, 900, 1200, 1800, 3600], 'The quiet time before it sleeps.'),
    spec(
      'pollingInterval',
      distinct([5, 10, 15, 30].map((seconds) => Math.max(seconds, shortestPoll))),
      'How soon KEDA notices the first message.',
    ),
    hpa('scaleUp.policies', [undefined, policy('Pods', partitions, 15)], 'Limits each step up, and every step is a rebalance.'),
    hpa('scaleUp.selectPolicy', [undefined], 'Chooses among the limits on a step up.'),
    hpa('scaleUp.stabilizationWindowSeconds', [undefined, 30], 'How long lag must last before replicas are added.'),
    hpa(
      'scaleDown.policies',
      [...stepsDown(partitions), undefined],
      'Limits each step down: a consumer that keeps up shows no lag, whatever its load.',
    ),
    hpa('scaleDown.selectPolicy', [undefined], 'Chooses among the limits on a step down.'),
    hpa('scaleDown.tolerance', tolerances, 'Keeps the replicas until lag is this far below its target, which only lighter traffic brings.'),
    hpa(
      'scaleDown.stabilizationWindowSeconds',
      [60, 90, 120, 180, 240, 300, 450, 600, 900, 1200, 1800, 2700, 3600],
      'How long replicas stay once lag is gone.',
    ),
  ].filter(({ values }) => values.length > 0);
}

export function editsOf(object: KubeObject, knobs: readonly Knob[], choice: Choice): Edit[] {
  return knobs.flatMap(({ name, paths }) => {
    if (!choice.has(name)) return [];
    const value = choice.get(name);
    return paths
      .filter((path) => JSON.stringify(dig(object, ...path)) !== JSON.stringify(value))
      .map((path): Edit => (value === undefined ? { op: 'remove', path } : { op: 'set', path, value }));
  });
}
