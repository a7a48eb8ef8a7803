import { type Address, formatAddress } from '../../core/address.ts';
import { absent, type Fact, known } from '../../core/fact.ts';
import { type GroupFacts, noCommit } from '../../core/kafka.ts';
import type { KafkaClient } from './client.ts';
import { asFailure, KafkaFailure, notKafka, refusal, unanswered } from './failure.ts';
import {
  type Commits,
  describeClassicGroups,
  describeConsumerGroups,
  type Description,
  fetchCommits,
  findCoordinators,
  type GroupAnswer,
} from './group-protocol.ts';
import { errorCode } from './protocol.ts';

interface Results {
  set(group: string, fact: Fact<GroupFacts>, description?: Description): unknown;
}

/** One name that Kafka cannot take would cost the whole batch. */
const maxNameBytes = 32_767;
const tooLong = new KafkaFailure('broker', 'consumerGroup', 'The name of the consumer group is too long for Kafka.', 'Shorten it.').fact;
/** Offsets are lists by partition, so a few bytes with a high partition number could ask for any amount of memory. */
const maxOffsetsPerResponse = 5_000_000;

/** Gives every group an entry in `results`, as soon as its coordinator has answered. It never rejects. */
export async function readGroups(client: KafkaClient, names: Iterable<string>, results: Results): Promise<void> {
  const groups: string[] = [];
  for (const name of names) {
    if (Buffer.byteLength(name) > maxNameBytes) results.set(name, tooLong);
    else groups.push(name);
  }
  if (groups.length === 0) return;
  await orFail(groups, results, async () => {
    const found = byGroup(await client.withAnyBroker((broker) => findCoordinators(broker, groups)));
    const batches = new Map<string, { address: Address; groups: string[] }>();
    for (const group of groups) {
      const answer = found.get(group);
      if (answer?.errorCode !== errorCode.none) {
        results.set(group, answer ? refusal(answer.errorCode, 'consumer group') : unanswered.fact);
        continue;
      }
      const key = formatAddress(answer.coordinator);
      const batch = batches.get(key) ?? { address: answer.coordinator, groups: [] };
      batches.set(key, batch);
      batch.groups.push(group);
    }
    await Promise.all([...batches.values()].map((batch) => askCoordinator(client, batch.address, batch.groups, results)));
  });
}

async function orFail(groups: readonly string[], results: Results, read: () => Promise<void>): Promise<void> {
  try {
    await read();
  } catch (error) {
    const { fact } = asFailure(error);
    for (const group of groups) results.set(group, fact);
  }
}

function byGroup<T extends GroupAnswer>(answers: readonly T[]): Map<string, T> {
  return new Map(answers.map((answer) => [answer.groupId, answer]));
}

function askCoordinator(client: KafkaClient, address: Address, groups: readonly string[], results: Results): Promise<void> {
  return orFail(groups, results, () =>
    client.withBroker(address, async (broker) => {
      const [commits, classic, modern] = await Promise.all([
        fetchCommits(broker, groups).then(byGroup),
        describeClassicGroups(broker, groups).then(byGroup),
        describeConsumerGroups(broker, groups).then(byGroup),
      ]);
      if (listLengths(commits.values()) > maxOffsetsPerResponse) throw notKafka(broker.name);
      for (const group of groups) {
        const description = describe(classic.get(group), modern.get(group));
        results.set(group, groupFact(commits.get(group), description), description);
      }
    }),
  );
}

function listLengths(answers: Iterable<Commits>): number {
  let total = 0;
  for (const { partitions } of [...answers].flatMap(({ responses }) => responses)) {
    total += partitions.reduce((length, { partition }) => Math.max(length, partition < 0 ? Infinity : partition + 1), 0);
  }
  return total;
}

function describe(classic: Description | undefined, modern: Description | undefined): Description | undefined {
  const notModern = !modern || modern.errorCode === errorCode.groupNotFound || modern.errorCode === errorCode.unsupportedVersion;
  const isClassic = classic?.errorCode === errorCode.none && classic.state !== 'Dead';
  return notModern || isClassic ? classic : modern;
}

function groupFact(commits: Commits | undefined, description: Description | undefined): Fact<GroupFacts> {
  if (!commits || !description) return unanswered.fact;
  if (commits.errorCode !== errorCode.none && commits.errorCode !== errorCode.groupNotFound)
    return refusal(commits.errorCode, 'consumer group');
  const offsets = new Map<string, number[]>();
  for (const { topic, partitions } of commits.responses) {
    const list: number[] = [];
    for (const { partition, offset, errorCode: code } of partitions) {
      if (code !== errorCode.none) return refusal(code, 'consumer group');
      if (Number(offset) < 0) continue;
      while (list.length < partition) list.push(noCommit);
      list[partition] = Number(offset);
    }
    if (list.length > 0) offsets.set(topic, list);
  }
  // Kafka hides the members of a KIP-848 group that also reads a topic which we may not describe.
  if (description.errorCode === errorCode.topicDenied) return known({ offsets });
  if (description.errorCode !== errorCode.none && description.errorCode !== errorCode.groupNotFound) {
    return refusal(description.errorCode, 'consumer group');
  }
  const { state, members, protocol } = description;
  if (members.length === 0 && offsets.size === 0) return absent;
  const hosts = new Set(members.map(({ clientHost }) => clientHost)).size;
  return known({ state, members: members.length, hosts, assignor: (members.length > 0 && protocol) || undefined, offsets });
}
