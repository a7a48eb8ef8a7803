import type { KafkaTarget } from '../../core/kafka.ts';
import { heldAtZero } from '../../core/observe/sleep.ts';
import type { GroupDigest } from '../../core/observe/report.ts';
import type { Subject, Trigger } from '../../core/subject.ts';
import { UserError } from '../../core/user-error.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import { evaluate } from '../../facts/evaluate.ts';
import { readPolicy } from '../../facts/settings-files.ts';
import { lagRow, type LagRow } from '../../report/lag.ts';
import { problemText } from '../../report/wording.ts';
import { fromFiles, type ScopeFlags } from '../flags.ts';
import { openCluster } from '../live/cluster.ts';
import { LiveKafka } from '../live/kafka.ts';
import { withScope, type Scope } from '../scope.ts';

export interface Scaler {
  readonly subject: Subject;
  readonly trigger: Trigger;
}

/** What `lag` was asked about, and the ways to it. */
export interface Selection {
  readonly scalers: readonly Scaler[];
  /** Every group of the Kafka, and not only those of the scalers. */
  readonly everyGroup: boolean;
  readonly topic: string | undefined;
  readonly kafka: LiveKafka;
  /** From --bootstrap-server. */
  readonly named: KafkaTarget | undefined;
  readonly client: ClusterClient | undefined;
  readonly problems: readonly string[];
  reload(): Promise<Selection>;
}

export interface SelectionFlags extends ScopeFlags {
  readonly topic?: string;
  readonly allGroups?: boolean;
}

async function fromScope(scope: Scope, flags: SelectionFlags): Promise<Selection> {
  const { kafka, inputs, world, cluster, problems } = scope;
  if (!kafka)
    throw new UserError('Lag is read from live Kafka: with manifests, add --live or --bootstrap-server, and leave out --snapshot.');
  const evaluations = await evaluate(inputs, { ...world, kafka: undefined, measured: undefined });
  return {
    scalers: evaluations.flatMap(({ subject }) => subject.triggers.map((trigger) => ({ subject, trigger }))),
    everyGroup: flags.allGroups ?? flags.topic !== undefined,
    topic: flags.topic,
    kafka,
    named: kafka.named(),
    client: cluster?.client,
    problems: problems.map(problemText),
    reload: async () => fromScope(await scope.reload(), flags),
  };
}

/** When the flags name a Kafka or a monitor and select no object, no cluster is needed. */
export async function withSelection(
  names: readonly string[],
  flags: SelectionFlags,
  work: (selection: Selection) => Promise<void>,
): Promise<void> {
  const selects = names.length > 0 || fromFiles(flags) || (flags.namespace ?? flags.allNamespaces ?? flags.selector) !== undefined;
  if (selects || !(flags.bootstrapServer ?? flags.monitor)) {
    return withScope(names, { ...flags, monitor: false, observe: undefined }, async (scope) => work(await fromScope(scope, flags)));
  }
  const policy = flags.policy === undefined ? {} : readPolicy(flags.policy);
  // Only for a tunnel to a Service.
  const client = flags.bootstrapServer && openCluster(flags, policy)?.client;
  const kafka = new LiveKafka(flags, policy, client);
  const selection: Selection = {
    ...{ scalers: [], everyGroup: true, topic: flags.topic, kafka, named: kafka.named(), client, problems: [] },
    reload: () => Promise.resolve(selection),
  };
  await work(selection).finally(() => {
    kafka.close();
    client?.close();
  });
}

export function scalerName({ subject }: Scaler): string {
  return subject.namespace ? `${subject.namespace}/${subject.name}` : subject.name;
}

function scalerRow(row: LagRow, group: GroupDigest, scaler: Scaler): LagRow {
  const { origins } = scaler.trigger.parsed;
  const asleep = group.observedSeconds > 0 && !group.members && !row.consumeRate && heldAtZero(scaler.subject);
  return {
    ...row,
    cluster: origins.bootstrapServers.secret ?? row.cluster,
    group: origins.consumerGroup.secret ?? row.group,
    topic: origins.topic.secret ?? row.topic,
    objects: [scalerName(scaler)],
    status: asleep ? 'ASLEEP' : row.status,
  };
}

/** A group's rows, one for each of the `scalers` that scale on it. A name that came from a Secret is shown as its reference. */
export function rowsOf(cluster: string, group: GroupDigest, scalers: readonly Scaler[], { everyGroup, topic: only }: Selection): LagRow[] {
  return group.topics.flatMap((topic) => {
    if ((only ?? topic.topic) !== topic.topic) return [];
    const row = lagRow(cluster, group, topic);
    const readers = scalers.filter(({ trigger: { request } }) => request.topics.length === 0 || request.topics.includes(topic.topic));
    return readers.length === 0 && everyGroup ? row : readers.map((scaler) => scalerRow(row, group, scaler));
  });
}
