import { valueOf } from '../fact.ts';
import type { KafkaFacts } from '../kafka.ts';
import { GroupObserver } from './group-observer.ts';
import type { GroupReport } from './report.ts';
import { TopicHistory, type Pace } from './topic-history.ts';

/** Three of a default consumer's commits: any less, and a healthy one could pass for stuck. */
const leastWindowMs = 15_000;

/** Up to 60 samples, with one window that spans them. */
export function paceFor(seconds: number): Pace {
  const intervalMs = Math.max(500, Math.round((seconds * 1000) / 60));
  return { intervalMs, window: Math.floor(Math.max(leastWindowMs, seconds * 1000) / intervalMs) - 1 };
}

/** What the monitor does for one group, from repeated looks at Kafka alone. */
export class GroupSampler {
  private readonly observer: GroupObserver;
  private readonly histories = new Map<string, TopicHistory>();

  constructor(
    group: string,
    private readonly pace: Pace,
  ) {
    this.observer = new GroupObserver(group, pace);
  }

  sample({ group, topics }: KafkaFacts, now: number, heldAtZero: boolean): GroupReport {
    const { observer, histories } = this;
    if (group.state !== 'unknown') observer.polled(valueOf(group) ?? { members: 0, offsets: new Map() }, now);
    observer.close(now);
    for (const [name, topic] of topics) {
      const ends = valueOf(topic)?.endOffsets;
      const history = histories.get(name) ?? new TopicHistory(this.pace);
      histories.set(name, history);
      if (ends) history.add(now, ends);
    }
    return observer.report({
      now,
      source: group.state === 'unknown' ? 'none' : 'poll',
      heldAtZero,
      history: (name) => histories.get(name),
    });
  }
}
