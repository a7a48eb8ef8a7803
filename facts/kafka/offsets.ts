import type { Unknown } from '../../core/fact.ts';
import type { TopicFacts } from '../../core/kafka.ts';
import type { KafkaClient } from './client.ts';
import { asFailure, brokerFailure, refusal, unanswered } from './failure.ts';
import { errorCode, listOffsets, type TopicMetadata } from './protocol.ts';

interface Progress {
  readonly start: number[];
  readonly end: number[];
  brokersLeft: number;
  failure?: Unknown;
}

const leaderless = brokerFailure('A partition of the topic has no leader.', 'Bring back the brokers that hold it.').fact;
const unread = -1;

/** Asks each leader once for start offsets and once for end offsets. Reports each topic when its leaders have answered; never rejects. */
export async function readOffsets(
  client: KafkaClient,
  topics: Iterable<TopicMetadata>,
  report: (topic: string, facts: TopicFacts) => void,
): Promise<void> {
  const progress = new Map<string, Progress>();
  const byLeader = new Map<number, Map<string, number[]>>();
  for (const { topic, partitionMetadata } of topics) {
    const partitions = partitionMetadata.length;
    if (partitionMetadata.some(({ leader }) => !client.brokers.has(leader))) {
      report(topic, { partitions, offsetsUnknown: leaderless });
      continue;
    }
    const blank = (): number[] => new Array<number>(partitions).fill(unread);
    const state: Progress = { start: blank(), end: blank(), brokersLeft: 0 };
    progress.set(topic, state);
    for (const { leader, partitionId } of partitionMetadata) {
      const led = byLeader.get(leader) ?? new Map<string, number[]>();
      byLeader.set(leader, led);
      if (led.get(topic)?.push(partitionId)) continue;
      led.set(topic, [partitionId]);
      state.brokersLeft++;
    }
  }

  await Promise.all(
    [...client.brokers].map(async ([nodeId, address]) => {
      const led = byLeader.get(nodeId);
      if (!led) return;
      const ask = async (which: 'start' | 'end'): Promise<void> => {
        for (const { topic, partitions } of (await client.send(address, listOffsets(which, led))).responses) {
          const state = progress.get(topic);
          if (!state) continue;
          for (const { partition, offset, errorCode: code } of partitions) {
            if (code !== errorCode.none) state.failure ??= refusal(code, 'topic');
            else if (partition in state[which]) state[which][partition] = Number(offset);
          }
        }
      };
      const failure = await Promise.all([ask('start'), ask('end')]).then(
        () => undefined,
        (error: unknown) => asFailure(error).fact,
      );
      for (const topic of led.keys()) {
        const state = progress.get(topic);
        if (!state) continue;
        state.failure ??= failure;
        if (--state.brokersLeft === 0) report(topic, finish(state));
      }
    }),
  );
}

function finish({ start, end, failure }: Progress): TopicFacts {
  const offsetsUnknown = failure ?? (start.includes(unread) || end.includes(unread) ? unanswered.fact : undefined);
  return offsetsUnknown ? { partitions: end.length, offsetsUnknown } : { partitions: end.length, startOffsets: start, endOffsets: end };
}
