import { ScaleLoop } from '../../core/keda/scale-loop.ts';
import { seededRandom } from '../../core/simulate/random.ts';

/**
 * A second, slow model of one topic's consumers, to hold the simulator against. It shares only KEDA and the HPA with it.
 * Every message is its own event on a random partition, and each member commits on a timer of its own.
 */
export function simulateByMessage(scaling, { topics: [{ traffic, shares }], consumer, drainTime, hpaSyncPeriod, hpaPhase }, start) {
  const random = seededRandom(7);
  const tick = consumer.processingTime / consumer.concurrency;
  const partitions = shares.map(() => ({ arrivals: [], done: 0, committed: 0 }));
  const pod = (joinsAt) => ({ joinsAt, commitsAt: joinsAt + random() * consumer.commitInterval, owned: [] });
  const pods = Array.from({ length: start }, () => pod(0));
  const outcome = { replicaHours: 0, rebalances: 0, maxDelaySeconds: 0, alarms: 0 };
  let members = [];
  let pausedUntil = 0;
  const loop = new ScaleLoop(
    scaling,
    {
      get replicas() {
        return pods.length;
      },
      get ready() {
        return members.length;
      },
      scale(replicas, now) {
        outcome.rebalances++;
        while (pods.length < replicas) pods.push(pod(now + consumer.coldStart));
        pods.length = replicas;
      },
      offsets: () => ({ end: partitions.map(({ arrivals }) => arrivals.length), committed: partitions.map(({ committed }) => committed) }),
    },
    { poll: { first: 0, every: scaling.pollingInterval }, sync: { first: hpaPhase, every: hpaSyncPeriod } },
    0,
  );

  let [sample, owed, lastLate] = [0, 0, -Infinity];
  for (let step = 0; step * tick < traffic.times.at(-1); step++) {
    const now = step * tick;
    while (traffic.times[sample + 1] <= now) sample++;
    for (owed += traffic.rates[sample] * tick; owed >= 1; owed--) partitions[Math.floor(random() * partitions.length)].arrivals.push(now);
    while (loop.due <= now) loop.run();
    outcome.replicaHours += (pods.length * tick) / 3600;

    const joined = pods.filter(({ joinsAt }) => joinsAt <= now);
    if (joined.length !== members.length) {
      if (members.length > 0) pausedUntil = now + consumer.rebalancePause;
      members = joined;
      members.forEach((member, index) => (member.owned = partitions.filter((_, partition) => partition % members.length === index)));
      for (const partition of partitions) partition.committed = partition.done;
    }
    for (const member of now < pausedUntil ? [] : members) {
      const head = (partition) => partition.arrivals[partition.done] ?? Infinity;
      const oldest = member.owned.reduce((a, b) => (head(b) < head(a) ? b : a), member.owned[0]);
      if (oldest && head(oldest) <= now) {
        const wait = now - oldest.arrivals[oldest.done++];
        outcome.maxDelaySeconds = Math.max(outcome.maxDelaySeconds, wait);
        if (wait > drainTime && now - lastLate >= 300) outcome.alarms++;
        if (wait > drainTime) lastLate = now;
      }
      if (member.commitsAt > now) continue;
      member.commitsAt += consumer.commitInterval;
      for (const partition of member.owned) partition.committed = partition.done;
    }
  }
  return outcome;
}
