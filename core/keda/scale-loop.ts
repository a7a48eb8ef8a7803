import type { Scaling } from '../resolve/scaling.ts';
import type { HpaBehavior } from './hpa-behavior.ts';
import { HpaController } from './hpa-controller.ts';
import { proposeReplicas, type HpaTarget } from './hpa.ts';
import { readMetric, type CountedOffsets, type Reading } from './metric.ts';
import type { TriggerSettings } from './settings.ts';

export interface ScalingTrigger extends HpaTarget {
  readonly settings: TriggerSettings;
  readonly useCachedMetrics: boolean;
  /** Set under scalingModifiers, where the metric is held against this in place of the lag against activationLagThreshold. */
  readonly activationTarget?: number;
}

export interface Fallback {
  readonly failureThreshold: number;
  readonly replicas: number;
}

/** All that decides an object's replicas, with defaults applied. Times are seconds. */
export interface ScalingSpec extends Pick<Scaling, 'min' | 'max' | 'idle' | 'pollingInterval' | 'cooldownPeriod' | 'sleeps'> {
  readonly fallback: Fallback | undefined;
  readonly behavior: HpaBehavior;
  readonly triggers: readonly ScalingTrigger[];
}

/** What the loop reads and moves. */
export interface ScaleTarget {
  readonly replicas: number;
  readonly ready: number;
  scale(replicas: number, now: number): void;
  /** Nothing when Kafka answers with an error. */
  offsets(trigger: number, now: number): CountedOffsets | undefined;
}

export interface Timer {
  readonly first: number;
  readonly every: number;
}

/** KEDA's poll and the HPA's sync run on separate clocks. At the same instant the poll goes first. */
export interface Timers {
  readonly poll: Timer;
  readonly sync: Timer;
}

type Answer = Pick<Reading, 'metric' | 'active'>;

interface Scaler {
  readonly index: number;
  readonly trigger: ScalingTrigger;
  readonly lastCommits: number[];
  failures: number;
  polled?: Answer;
}

/** KEDA builds no HPA for such an object, and never scales it. */
export function refusesBounds({ min, max, idle }: Pick<ScalingSpec, 'min' | 'max' | 'idle'>): boolean {
  return min > max || (idle !== undefined && idle >= min);
}

/** KEDA's poll, which wakes a workload and puts it to sleep, beside the HPA, which does the rest. */
export class ScaleLoop {
  private readonly hpa: HpaController;
  private readonly scalers: readonly Scaler[];
  private readonly onlyHpaActs: boolean;
  private polls = 0;
  private syncs = 0;
  private nextPoll: number;
  private nextSync: number;

  constructor(
    private readonly scaling: ScalingSpec,
    private readonly target: ScaleTarget,
    private readonly timers: Timers,
    private lastActive = -Infinity,
  ) {
    this.hpa = new HpaController(scaling, scaling.behavior);
    this.scalers = scaling.triggers.map((trigger, index) => ({ index, trigger, lastCommits: [], failures: 0 }));
    const sharesReads = scaling.triggers.some(({ settings, useCachedMetrics }) => useCachedMetrics || settings.excludePersistentLag);
    this.onlyHpaActs = scaling.min > 0 && scaling.idle === undefined && !scaling.fallback && !sharesReads;
    this.nextPoll = refusesBounds(scaling) ? Infinity : timers.poll.first;
    this.nextSync = refusesBounds(scaling) ? Infinity : timers.sync.first;
  }

  /** When `run` is next due. */
  get due(): number {
    return Math.min(this.nextPoll, this.nextSync);
  }

  run(): void {
    const { poll, sync } = this.timers;
    const now = this.due;
    if (now === this.nextPoll) {
      this.poll(now);
      // Once such an object is at its minimum, further polls can change nothing.
      this.nextPoll = this.onlyHpaActs ? Infinity : poll.first + ++this.polls * poll.every;
    } else {
      this.scaleTo(
        this.hpa.sync(now, this.target.replicas, () => this.propose(now)),
        now,
      );
      this.nextSync = sync.first + ++this.syncs * sync.every;
    }
  }

  private poll(now: number): void {
    const { min, idle, cooldownPeriod, fallback } = this.scaling;
    const current = this.target.replicas;
    let active = false;
    let failed = false;
    for (const scaler of this.scalers) {
      scaler.polled = this.read(scaler, now);
      if (!scaler.polled) failed = true;
      else if (scaler.polled.active) active = true;
    }
    if (active) {
      const wakes = current === 0 || (idle !== undefined && current < min);
      if (wakes) this.scaleTo(Math.max(min, 1), now);
      if (wakes || !failed) this.lastActive = now;
    } else if (failed && fallback?.replicas !== 0) {
      // A failed poll holds the workload as it is, unless the fallback is zero.
    } else if (idle === undefined && min > 0) {
      this.scaleTo(Math.max(current, min), now);
    } else if (current > (idle ?? 0) && now - this.lastActive >= cooldownPeriod) {
      this.scaleTo(idle ?? 0, now);
    }
  }

  /** The largest proposal wins, but while any metric fails the HPA only scales up. */
  private propose(now: number): number | undefined {
    const { replicas, ready } = this.target;
    let largest = 0;
    let failed = false;
    for (const scaler of this.scalers) {
      const answer = (scaler.trigger.useCachedMetrics ? scaler.polled : undefined) ?? this.read(scaler, now);
      if (!answer) failed = true;
      else largest = Math.max(largest, proposeReplicas(answer.metric, scaler.trigger, replicas, ready, this.scaling.behavior.tolerance));
    }
    return failed && largest < replicas ? undefined : largest;
  }

  private read(scaler: Scaler, now: number): Answer | undefined {
    const { settings, activationTarget, target, metricType } = scaler.trigger;
    const offsets = this.target.offsets(scaler.index, now);
    if (offsets) {
      scaler.failures = 0;
      const reading = readMetric(settings, offsets, scaler.lastCommits);
      return activationTarget === undefined ? reading : { metric: reading.metric, active: reading.metric > activationTarget };
    }
    const { fallback } = this.scaling;
    if (!fallback || ++scaler.failures <= fallback.failureThreshold) return undefined;
    return { metric: (fallback.replicas * target) / (metricType === 'Value' ? Math.max(this.target.ready, 1) : 1), active: true };
  }

  private scaleTo(replicas: number, now: number): void {
    if (replicas !== this.target.replicas) this.target.scale(replicas, now);
  }
}
