import { Ajv } from 'ajv';
import { durationPattern, parseDuration } from '../../core/duration.ts';
import type { KafkaRequest } from '../../core/kafka.ts';
import { heldAtZero, pausedAtZero } from '../../core/observe/sleep.ts';
import type { Policy } from '../../core/policy/policy.ts';
import { fields, flag, listOf, name, oneOf } from '../../core/schemas/build.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import { WatchedNeighbours } from '../../facts/cluster/watched-neighbours.ts';
import { evaluate } from '../../facts/evaluate.ts';
import { readDocument } from '../../facts/files/documents.ts';
import { inFile, validated } from '../../facts/settings-files.ts';
import type { Logger } from '../../service/log.ts';
import type { WatchEntry } from './watchlist.ts';

interface WatchlistFile {
  readonly groups: readonly { group: string; cluster?: string; topics?: string[]; maxLagAge?: string; sleeps?: boolean }[];
}

const entrySchema = fields(
  { group: name, cluster: name, topics: listOf(name), maxLagAge: { type: 'string', pattern: durationPattern }, sleeps: flag },
  'group',
);
const fileSchema = fields({ apiVersion: oneOf('keda-kafka/v1'), kind: oneOf('Watchlist'), groups: listOf(entrySchema) }, 'groups');

const milliseconds = (seconds: number | undefined): number | undefined => seconds && seconds * 1000;

export function readWatchlist(file: string): WatchEntry[] {
  const { value, source } = readDocument(file);
  const validate = new Ajv({ allErrors: true, verbose: true }).compile<WatchlistFile>(fileSchema);
  return validated(value, validate, inFile(source)).groups.map(({ group, cluster, topics = [], maxLagAge = '', sleeps = false }) => ({
    group,
    cluster,
    topics,
    maxLagAgeMs: milliseconds(parseDuration(maxLagAge)),
    heldAtZero: sleeps,
    wakesAbove: 0,
  }));
}

/** The groups that a cluster's ScaledObjects and ScaledJobs scale on. It reads no Secret, so a name that is kept in one is left out. */
export class ScalerWatch {
  /** Triggers whose group or cluster could not be told. */
  unresolved = 0;
  private readonly neighbours: WatchedNeighbours;
  private everRead = false;

  constructor(client: ClusterClient, log: Logger) {
    const onState = (kind: string, brokenBecause: string | undefined): void => {
      if (brokenBecause !== undefined) log.warn({ kind }, brokenBecause);
      else if (kind === 'ScaledObject') this.everRead = true;
    };
    this.neighbours = new WatchedNeighbours(client, { reader: client, secrets: () => false, maxAgeMs: 60_000, onState });
  }

  async entries(policy: Policy, clusterOf: (request: KafkaRequest) => string | undefined): Promise<WatchEntry[] | undefined> {
    const { neighbours } = this;
    await neighbours.settled();
    if (!this.everRead) return undefined;
    const objects = ['ScaledObject', 'ScaledJob'].flatMap((kind) => [...(neighbours.watches.get(kind)?.values() ?? [])]);
    const evaluations = await evaluate(
      objects.map((object) => ({ object, origin: 'cluster' })),
      { policy, neighbours },
    );
    this.unresolved = 0;
    return evaluations.flatMap(({ subject }) =>
      subject.triggers.flatMap(({ request, settings }): WatchEntry[] => {
        const [cluster, { group, topics }] = [clusterOf(request), request];
        if (cluster === undefined || !group) {
          this.unresolved++;
          return [];
        }
        const object = { namespace: subject.namespace ?? '', name: subject.name };
        const wakesAbove = pausedAtZero(subject) ? Infinity : settings.activationLagThreshold;
        return [
          {
            cluster,
            group,
            topics,
            object,
            wakesAbove,
            maxLagAgeMs: milliseconds(subject.tuning.drainTime),
            heldAtZero: heldAtZero(subject) ?? false,
          },
        ];
      }),
    );
  }
}
