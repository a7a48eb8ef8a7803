import { dig } from '../objects.ts';
import type { Choice, Knob, KnobName } from './knobs.ts';

type Values = Partial<Record<KnobName, unknown>>;

/**
 * Where the search begins: one family of settings that never sleep, and one that do. Each opens with a replica on every
 * partition, which holds if anything does, and goes on from the fewest replicas up, so that the first to hold is near the best.
 */
export function startsOf(knobs: readonly Knob[]): Choice[][] {
  const valuesOf = (name: KnobName): readonly unknown[] => knobs.find((knob) => knob.name === name)?.values ?? [];
  const top = valuesOf('maxReplicaCount').at(-1);
  const eager: Values = {
    ...Object.fromEntries(knobs.map(({ name, values }) => [name, values[0]])),
    maxReplicaCount: top,
    'scaleUp.policies': valuesOf('scaleUp.policies').at(-1),
    'scaleDown.policies': undefined,
  };
  const halving = (seconds: number): Values => ({
    'scaleDown.policies': valuesOf('scaleDown.policies').find(
      (value) => dig(value, 0, 'value') === 50 && dig(value, 0, 'periodSeconds') === seconds,
    ),
    'scaleDown.stabilizationWindowSeconds': seconds,
  });
  const even = { ensureEvenDistributionOfPartitions: 'true' };
  const waysDown: Values[] = [
    { ...even, ...halving(60), 'scaleDown.tolerance': valuesOf('scaleDown.tolerance').find((value) => value === '0.85') },
    { ...even, ...halving(60), 'scaleDown.tolerance': valuesOf('scaleDown.tolerance').find((value) => value === '0.7') },
    even,
    { ...even, ...halving(600) },
    { 'scaleDown.stabilizationWindowSeconds': 300 },
  ];
  const counts = valuesOf('minReplicaCount').filter((count) => count !== 0);
  const awake = (count: unknown): Values => ({ minReplicaCount: count });
  const sleeping = (count: unknown): Values => (count === 1 ? { minReplicaCount: 0 } : { minReplicaCount: count, idleReplicaCount: 0 });
  return [awake, sleeping].map((floor) =>
    [floor(top), ...waysDown.flatMap((down) => counts.slice(0, -1).map((count) => ({ ...down, ...floor(count) })))].map(
      (values) => new Map(Object.entries({ ...eager, ...values }) as [KnobName, unknown][]),
    ),
  );
}
