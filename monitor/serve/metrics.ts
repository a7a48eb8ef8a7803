import { formatAddress } from '../../core/address.ts';
import { statuses, total, type GroupReport, type PartitionReport, type TopicReport } from '../../core/observe/report.ts';
import type { ClusterMonitor } from '../cluster-monitor.ts';
import type { TrackedTopic } from '../observe/topic-store.ts';
import { labels, type Family, type Series } from './exposition.ts';
import type { Served } from './server.ts';

type Value = number | undefined;
type Layout = TrackedTopic['layout'][number];

/** The ways to walk what is known, each giving series with the labels of that level. */
class Walks {
  constructor(
    private readonly clusters: readonly { monitor: ClusterMonitor; groups: readonly GroupReport[]; kafka_cluster: string | undefined }[],
  ) {}

  *cluster(
    read: (monitor: ClusterMonitor, groups: readonly GroupReport[]) => Iterable<readonly [Record<string, string>, Value]>,
  ): Iterable<Series> {
    for (const { monitor, groups, kafka_cluster } of this.clusters) {
      for (const [more, value] of read(monitor, groups)) yield [labels({ kafka_cluster, ...more }), value];
    }
  }

  scalar(read: (monitor: ClusterMonitor) => Value | boolean): Iterable<Series> {
    return this.cluster((monitor) => [[{}, read(monitor) === undefined ? undefined : Number(read(monitor))]]);
  }

  *topicPartition(read: (place: Layout, topic: TrackedTopic) => Value): Iterable<Series> {
    for (const { monitor, kafka_cluster } of this.clusters) {
      for (const [name, topic] of monitor.topicStore.topics) {
        const [before, after] = [labels({ kafka_cluster, partition: '' }).slice(0, -1), labels({ topic: name })];
        for (const place of topic.layout) yield [`${before}${place.partitionId}",${after}`, read(place, topic)];
      }
    }
  }

  *groupTopic(read: (topic: TopicReport) => Value): Iterable<Series> {
    for (const { groups, kafka_cluster } of this.clusters) {
      for (const { group, topics } of groups) {
        for (const topic of topics) yield [labels({ consumergroup: group, kafka_cluster, topic: topic.topic }), read(topic)];
      }
    }
  }

  *groupPartition(read: (row: PartitionReport) => Value): Iterable<Series> {
    for (const { groups, kafka_cluster } of this.clusters) {
      for (const { group, topics } of groups) {
        const before = labels({ consumergroup: group, kafka_cluster, partition: '' }).slice(0, -1);
        for (const { topic, partitions } of topics) {
          const after = labels({ topic });
          for (const row of partitions) yield [`${before}${row.partition}",${after}`, read(row)];
        }
      }
    }
  }
}

type Row = readonly [name: string, help: string, series: Iterable<Series>];

/** kafka_exporter's names and labels. */
function exporterRows(each: Walks): Row[] {
  return [
    ['brokers', 'Brokers in the cluster.', each.scalar(({ topicStore, up }) => (up ? topicStore.brokers.length : undefined))],
    [
      'broker_info',
      'Each broker.',
      each.cluster(({ topicStore }) => topicStore.brokers.map((one) => [{ address: formatAddress(one), id: String(one.nodeId) }, 1])),
    ],
    [
      'topic_partitions',
      'Partitions of the topic.',
      each.cluster(({ topicStore }) => [...topicStore.topics].map(([topic, { layout }]) => [{ topic }, layout.length])),
    ],
    [
      'topic_partition_current_offset',
      'The end offset.',
      each.topicPartition(({ partitionId }, { history }) => history.latest?.ends[partitionId]),
    ],
    [
      'topic_partition_oldest_offset',
      'The start offset.',
      each.topicPartition(({ partitionId }, { startOffsets }) => startOffsets?.[partitionId]),
    ],
    ['topic_partition_leader', "The leader's id.", each.topicPartition(({ leader }) => leader)],
    [
      'topic_partition_leader_is_preferred',
      '1 when the first replica leads.',
      each.topicPartition(({ leader, replicas }) => Number(leader === replicas[0])),
    ],
    ['topic_partition_replicas', 'Replicas.', each.topicPartition(({ replicas }) => replicas.length)],
    ['topic_partition_in_sync_replica', 'Replicas that are in sync.', each.topicPartition(({ isr }) => isr.length)],
    [
      'topic_partition_under_replicated_partition',
      '1 when some are not.',
      each.topicPartition(({ isr, replicas }) => Number(isr.length < replicas.length)),
    ],
    ['consumergroup_current_offset', 'The committed offset.', each.groupPartition(({ offset }) => offset)],
    [
      'consumergroup_current_offset_sum',
      'Committed offsets over the topic.',
      each.groupTopic(({ partitions }) => total(partitions, ({ offset }) => offset)),
    ],
    ['consumergroup_lag', 'Messages not yet committed.', each.groupPartition(({ lag }) => lag)],
    ['consumergroup_lag_sum', 'Messages not yet committed, over the topic.', each.groupTopic(({ lag }) => lag)],
    [
      'consumergroup_members',
      'Members of the group.',
      each.cluster((_, groups) => groups.map(({ group, members }) => [{ consumergroup: group }, members])),
    ],
  ];
}

function readersByTopic({ topicStore }: ClusterMonitor, groups: readonly GroupReport[]): [Record<string, string>, number][] {
  const readers = new Map([...topicStore.topics.keys()].map((topic) => [topic, 0]));
  for (const { topics } of groups) for (const { topic } of topics) readers.set(topic, (readers.get(topic) ?? 0) + 1);
  return [...readers].map(([topic, count]) => [{ topic }, count]);
}

function* partitionsByStatus(_monitor: ClusterMonitor, groups: readonly GroupReport[]): Iterable<[Record<string, string>, Value]> {
  for (const { group, topics } of groups) {
    for (const { topic, partitions } of topics) {
      for (const status of statuses)
        yield [{ consumergroup: group, status, topic }, partitions.filter((row) => row.status === status).length || undefined];
    }
  }
}

function ownRows(each: Walks, { fleet, unresolvedTriggers }: Served): Row[] {
  const alerts = fleet.openAlerts();
  const deliveries = new Map<string, number>();
  for (const { kind, counts } of fleet.receivers) {
    for (const [outcome, count] of Object.entries(counts)) {
      const key = labels({ outcome, receiver: kind.name });
      deliveries.set(key, (deliveries.get(key) ?? 0) + count);
    }
  }
  return [
    [
      'group_status',
      "1 for the status of the group's worst partition.",
      each.cluster((_, groups) => groups.map(({ group, status }) => [{ consumergroup: group, status }, 1])),
    ],
    [
      'group_uncommitted',
      '1 for a watched group of which no commit is known, and which so raises no alert.',
      each.cluster((monitor) => monitor.uncommittedGroups().map((consumergroup) => [{ consumergroup }, 1])),
    ],
    ['group_partitions', 'Partitions in each status.', each.cluster(partitionsByStatus)],
    ['group_lag_seconds', 'The age of the oldest message not yet committed.', each.groupPartition(({ lagSeconds }) => lagSeconds)],
    ['group_produce_rate', 'Messages a second that arrive.', each.groupTopic(({ produceRate }) => produceRate)],
    ['group_consume_rate', 'Messages a second that are committed.', each.groupTopic(({ consumeRate }) => consumeRate)],
    ['group_commit_interval_seconds', 'The time between commits.', each.groupTopic(({ commitIntervalSeconds }) => commitIntervalSeconds)],
    ['topic_groups', 'Groups with commits on the topic.', each.cluster(readersByTopic)],
    ['monitor_up', '1 when Kafka answered in the last interval.', each.scalar(({ up }) => up)],
    ['monitor_last_read_timestamp_seconds', 'When it last did.', each.scalar(({ readAt }) => readAt && readAt / 1000)],
    [
      'monitor_polling',
      '1 while offsets are polled, since the offsets topic cannot be read.',
      each.scalar(({ stream }) => stream.pollingBecause !== undefined),
    ],
    [
      'monitor_trouble',
      '1 for each part that is not working; the log says why.',
      each.cluster(({ troubles }) => troubles.entries().map(([part]) => [{ part }, 1])),
    ],
    ['monitor_groups', 'Groups that this replica watches itself.', each.scalar(({ reports }) => reports.size)],
    ['monitor_intervals_total', 'Intervals completed.', each.scalar(({ intervals }) => intervals)],
    [
      'monitor_records_total',
      'Records of the offsets topic.',
      each.cluster(({ stream }) => Object.entries(stream.tally).map(([kind, count]) => [{ kind }, count])),
    ],
    ['monitor_group_fetches_total', 'Times that a coordinator was asked about a group.', each.scalar(({ fetcher }) => fetcher.asked)],
    [
      'monitor_summary_skipped_total',
      'Records of the summary topic that could not be read.',
      each.scalar(({ summary }) => summary?.unreadable),
    ],
    [
      'monitor_open_alerts',
      'Alerts that this replica holds open.',
      each.scalar(({ name }) => alerts.filter(({ cluster }) => cluster === name).length),
    ],
    ['monitor_notifications_total', 'Alerts delivered, retried and dropped.', deliveries],
    ['monitor_unresolved_triggers', 'Triggers whose group or cluster cannot be told.', [['', unresolvedTriggers()]]],
  ];
}

export function families(served: Served): Family[] {
  const clusters = served.fleet.clusters.map(({ monitor }) => ({ monitor, groups: monitor.groups(), kafka_cluster: monitor.name }));
  // kafka_exporter reads one cluster and has no label for it.
  const asExporter = clusters.length === 1 ? clusters.map((cluster) => ({ ...cluster, kafka_cluster: undefined })) : clusters;
  const named = (prefix: string, rows: readonly Row[]): Family[] =>
    rows.map(([name, help, series]) => ({ name: prefix + name, help, series }));
  return [...named('kafka_', exporterRows(new Walks(asExporter))), ...named('keda_kafka_', ownRows(new Walks(clusters), served))];
}
