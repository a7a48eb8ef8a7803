import { absent, known, unknown, type Fact, type Known, type Unknown } from './fact.ts';
import { mapFailures, type GroupFacts, type KafkaFacts, type KafkaRequest } from './kafka.ts';
import { triggerCredentials } from './keda/credentials.ts';
import type { SettingName } from './keda/parse/input.ts';
import { countPartitions, poll, type Counted, type LiveTopic, type Poll } from './keda/poll.ts';
import { countedPartitions } from './keda/settings.ts';
import type { Measured } from './observe/measured.ts';
import { canonicalAddress } from './address.ts';
import type { ResolvedObject } from './resolve/object.ts';
import type { ResolvedTrigger } from './resolve/trigger.ts';
import { declaredTopic, isLegalTopicName, type Declaration } from './topics.ts';

export interface Topic extends LiveTopic {
  readonly declared: Declaration | undefined;
  /** The larger of the live and the declared count. */
  readonly partitions: Known<number> | Unknown;
}

/** A trigger with what is known of its topics and group. */
export interface Trigger extends ResolvedTrigger {
  readonly request: KafkaRequest;
  readonly facts: KafkaFacts;
  /** The named topics or, with none named, those that KEDA falls back on. */
  readonly topics: readonly Topic[];
  readonly group: Fact<GroupFacts>;
  /** P: how many partitions KEDA counts. Unknown rather than zero. */
  readonly partitions: Known<number> | Unknown;
  /** Why the list of topics cannot be relied on. */
  readonly topicsUnknown: Unknown | undefined;
  readonly counted: Known<Counted> | Unknown;
  readonly poll: Known<Poll> | Unknown;
  /** Set when live facts were wanted and some could not be read. */
  readonly access: Unknown | undefined;
  readonly measured: Fact<Measured>;
}

/** Everything that a rule may read. */
export interface Subject extends ResolvedObject {
  readonly triggers: readonly Trigger[];
  /** The partitions of every distinct topic of the Kafka triggers. */
  readonly allPartitions: Known<number> | Unknown;
}

export interface Gathered {
  readonly request: KafkaRequest;
  readonly facts: KafkaFacts;
  readonly measured: Fact<Measured>;
}

export function kafkaRequest({ namespace }: ResolvedObject, { settings, doubts, parsed, input }: ResolvedTrigger): KafkaRequest {
  const topicsSure = !doubts.has('topics');
  const group = doubts.has('consumerGroup') ? undefined : settings.consumerGroup;
  const discovery = settings.type === 'apache-kafka' ? 'all' : group === undefined ? undefined : 'group';
  const { bootstrapServers, topic, consumerGroup } = parsed.origins;
  return {
    topics: topicsSure ? settings.topics.filter(isLegalTopicName) : [],
    group,
    discover: topicsSure && settings.topics.length === 0 ? discovery : undefined,
    namespace,
    bootstrapServers: doubts.has('bootstrapServers') ? [] : settings.bootstrapServers.map((server) => server.trim()).filter(Boolean),
    secretAddress: bootstrapServers.secret !== undefined,
    secretNames: (topic.secret ?? consumerGroup.secret) !== undefined,
    credentials: triggerCredentials(input, parsed),
  };
}

const topicMissing = unknown('The topic does not exist.');
const declaredDifferently = unknown('Several KafkaTopics give the topic different partition counts.');
const noneCounted = unknown('KEDA counts no partition.');
const metricSettings: readonly SettingName[] = [
  'lagThreshold',
  'activationLagThreshold',
  'offsetResetPolicy',
  'allowIdleConsumers',
  'scaleToZeroOnInvalidOffset',
  'limitToPartitionsWithLag',
  'ensureEvenDistributionOfPartitions',
];

function doubtOf({ doubts }: ResolvedTrigger, ...settings: readonly SettingName[]): Unknown | undefined {
  const reason = doubts.size === 0 ? undefined : settings.map((setting) => doubts.get(setting)).find(Boolean);
  return reason === undefined ? undefined : unknown(reason);
}

function describeTopic(name: string, { neighbours }: ResolvedObject, request: KafkaRequest, facts: KafkaFacts): Topic {
  // Kafka is not asked about a name that it forbids.
  const live = facts.topics.get(name) ?? absent;
  const declared = declaredTopic(neighbours, name, request.bootstrapServers);
  if (live.state === 'known')
    return { name, live, declared, partitions: known(Math.max(live.value.partitions, declared?.partitions ?? 0)) };
  if (declared?.disputed) return { name, live, declared, partitions: declaredDifferently };
  // When Kafka should have answered and did not, the topic may well be larger than its declaration.
  const stands = declared?.partitions !== undefined && (live.state === 'absent' || !live.access);
  return { name, live, declared, partitions: stands ? known(declared.partitions) : live.state === 'absent' ? topicMissing : live };
}

function sumPartitions(topics: Iterable<Topic>, count: (partitions: number) => number): Known<number> | Unknown {
  let sum = 0;
  for (const { partitions } of topics) {
    if (partitions.state === 'unknown') return partitions;
    sum += count(partitions.value);
  }
  return sum > 0 ? known(sum) : noneCounted;
}

function accessFailure({ topics, group, undiscovered }: KafkaFacts): Unknown | undefined {
  for (const topic of topics.values()) {
    const failure = topic.state === 'known' ? topic.value.offsetsUnknown : topic;
    if (failure?.state === 'unknown' && failure.access) return failure;
  }
  if (undiscovered?.access) return undiscovered;
  return group.state === 'unknown' && group.access ? group : undefined;
}

export const secretKafkaUnread = 'The Kafka whose address is in a Secret could not be read.';

/** A failure names the broker, and this one's address came from a Secret. */
function withoutAddress(failure: Unknown): Unknown {
  if (!failure.access) return failure;
  const { stage, field } = failure.access;
  const remedy =
    stage === 'not listed' ? "Add it to the policy's clusters or, in the plugin, name its host with --allow-host." : `Check ${field}.`;
  return unknown(secretKafkaUnread, { stage, field, remedy });
}

function withFacts(resolved: ResolvedObject, trigger: ResolvedTrigger, gathered: Gathered): Trigger {
  const { index, name, raw, input, dialect, readings, parsed, settings, doubts, disputed } = trigger;
  const { request, measured } = gathered;
  const facts = request.secretAddress ? mapFailures(gathered.facts, withoutAddress) : gathered.facts;
  const named = settings.topics.length > 0;
  const topicsUnknown = doubtOf(trigger, 'topics') ?? (named ? undefined : (doubtOf(trigger, 'consumerGroup') ?? facts.undiscovered));
  const distinct = settings.topics.length > 1 ? [...new Set(settings.topics)].filter(Boolean) : settings.topics;
  const topics = topicsUnknown
    ? []
    : (named ? distinct : [...facts.topics.keys()]).map((topic) => describeTopic(topic, resolved, request, facts));
  const group = doubtOf(trigger, 'consumerGroup') ?? facts.group;
  const uncounted = topicsUnknown ?? doubtOf(trigger, 'partitionLimitation');
  const counted = uncounted ?? countPartitions(settings, topics, group);
  const refused = parsed.refusals.length > 0 ? known({ error: 'KEDA refuses the trigger.' }) : undefined;
  // Fields are listed, not spread: this runs on every admission, and a spread here costs more than most rules.
  return {
    index,
    name,
    raw,
    input,
    dialect,
    readings,
    parsed,
    settings,
    doubts,
    disputed,
    request,
    facts,
    topics,
    group,
    topicsUnknown,
    counted,
    measured,
    partitions: uncounted ?? sumPartitions(topics, (partitions) => countedPartitions(settings, partitions)),
    poll: refused ?? uncounted ?? doubtOf(trigger, ...metricSettings) ?? poll(settings, topics, group, counted),
    access: accessFailure(facts),
  };
}

function allPartitions(triggers: readonly Trigger[]): Known<number> | Unknown {
  const [only, second] = triggers;
  if (only && !second) return only.topicsUnknown ?? sumPartitions(only.topics, (partitions) => partitions);
  const distinct = new Map<string, Topic>();
  // Triggers that share a server read one cluster, which is known by the first of them.
  const clusters = new Map<string, number>();
  for (const { topics, topicsUnknown, request, index } of triggers) {
    if (topicsUnknown) return topicsUnknown;
    const servers = request.bootstrapServers.length > 0 ? request.bootstrapServers.map(canonicalAddress) : [''];
    const cluster = servers.map((server) => clusters.get(server)).find((earlier) => earlier !== undefined) ?? index;
    for (const server of servers) clusters.set(server, cluster);
    for (const topic of topics) distinct.set(`${cluster} ${topic.name}`, topic);
  }
  return sumPartitions(distinct.values(), (partitions) => partitions);
}

/** `gathered` holds an entry for each of the object's Kafka triggers, in order. */
export function describeSubject(resolved: ResolvedObject, gathered: readonly Gathered[]): Subject {
  const triggers = resolved.triggers.map((trigger, position) => withFacts(resolved, trigger, gathered[position] as Gathered));
  // Listed and not spread, as in withFacts.
  return {
    object: resolved.object,
    origin: resolved.origin,
    surroundings: resolved.surroundings,
    neighbours: resolved.neighbours,
    isJob: resolved.isJob,
    namespace: resolved.namespace,
    name: resolved.name,
    scaling: resolved.scaling,
    tuning: resolved.tuning,
    doubts: resolved.doubts,
    otherTriggers: resolved.otherTriggers,
    workload: resolved.workload,
    hpa: resolved.hpa,
    missing: resolved.missing,
    unseen: resolved.unseen,
    triggers,
    allPartitions: allPartitions(triggers),
  };
}
