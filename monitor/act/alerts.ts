import type { GroupReport, TopicReport } from '../../core/observe/report.ts';
import type { Watch } from '../observe/watchlist.ts';
import type { Action, Findings } from './action.ts';
import { conditions } from './conditions.ts';

export interface Alert {
  /** The same on every replica and after a restart. */
  readonly id: string;
  readonly name: string;
  readonly cluster: string;
  readonly group: string;
  readonly topic: string;
  readonly object?: Watch['object'];
  readonly message: string;
  readonly startsAt: string;
  /** Set once it has resolved. */
  readonly endsAt?: string;
}

export interface AlertSettings {
  /** How long a fault must last. */
  readonly afterMs: number;
  readonly maxLagAgeMs?: number;
  readonly notify: (alert: Alert) => void;
}

interface State {
  open?: Alert;
  faultySince?: number;
  wellFor: number;
}

/** So that one good reading does not resolve an alert and let it open again. */
const intervalsToResolve = 3;

/** Opens and resolves one cluster's alerts, once each. What is unknown does neither. */
export class AlertBook implements Action {
  readonly what = 'judge the alerts';
  /** By group, then by id. */
  private readonly states = new Map<string, Map<string, State>>();

  constructor(private readonly settings: AlertSettings) {}

  open(group: string): Alert[] {
    return [...(this.states.get(group)?.values() ?? [])].flatMap(({ open }) => open ?? []);
  }

  allOpen(): Alert[] {
    return [...this.states.keys()].flatMap((group) => this.open(group));
  }

  /** Takes over from the replica that opened these. With none, hands the group over in silence. */
  replace(group: string, alerts: readonly Alert[]): void {
    if (alerts.length === 0) this.states.delete(group);
    else this.states.set(group, new Map(alerts.map((open) => [open.id, { open, wellFor: 0 }])));
  }

  groupGone(group: string): void {
    for (const alert of this.open(group)) this.resolve(alert, Date.now());
    this.states.delete(group);
  }

  act(findings: Findings): Promise<void> {
    if (findings.watchlist.known) for (const report of findings.reports.values()) this.judge(report, findings);
    return Promise.resolve();
  }

  private judge({ group, topics }: GroupReport, { cluster, now, watchlist }: Findings): void {
    const before = this.states.get(group);
    const after = new Map<string, State>();
    for (const topic of topics) {
      const watch = this.watchOf(topic, watchlist.get(group) ?? []);
      if (!watch) continue;
      for (const [name, condition] of Object.entries(conditions)) {
        const verdict = condition(topic, watch);
        if (!verdict && !before) continue;
        const id = [name, cluster, group, topic.topic].map(encodeURIComponent).join('/');
        const state = before?.get(id) ?? { wellFor: 0 };
        before?.delete(id);
        this.advance(state, verdict, now, { id, name, cluster, group, topic: topic.topic, object: watch.object });
        if (state.open ?? state.faultySince !== undefined) after.set(id, state);
      }
    }
    // What is left is about a topic that the group no longer reads, or is no longer watched for.
    for (const { open } of before?.values() ?? []) if (open) this.resolve(open, now);
    if (after.size > 0) this.states.set(group, after);
    else this.states.delete(group);
  }

  /** Of several objects that scale on the topic, the one with the tightest limit. */
  private watchOf({ topic }: TopicReport, watches: readonly Watch[]): Watch | undefined {
    return watches
      .filter(({ topics }) => topics.length === 0 || topics.includes(topic))
      .map((watch) => ({ ...watch, maxLagAgeMs: watch.maxLagAgeMs ?? this.settings.maxLagAgeMs }))
      .sort((a, b) => (a.maxLagAgeMs ?? Number.MAX_VALUE) - (b.maxLagAgeMs ?? Number.MAX_VALUE))[0];
  }

  private advance(state: State, verdict: string | false | undefined, now: number, about: Omit<Alert, 'message' | 'startsAt'>): void {
    state.wellFor = verdict === false ? state.wellFor + 1 : 0;
    state.faultySince = verdict ? (state.faultySince ?? now) : undefined;
    if (state.open && verdict) {
      state.open = { ...state.open, message: verdict };
    } else if (verdict && now - (state.faultySince ?? now) >= this.settings.afterMs) {
      state.open = { ...about, message: verdict, startsAt: new Date(now).toISOString() };
      this.settings.notify(state.open);
    } else if (state.open && state.wellFor >= intervalsToResolve) {
      this.resolve(state.open, now);
      state.open = undefined;
    }
  }

  private resolve(alert: Alert, now: number): void {
    this.settings.notify({ ...alert, endsAt: new Date(Math.max(now, Date.parse(alert.startsAt))).toISOString() });
  }
}
