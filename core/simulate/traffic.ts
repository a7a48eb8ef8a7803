/** Messages a second. Each rate holds from its time until the next; the last of `times` is the end. */
export interface Traffic {
  /** Milliseconds since 1970 at second 0. Unset when the file counts seconds from its own start. */
  readonly startMs: number | undefined;
  /** Seconds, from 0 upwards. One longer than `rates`. */
  readonly times: Float64Array;
  readonly rates: Float64Array;
}

export function durationOf({ times }: Traffic): number {
  return times[times.length - 1] ?? 0;
}

export function peakOf({ rates }: Traffic): number {
  return rates.reduce((peak, rate) => Math.max(peak, rate), 0);
}

export function evenlySampled(rates: ArrayLike<number>, stepSeconds: number, startMs?: number): Traffic {
  return {
    startMs,
    rates: Float64Array.from(rates),
    times: Float64Array.from({ length: rates.length + 1 }, (_, index) => index * stepSeconds),
  };
}

/** The samples that begin in `from` up to `to`, in seconds. */
export function sliceTraffic({ startMs, times, rates }: Traffic, from: number, to: number): Traffic {
  const indexAt = (second: number): number =>
    second >= (times[rates.length] ?? 0) ? rates.length : times.findIndex((time) => time >= second);
  const [first, last] = [indexAt(from), indexAt(to)];
  const origin = times[first] ?? 0;
  return {
    startMs: startMs === undefined ? undefined : startMs + origin * 1000,
    times: times.slice(first, last + 1).map((time) => time - origin),
    rates: rates.slice(first, last),
  };
}

/** Counts the messages produced up to a time, and finds the time of a message. Both questions must only move forward. */
export class Arrivals {
  private sample = 0;
  private before = 0;
  private headSample = 0;
  private headBefore = 0;

  constructor(private readonly traffic: Traffic) {}

  /** When the rate next changes, after the time last counted. */
  get nextChange(): number {
    return this.traffic.times[this.sample + 1] ?? Infinity;
  }

  get rate(): number {
    return this.traffic.rates[this.sample] ?? 0;
  }

  countAt(now: number): number {
    const { times, rates } = this.traffic;
    while (this.sample < rates.length && this.nextChange <= now) this.before += this.messagesIn(this.sample++);
    return this.before + this.rate * (now - (times[this.sample] ?? 0));
  }

  timeOf(count: number): number {
    const { times, rates } = this.traffic;
    while (this.headSample < rates.length - 1 && this.headBefore + this.messagesIn(this.headSample) < count - 1e-6) {
      this.headBefore += this.messagesIn(this.headSample++);
    }
    const rate = rates[this.headSample] ?? 0;
    return (times[this.headSample] ?? 0) + (rate > 0 ? (count - this.headBefore) / rate : 0);
  }

  private messagesIn(sample: number): number {
    const { times, rates } = this.traffic;
    return (rates[sample] ?? 0) * ((times[sample + 1] ?? 0) - (times[sample] ?? 0));
  }
}
