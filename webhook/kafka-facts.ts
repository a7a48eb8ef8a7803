import type { Policy } from '../core/policy/policy.ts';
import { snapshotSource } from '../core/snapshot.ts';
import type { KafkaSource } from '../facts/evaluate.ts';
import { KafkaPool, type ReadOptions, type ReadReport } from '../facts/kafka/pool.ts';
import { policySource } from '../facts/routes.ts';
import { readSnapshot } from '../facts/settings-files.ts';
import type { Logger } from '../service/log.ts';
import { reloadOnChange } from '../service/reload.ts';
import type { Flags } from './flags.ts';
import type { WebhookMetrics } from './metrics.ts';

/** Below a review's first deadline, so that a warning can name the stage that hung. */
const brokerTimeoutMs = 1500;

export type KafkaFor = (policy: Policy, options: ReadOptions) => KafkaSource;

/** Facts from the snapshot when there is one, else from the clusters that the policy lists. */
export async function openKafkaFacts({ snapshot: file, factsMaxAge }: Flags, metrics: WebhookMetrics, log: Logger): Promise<KafkaFor> {
  if (file !== undefined) {
    const snapshot = await reloadOnChange({ what: 'snapshot', files: [file], load: () => snapshotSource(readSnapshot(file)), log });
    return () => snapshot.current;
  }
  const outcomes = new Map<string, ReadReport['outcome']>();
  const onRead = (report: ReadReport): void => {
    const { target: kafkaCluster, outcome } = report;
    metrics.kafkaRead(report);
    if (outcome === outcomes.get(kafkaCluster)) return;
    outcomes.set(kafkaCluster, outcome);
    if (outcome === 'ok') log.info({ kafkaCluster }, 'Kafka was read');
    else log.warn({ kafkaCluster, stage: outcome }, 'Kafka could not be read');
  };
  const pool = new KafkaPool({ maxAgeMs: factsMaxAge, timeoutMs: brokerTimeoutMs, onRead });
  return (policy, options) => policySource(pool, policy, options);
}
