import { asInteger, asList, asRecord, isRecord } from '../objects.ts';
import { defaultTolerance, type Tolerance } from './hpa.ts';

export interface RatePolicy {
  readonly type: 'Pods' | 'Percent';
  readonly value: number;
  readonly periodSeconds: number;
}

export interface ScalingRules {
  readonly windowSeconds: number;
  readonly select: 'Max' | 'Min' | 'Disabled';
  readonly policies: readonly RatePolicy[];
}

export interface HpaBehavior {
  /** With no `behavior` at all the HPA takes an older path, whose first step from 1 is to 4 and not to 5. */
  readonly declared: boolean;
  readonly up: ScalingRules;
  readonly down: ScalingRules;
  readonly tolerance: Tolerance;
}

export const behaviorPath = ['spec', 'advanced', 'horizontalPodAutoscalerConfig', 'behavior'] as const;

const wholeFleet: RatePolicy = { type: 'Percent', value: 100, periodSeconds: 15 };
const defaultUp: ScalingRules = { windowSeconds: 0, select: 'Max', policies: [{ type: 'Pods', value: 4, periodSeconds: 15 }, wholeFleet] };
const defaultDown: ScalingRules = { windowSeconds: 300, select: 'Max', policies: [wholeFleet] };

function readPolicy(policy: unknown): RatePolicy {
  const { type, value, periodSeconds } = asRecord(policy);
  return { type: type === 'Pods' ? type : 'Percent', value: asInteger(value) ?? 0, periodSeconds: asInteger(periodSeconds) ?? 0 };
}

function readRules(rules: unknown, defaults: ScalingRules): ScalingRules {
  const { stabilizationWindowSeconds, selectPolicy, policies } = asRecord(rules);
  return {
    windowSeconds: asInteger(stabilizationWindowSeconds) ?? defaults.windowSeconds,
    select: selectPolicy === 'Min' || selectPolicy === 'Disabled' ? selectPolicy : defaults.select,
    policies: asList(policies).length > 0 ? asList(policies).map(readPolicy) : defaults.policies,
  };
}

/** A quantity: `0.05`, `"0.05"` or, as the API server stores it, `"50m"`. */
function readTolerance(rules: unknown, otherwise: number): number {
  const { tolerance } = asRecord(rules);
  if (typeof tolerance !== 'number' && typeof tolerance !== 'string') return otherwise;
  const fraction = Number(String(tolerance).replace(/m$/, 'e-3'));
  return fraction >= 0 ? fraction : otherwise;
}

/** Reads what stands at `behaviorPath`, with Kubernetes' defaults applied. */
export function readBehavior(behavior: unknown): HpaBehavior {
  const { scaleUp, scaleDown } = asRecord(behavior);
  return {
    declared: isRecord(behavior),
    up: readRules(scaleUp, defaultUp),
    down: readRules(scaleDown, defaultDown),
    tolerance: { up: readTolerance(scaleUp, defaultTolerance.up), down: readTolerance(scaleDown, defaultTolerance.down) },
  };
}
