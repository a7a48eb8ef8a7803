import { unknown } from '../../core/fact.ts';
import type { Problem } from '../../core/finding.ts';
import { messageOf, UserError } from '../../core/user-error.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import type { World } from '../../facts/evaluate.ts';
import { monitorAt, type OverviewReader } from '../../facts/monitor/client.ts';
import { sampledSource } from '../../facts/monitor/sampling.ts';
import { overviewSource } from '../../facts/monitor/source.ts';
import { readToken } from '../../facts/monitor/token.ts';
import type { ScopeFlags } from '../flags.ts';
import type { LiveKafka } from './kafka.ts';

/** The one that --monitor names or, unless the flags name other facts about Kafka, the cluster's own. */
export async function chooseMonitor(flags: ScopeFlags, client: ClusterClient | undefined): Promise<OverviewReader | undefined> {
  const { monitor, monitorTokenFile } = flags;
  const token = monitorTokenFile === undefined ? undefined : readToken(monitorTokenFile);
  if (monitor) return monitorAt(monitor, () => token);
  if (!client || monitor === false || (flags.observe ?? flags.snapshot ?? flags.bootstrapServer) !== undefined) return undefined;
  return (await import('../../facts/monitor/in-cluster.ts')).findMonitor(client);
}

/** A monitor that was asked for by name and cannot be read is a problem; one that was merely found is not. */
export async function measuredSource(
  flags: ScopeFlags,
  client: ClusterClient | undefined,
  kafka: LiveKafka | undefined,
  problems: Problem[],
): Promise<World['measured']> {
  if (flags.observe !== undefined) {
    if (!kafka) throw new UserError('--observe samples live Kafka: add --live or --bootstrap-server.');
    return sampledSource((...question) => kafka.read(...question), flags.observe);
  }
  const read = await chooseMonitor(flags, client);
  return read?.().then(overviewSource, (error: unknown) => {
    if (flags.monitor) problems.push({ message: messageOf(error) });
    const failure = unknown(messageOf(error));
    return () => failure;
  });
}
