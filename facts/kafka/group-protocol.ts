// Requests about groups. Each takes many groups: in one request from Kafka 3.0, and pipelined before that.
import describeGroupsRequest from 'kafkajs/src/protocol/requests/describeGroups/v1/request.js';
import describeGroupsResponse from 'kafkajs/src/protocol/requests/describeGroups/v1/response.js';
import findCoordinatorRequest from 'kafkajs/src/protocol/requests/findCoordinator/v1/request.js';
import findCoordinatorResponse from 'kafkajs/src/protocol/requests/findCoordinator/v1/response.js';
import offsetFetchRequest from 'kafkajs/src/protocol/requests/offsetFetch/v3/request.js';
import offsetFetchResponse from 'kafkajs/src/protocol/requests/offsetFetch/v3/response.js';
import type { Address } from '../../core/address.ts';
import type { BrokerConnection } from './connection.ts';
import type { TopicOffsets } from './protocol.ts';
import { type FlexibleDecoder, flexibleCall, writeTexts } from './wire.ts';

export interface GroupAnswer {
  readonly groupId: string;
  readonly errorCode: number;
}

export interface Coordinator extends GroupAnswer {
  readonly coordinator: Address;
}

export interface Commits extends GroupAnswer {
  readonly responses: readonly TopicOffsets[];
}

export interface Description extends GroupAnswer {
  readonly state: string;
  /** The assignor. */
  readonly protocol: string;
  readonly members: readonly Member[];
}

export interface Member {
  readonly memberId: string;
  readonly clientId: string;
  readonly clientHost: string;
  /** Partitions by topic; in a classic group, still as its leader encoded them. */
  readonly memberAssignment: ReadonlyMap<string, readonly number[]> | Buffer | null;
}

const coordinatorType = 0;

export function findCoordinators(broker: BrokerConnection, groups: readonly string[]): Promise<Coordinator[]> {
  const batch = flexibleCall(10, 4, (encoder) => writeTexts(encoder.writeInt8(coordinatorType), groups), readCoordinators);
  if (broker.supports(batch)) return broker.send(batch);
  return Promise.all(
    groups.map(async (groupId) => {
      const request = findCoordinatorRequest({ coordinatorKey: groupId, coordinatorType });
      return { ...(await broker.send<Coordinator>({ request, response: findCoordinatorResponse })), groupId };
    }),
  );
}

function readCoordinators(decoder: FlexibleDecoder): Coordinator[] {
  decoder.readInt32(); // throttle time
  return decoder.structs(() => {
    const groupId = decoder.text();
    const coordinator = { nodeId: decoder.readInt32(), host: decoder.text(), port: decoder.readInt32() };
    const errorCode = decoder.readInt16();
    decoder.text(); // error message
    return { groupId, coordinator, errorCode };
  });
}

/** The commits of each group, on every topic. */
export function fetchCommits(broker: BrokerConnection, groups: readonly string[]): Promise<Commits[]> {
  const [allTopics, noTags, requireStable] = [0, 0, false];
  const batch = flexibleCall(
    9,
    8,
    (encoder) => {
      encoder.writeUVarInt(groups.length + 1);
      for (const group of groups) encoder.writeUVarIntString(group).writeUVarInt(allTopics).writeUVarInt(noTags);
      return encoder.writeBoolean(requireStable);
    },
    readCommits,
  );
  if (broker.supports(batch)) return broker.send(batch);
  return Promise.all(
    groups.map(async (groupId) => {
      const request = offsetFetchRequest({ groupId, topics: [] });
      return { ...(await broker.send<Commits>({ request, response: offsetFetchResponse })), groupId };
    }),
  );
}

function readCommits(decoder: FlexibleDecoder): Commits[] {
  const readPartition = (): TopicOffsets['partitions'][number] => {
    const partition = decoder.readInt32();
    const offset = decoder.readInt64();
    decoder.readInt32(); // leader epoch
    decoder.text(); // metadata
    return { partition, offset, errorCode: decoder.readInt16() };
  };
  decoder.readInt32(); // throttle time
  return decoder.structs(() => ({
    groupId: decoder.text(),
    responses: decoder.structs(() => ({ topic: decoder.text(), partitions: decoder.structs(readPartition) })),
    errorCode: decoder.readInt16(),
  }));
}

/** Calls a live KIP-848 group `Dead`. */
export async function describeClassicGroups(broker: BrokerConnection, groupIds: readonly string[]): Promise<Description[]> {
  const request = describeGroupsRequest({ groupIds });
  return (await broker.send<{ groups: Description[] }>({ request, response: describeGroupsResponse })).groups;
}

/** ConsumerGroupDescribe, for KIP-848 groups. A broker without it has no such groups. */
export async function describeConsumerGroups(broker: BrokerConnection, groups: readonly string[]): Promise<Description[]> {
  const call = flexibleCall(69, 0, (encoder) => writeTexts(encoder, groups).writeBoolean(false), readConsumerGroups);
  return broker.supports(call) ? broker.send(call) : [];
}

function readConsumerGroups(decoder: FlexibleDecoder): Description[] {
  decoder.readInt32(); // throttle time
  return decoder.structs(() => {
    const errorCode = decoder.readInt16();
    decoder.text(); // error message
    const groupId = decoder.text();
    const state = decoder.text();
    decoder.forward(8); // group and assignment epochs
    const protocol = decoder.text();
    const members = decoder.structs(() => readMember(decoder));
    decoder.readInt32(); // authorized operations
    return { groupId, errorCode, state, protocol, members };
  });
}

function readMember(decoder: FlexibleDecoder): Member {
  const memberId = decoder.text();
  decoder.text(); // instance id
  decoder.text(); // rack
  decoder.readInt32(); // epoch
  const clientId = decoder.text();
  const clientHost = decoder.text();
  decoder.list(() => decoder.text()); // subscribed topics
  decoder.text(); // subscribed pattern
  const memberAssignment = readMemberAssignment(decoder);
  readMemberAssignment(decoder); // target
  return { memberId, clientId, clientHost, memberAssignment };
}

function readMemberAssignment(decoder: FlexibleDecoder): Map<string, number[]> {
  const topics = decoder.structs((): [string, number[]] => {
    decoder.forward(16); // topic id
    return [decoder.text(), decoder.list(() => decoder.readInt32())];
  });
  decoder.skipTags();
  return new Map(topics);
}
