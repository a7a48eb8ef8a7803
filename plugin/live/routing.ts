import { canonicalAddress, parseAddress } from '../../core/address.ts';
import { unknown, type Unknown } from '../../core/fact.ts';
import type { Credentials, KafkaRequest, KafkaTarget } from '../../core/kafka.ts';
import { clusterFor } from '../../core/policy/lookup.ts';
import type { ClusterPolicy, Policy } from '../../core/policy/policy.ts';
import type { ResolvedObject } from '../../core/resolve/object.ts';
import { policyTarget } from '../../facts/routes.ts';
import { objectName } from '../../report/wording.ts';
import type { ClusterSecrets } from './cluster-secrets.ts';
import type { Consent } from './consent.ts';
import type { Dialer, Reach } from './dialer.ts';

export interface Permissions {
  /** --bootstrap-server. */
  readonly override: readonly string[] | undefined;
  /** The user's own. */
  readonly policy: Policy;
  readonly published: Policy;
  readonly consent: Consent;
  readonly dialer: Dialer;
  readonly secrets: ClusterSecrets | undefined;
}

interface Destination {
  readonly brokers: readonly string[];
  readonly reach: Reach;
  /** Who chose the brokers. `nobody` needs a yes. */
  readonly by: 'user' | 'cluster' | 'nobody';
}

const notListed = (reason: string, remedy: string, field = 'bootstrapServers'): Unknown =>
  unknown(reason, { stage: 'not listed', field, remedy });

const noAddress = notListed("The trigger's bootstrap servers are not known.", 'Name its Kafka with --bootstrap-server.');
/** Another rule reports these, so they are no failure to read. */
const noUsableAddress = unknown('The trigger has no usable bootstrap server.');

export function unreadCredentials({ credentials }: KafkaRequest): Unknown {
  const reason = credentials.state === 'unknown' ? credentials.reason : 'The credentials are missing.';
  return unknown(reason, {
    stage: 'SASL',
    field: 'sasl',
    remedy: 'Give this Kafka credentials of your own in a file for --policy, or use --snapshot.',
  });
}

/** Of a trigger's servers, only those that are allowed are dialled: one good address must not bring a bad one along. */
async function destination(request: KafkaRequest, own: ClusterPolicy | undefined, permissions: Permissions): Promise<Destination> {
  const { override, published, consent, dialer } = permissions;
  const spelled = request.bootstrapServers.filter((server) => parseAddress(server)?.host);
  const given = override ?? own?.connect;
  if (given) return { brokers: given, reach: given.every((broker) => spelled.includes(broker)) ? 'as-keda' : 'as-here', by: 'user' };
  if (own) return { brokers: own.bootstrapServers, reach: 'as-keda', by: 'user' };

  const listed = clusterFor(published, spelled, request.namespace)?.bootstrapServers.map(canonicalAddress) ?? [];
  const named = spelled.filter((server) => consent.named(server));
  if (named.length > 0) return { brokers: named, reach: 'as-keda', by: 'user' };
  const allowed = spelled.filter((server) => consent.allowed(server) || listed.includes(canonicalAddress(server)));
  if (allowed.length > 0) return { brokers: allowed, reach: 'as-keda', by: 'cluster' };
  const inCluster = await Promise.all(spelled.map((server) => dialer.isService(server)));
  const services = spelled.filter((_, index) => inCluster[index]);
  return services.length > 0
    ? { brokers: services, reach: 'services', by: 'cluster' }
    : { brokers: spelled, reach: 'as-keda', by: 'nobody' };
}

/** The `host:port` of an OAuth token endpoint that the user's policy does not list. */
function unlistedEndpoint({ sasl }: Credentials, own: ClusterPolicy | undefined): string | undefined {
  if (sasl?.mechanism !== 'oauthbearer' || own?.oauthTokenEndpoints?.includes(sasl.tokenEndpoint) || !URL.canParse(sasl.tokenEndpoint))
    return undefined;
  const { hostname, port, protocol } = new URL(sasl.tokenEndpoint);
  return `${hostname}:${port || (protocol === 'http:' ? 80 : 443)}`;
}

/** Where a trigger's question may be asked, and as whom. It never rejects. */
export async function routeTrigger(request: KafkaRequest, about: ResolvedObject, permissions: Permissions): Promise<KafkaTarget | Unknown> {
  const { override, policy, consent, dialer, secrets } = permissions;
  const own = clusterFor(policy, request.bootstrapServers, request.namespace);
  const { brokers, reach, by } = await destination(request, own, permissions);
  if (brokers.length === 0) {
    const refused = request.bootstrapServers.length > 0 || about.triggers.some(({ parsed }) => parsed.refusals.length > 0);
    return refused ? noUsableAddress : noAddress;
  }
  const target = (credentials: Credentials): KafkaTarget => ({ name: dialer.register(brokers, reach), brokers, credentials });
  if (own?.credentials !== undefined && own.credentials !== 'trigger') {
    const ours = policyTarget(own);
    return 'state' in ours ? ours : target(ours.credentials);
  }
  // The Kafka that the user names may well be an open listener of the same cluster.
  if (request.credentials.state !== 'known') return override ? target({}) : unreadCredentials(request);

  const credentials = request.credentials.value;
  const endpoint = unlistedEndpoint(credentials, own);
  const allow = `add --allow-host ${brokers.join()}`;
  if ((by !== 'user' || (endpoint && !consent.named(endpoint))) && (await secrets?.wouldSpread(request, about, brokers))) {
    const remedy = `If you trust them with it, ${allow}${endpoint ? ', and the same for the token endpoint' : ''}.`;
    return notListed('The trigger would send a Secret of the cluster to hosts that no stored object sends it to.', remedy);
  }
  const asker = objectName({ kind: about.object.kind, namespace: about.namespace, name: about.name });
  if (by === 'nobody' && !(await consent.ask(asker, 'Kafka', brokers))) {
    return notListed(
      `${brokers.join(', ')} was not dialled: no flag or policy names it, and no such Service was found.`,
      `To allow it, ${allow}.`,
    );
  }
  if (endpoint && !consent.allowed(endpoint) && !(await consent.ask(asker, 'an OAuth token endpoint', [endpoint]))) {
    const remedy = "To allow it, add --allow-host with the endpoint's host.";
    return notListed("The trigger's OAuth token endpoint was not dialled: no flag or policy names it.", remedy, 'oauthTokenEndpointUri');
  }
  return target(credentials);
}
