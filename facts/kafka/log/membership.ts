import { setTimeout as sleep } from 'node:timers/promises';
import protocols from 'kafkajs/src/consumer/assignerProtocol.js';
import heartbeatRequest from 'kafkajs/src/protocol/requests/heartbeat/v1/request.js';
import heartbeatResponse from 'kafkajs/src/protocol/requests/heartbeat/v1/response.js';
import joinRequest from 'kafkajs/src/protocol/requests/joinGroup/v2/request.js';
import joinResponse from 'kafkajs/src/protocol/requests/joinGroup/v2/response.js';
import leaveRequest from 'kafkajs/src/protocol/requests/leaveGroup/v1/request.js';
import leaveResponse from 'kafkajs/src/protocol/requests/leaveGroup/v1/response.js';
import syncRequest from 'kafkajs/src/protocol/requests/syncGroup/v1/request.js';
import syncResponse from 'kafkajs/src/protocol/requests/syncGroup/v1/response.js';
import type { Address } from '../../../core/address.ts';
import type { KafkaClient } from '../client.ts';
import { refusal } from '../failure.ts';
import { findCoordinators } from '../group-protocol.ts';
import { errorCode } from '../protocol.ts';
import { shareOut } from './assignment.ts';
import { offsetsTopic } from './offsets-topic.ts';

/** Some of the offsets topic's partitions, out of `count`. */
export interface Share {
  readonly count: number;
  readonly partitions: readonly number[];
}

export interface MembershipOptions {
  readonly groupId: string;
  readonly sessionMs: number;
  /** How many partitions there are to share. */
  readonly count: () => number;
  readonly onShare: (share: Share) => void;
}

interface Answer {
  readonly errorCode: number;
}

interface Joined extends Answer {
  readonly generationId: number;
  readonly leaderId: string;
  readonly memberId: string;
  readonly members: readonly { readonly memberId: string; readonly memberMetadata: Buffer }[];
}

const { MemberAssignment, MemberMetadata } = protocols;
const code = { illegalGeneration: 22, unknownMember: 25, rebalancing: 27 };
/** Also the version of what members tell each other: Kafka lets no one in who does not speak it. */
const assignor = 'keda-kafka-monitor-v1';

const pack = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
const unpack = (data: { userData: Buffer } | null): unknown => JSON.parse(data?.userData.toString() ?? '');

/** A member of a classic consumer group. It closes the client, which must be its own and wait longer than a session. */
export class Membership {
  trouble: string | undefined;
  private share: Share = { count: 0, partitions: [] };
  private memberId = '';
  private generation: number | undefined;
  private leads = false;
  private coordinator: Address | undefined;
  private confirmedAt = -Infinity;
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: KafkaClient,
    private readonly options: MembershipOptions,
  ) {
    void this.run();
  }

  /** False once Kafka may have given our share to another. */
  get current(): boolean {
    return performance.now() - this.confirmedAt < this.options.sessionMs;
  }

  /** Lets the others take over at once. */
  async leave(): Promise<void> {
    this.stopping.abort();
    const request = leaveRequest({ groupId: this.options.groupId, memberId: this.memberId });
    const leaving = this.coordinator && this.client.send(this.coordinator, { request, response: leaveResponse }).catch(() => undefined);
    await Promise.race([leaving, sleep(2000, undefined, { ref: false })]);
    this.client.close();
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      let pauseMs = this.options.sessionMs / 10;
      try {
        this.coordinator ??= await this.findCoordinator();
        const outcome = await (this.generation === undefined ? this.join(this.coordinator) : this.heartbeat(this.coordinator));
        if (outcome === code.unknownMember) this.memberId = '';
        if (outcome === code.unknownMember || outcome === code.illegalGeneration) this.confirmedAt = -Infinity;
        if (Object.values(code).includes(outcome)) [this.generation, pauseMs] = [undefined, 10];
        else if (outcome !== errorCode.none) throw this.refused(outcome);
        this.trouble = undefined;
      } catch (error) {
        this.trouble = (error as Error).message;
        this.coordinator = undefined;
      }
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  private refused(outcome: number): Error {
    const denied = `This Kafka user needs Read on the group ${this.options.groupId}.`;
    return new Error(outcome === errorCode.groupDenied ? denied : refusal(outcome, 'consumer group').reason);
  }

  private async findCoordinator(): Promise<Address> {
    const [found] = await this.client.withAnyBroker((broker) => findCoordinators(broker, [this.options.groupId]));
    if (found?.errorCode !== errorCode.none) throw this.refused(found?.errorCode ?? -1);
    return found.coordinator;
  }

  private async heartbeat(coordinator: Address): Promise<number> {
    if (this.leads && this.share.count !== this.options.count()) return code.rebalancing;
    const sentAt = performance.now();
    const request = heartbeatRequest({ groupId: this.options.groupId, groupGenerationId: this.generation, memberId: this.memberId });
    const answer = await this.client.send<Answer>(coordinator, { request, response: heartbeatResponse });
    if (answer.errorCode === errorCode.none || answer.errorCode === code.rebalancing) this.confirmedAt = sentAt;
    return answer.errorCode;
  }

  private async join(coordinator: Address): Promise<number> {
    const { groupId, sessionMs, onShare } = this.options;
    const metadata = MemberMetadata.encode({ version: 0, topics: [offsetsTopic], userData: pack(this.share.partitions) });
    const timeouts = { sessionTimeout: sessionMs, rebalanceTimeout: sessionMs };
    const request = joinRequest({
      groupId,
      ...timeouts,
      memberId: this.memberId,
      protocolType: 'consumer',
      groupProtocols: [{ name: assignor, metadata }],
    });
    const joined = await this.client.send<Joined>(coordinator, { request, response: joinResponse });
    if (joined.errorCode !== errorCode.none) return joined.errorCode;
    const { memberId, generationId } = joined;
    [this.memberId, this.leads] = [memberId, joined.leaderId === memberId];

    const sentAt = performance.now();
    const sync = syncRequest({ groupId, generationId, memberId, groupAssignment: this.leads ? this.assign(joined.members) : [] });
    const synced = await this.client.send<Answer & { memberAssignment: Buffer }>(coordinator, { request: sync, response: syncResponse });
    if (synced.errorCode !== errorCode.none) return synced.errorCode;
    this.share = unpack(MemberAssignment.decode(synced.memberAssignment)) as Share;
    [this.generation, this.confirmedAt] = [generationId, sentAt];
    onShare(this.share);
    return errorCode.none;
  }

  private assign(members: Joined['members']): object[] {
    const count = this.options.count();
    const held = members.map(({ memberMetadata }) => unpack(MemberMetadata.decode(memberMetadata)) as number[]);
    return shareOut(count, held).map((partitions, index) => ({
      memberId: members[index]?.memberId,
      memberAssignment: MemberAssignment.encode({
        version: 0,
        assignment: { [offsetsTopic]: partitions },
        userData: pack({ count, partitions }),
      }),
    }));
  }
}
