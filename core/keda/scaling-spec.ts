import { asInteger, asRecord, asText, dig } from '../objects.ts';
import type { ResolvedObject } from '../resolve/object.ts';
import type { ResolvedTrigger } from '../resolve/trigger.ts';
import { behaviorPath, readBehavior } from './hpa-behavior.ts';
import type { ScalingSpec, ScalingTrigger } from './scale-loop.ts';

export function modifiersOf({ object }: ResolvedObject): Readonly<Record<string, unknown>> {
  return asRecord(dig(object, 'spec', 'advanced', 'scalingModifiers'));
}

function triggerSpec({ settings, raw }: ResolvedTrigger, resolved: ResolvedObject): ScalingTrigger {
  const modifiers = resolved.scaling.usesModifiers ? modifiersOf(resolved) : undefined;
  return {
    settings,
    useCachedMetrics: raw.useCachedMetrics === true,
    metricType: (modifiers ?? raw).metricType === 'Value' ? 'Value' : 'AverageValue',
    target: modifiers ? Number(modifiers.target) : settings.lagThreshold,
    activationTarget: modifiers && Number(asText(modifiers.activationTarget) ?? 0),
  };
}

/** It takes a scalingModifiers formula to be the bare name of the only trigger: callers refuse any other. */
export function scalingSpecOf(resolved: ResolvedObject): ScalingSpec {
  const { object, scaling, triggers } = resolved;
  const fallback = asRecord(dig(object, 'spec', 'fallback'));
  const [failureThreshold, replicas] = [asInteger(fallback.failureThreshold), asInteger(fallback.replicas)];
  return {
    ...scaling,
    fallback: failureThreshold === undefined || replicas === undefined ? undefined : { failureThreshold, replicas },
    behavior: readBehavior(dig(object, ...behaviorPath)),
    triggers: triggers.map((trigger) => triggerSpec(trigger, resolved)),
  };
}
