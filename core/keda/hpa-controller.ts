import type { HpaBehavior, RatePolicy, ScalingRules } from './hpa-behavior.ts';
import { boundReplicas, type HpaBounds } from './hpa.ts';

/** The largest value of the last `seconds`. A value of exactly that age has left, because real timers run late. */
class WindowMaximum {
  private readonly times: number[] = [];
  private readonly values: number[] = [];

  constructor(private readonly seconds: number) {}

  add(now: number, value: number): number {
    const { times, values } = this;
    while (values.length > 0 && (values[values.length - 1] ?? 0) <= value) {
      values.pop();
      times.pop();
    }
    values.push(value);
    times.push(now);
    while (values.length > 1 && now - (times[0] ?? now) >= this.seconds) {
      values.shift();
      times.shift();
    }
    return values[0] ?? value;
  }
}

/** The changes in one direction. Like the HPA, it writes each over one that this direction's policies no longer need. */
class Changes {
  private readonly changes: { readonly at: number; readonly pods: number }[] = [];
  private readonly longestPeriod: number;

  constructor({ policies }: ScalingRules) {
    this.longestPeriod = Math.max(...policies.map(({ periodSeconds }) => periodSeconds));
  }

  add(now: number, pods: number): void {
    const outdated = this.changes.findLastIndex(({ at }) => now - at >= this.longestPeriod);
    this.changes[outdated >= 0 ? outdated : this.changes.length] = { at: now, pods };
  }

  within(now: number, seconds: number): number {
    let total = 0;
    for (const { at, pods } of this.changes) if (now - at < seconds) total += pods;
    return total;
  }
}

/** What the HPA remembers between syncs: proposals for its stabilization windows, and changes for its rate policies. */
export class HpaController {
  private readonly highest: WindowMaximum;
  private readonly negatedLowest: WindowMaximum;
  private readonly added: Changes;
  private readonly removed: Changes;
  private started = false;

  constructor(
    private readonly bounds: HpaBounds,
    private readonly behavior: HpaBehavior,
  ) {
    this.highest = new WindowMaximum(behavior.down.windowSeconds);
    this.negatedLowest = new WindowMaximum(behavior.up.windowSeconds);
    this.added = new Changes(behavior.up);
    this.removed = new Changes(behavior.down);
  }

  /** One sync. `propose` reads the metrics, and gives nothing when that fails; the HPA does not always call it. */
  sync(now: number, current: number, propose: () => number | undefined): number {
    if (!this.started) this.stabilize(now, current, current);
    this.started = true;
    if (current === 0) return 0;
    let replicas = boundReplicas(current, this.bounds);
    const proposed = replicas === current ? propose() : undefined;
    if (proposed !== undefined) replicas = boundReplicas(this.limit(now, current, this.stabilize(now, current, proposed)), this.bounds);
    if (replicas !== current) (replicas > current ? this.added : this.removed).add(now, Math.abs(replicas - current));
    return replicas;
  }

  private stabilize(now: number, current: number, proposed: number): number {
    const highest = this.highest.add(now, proposed);
    if (!this.behavior.declared) return highest;
    return Math.min(Math.max(current, -this.negatedLowest.add(now, -proposed)), highest);
  }

  private limit(now: number, current: number, wanted: number): number {
    if (!this.behavior.declared) return Math.min(wanted, Math.max(2 * current, 4));
    if (wanted > current) return Math.min(wanted, current + this.allowedChange(now, current, this.behavior.up, 1));
    if (wanted < current) return Math.max(wanted, current - this.allowedChange(now, current, this.behavior.down, -1));
    return current;
  }

  private allowedChange(now: number, current: number, { select, policies }: ScalingRules, direction: 1 | -1): number {
    if (select === 'Disabled') return 0;
    let allowed = select === 'Min' ? Infinity : 0;
    for (const policy of policies) {
      const change = Math.max(0, direction * (this.reach(now, current, policy, direction) - current));
      allowed = select === 'Min' ? Math.min(allowed, change) : Math.max(allowed, change);
    }
    return allowed;
  }

  /** The furthest count that a policy allows, measured from the count at the start of its period. */
  private reach(now: number, current: number, { type, value, periodSeconds }: RatePolicy, direction: 1 | -1): number {
    const start = current - this.added.within(now, periodSeconds) + this.removed.within(now, periodSeconds);
    if (type === 'Pods') return start + direction * value;
    return direction === 1 ? Math.ceil(start * (1 + value / 100)) : Math.trunc(start * (1 - value / 100));
  }
}
