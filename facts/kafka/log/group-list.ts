import listGroupsRequest from 'kafkajs/src/protocol/requests/listGroups/v1/request.js';
import listGroupsResponse from 'kafkajs/src/protocol/requests/listGroups/v1/response.js';
import type { KafkaClient } from '../client.ts';
import { errorCode } from '../protocol.ts';

interface Listing {
  readonly errorCode: number;
  readonly groups: readonly { readonly groupId: string; readonly protocolType: string }[];
}

/** Empty for a group that only stores offsets. Connect's workers, share groups and the like keep none. */
const consumerTypes = new Set(['consumer', 'streams', '']);

/** The consumer groups that we may see. Not `complete` when a broker did not answer in full. */
export async function listGroups(client: KafkaClient): Promise<{ names: string[]; complete: boolean }> {
  const { brokers } = await client.metadata([]);
  const call = { request: listGroupsRequest(), response: listGroupsResponse };
  const listings = await Promise.all(brokers.map((broker) => client.send<Listing>(broker, call).catch(() => undefined)));
  return {
    names: listings
      .flatMap((listing) => listing?.groups ?? [])
      .flatMap(({ groupId, protocolType }) => (consumerTypes.has(protocolType) ? groupId : [])),
    complete: listings.every((listing) => listing?.errorCode === errorCode.none),
  };
}
