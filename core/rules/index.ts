import type { Rule } from '../rule.ts';
import annotationInvalid from './annotation-invalid.ts';
import assignorCeiling from './assignor-ceiling.ts';
import authSettings from './auth-settings.ts';
import bootstrapAddress from './bootstrap-address.ts';
import commitNoise from './commit-noise.ts';
import consumerStuck from './consumer-stuck.ts';
import cooldownNoEffect from './cooldown-no-effect.ts';
import fallbackUnsafe from './fallback-unsafe.ts';
import groupMismatch from './group-mismatch.ts';
import hotPartition from './hot-partition.ts';
import idleConsumers from './idle-consumers.ts';
import kafkaAccess from './kafka-access.ts';
import kedaUnhealthy from './keda-unhealthy.ts';
import lagThresholdBand from './lag-threshold-band.ts';
import lagThresholdSlo from './lag-threshold-slo.ts';
import maxOverPartitions from './max-over-partitions.ts';
import maxUnderPartitions from './max-under-partitions.ts';
import metricTypeValue from './metric-type-value.ts';
import minOverPartitions from './min-over-partitions.ts';
import neverWakes from './never-wakes.ts';
import partitionLimitation from './partition-limitation.ts';
import paused from './paused.ts';
import persistentLagBlind from './persistent-lag-blind.ts';
import persistentLagOff from './persistent-lag-off.ts';
import referenceMissing from './reference-missing.ts';
import replicaBounds from './replica-bounds.ts';
import replicasPinned from './replicas-pinned.ts';
import scaleDownWindow from './scale-down-window.ts';
import scaleToZeroCooldown from './scale-to-zero-cooldown.ts';
import schema from './schema.ts';
import sloMeasured from './slo-measured.ts';
import sloMissing from './slo-missing.ts';
import targetConflict from './target-conflict.ts';
import toleranceStall from './tolerance-stall.ts';
import topicMissing from './topic-missing.ts';
import topicName from './topic-name.ts';
import topicUnset from './topic-unset.ts';
import triggerInvalid from './trigger-invalid.ts';
import uncommittedPartitions from './uncommitted-partitions.ts';
import unevenPartitions from './uneven-partitions.ts';
import unknownKey from './unknown-key.ts';
import versionDependent from './version-dependent.ts';
import wakeFlapping from './wake-flapping.ts';

/** Findings of one severity are shown in this order: causes before their effects. */
export const rules: readonly Rule[] = [
  schema,
  triggerInvalid,
  versionDependent,
  unknownKey,
  annotationInvalid,
  bootstrapAddress,
  authSettings,
  referenceMissing,
  topicName,
  topicUnset,
  topicMissing,
  kafkaAccess,
  replicaBounds,
  minOverPartitions,
  idleConsumers,
  maxOverPartitions,
  maxUnderPartitions,
  unevenPartitions,
  toleranceStall,
  assignorCeiling,
  lagThresholdSlo,
  lagThresholdBand,
  sloMissing,
  scaleToZeroCooldown,
  cooldownNoEffect,
  neverWakes,
  persistentLagBlind,
  persistentLagOff,
  partitionLimitation,
  uncommittedPartitions,
  hotPartition,
  groupMismatch,
  metricTypeValue,
  fallbackUnsafe,
  scaleDownWindow,
  targetConflict,
  replicasPinned,
  paused,
  kedaUnhealthy,
  consumerStuck,
  sloMeasured,
  commitNoise,
  wakeFlapping,
];

export const ruleIds: ReadonlySet<string> = new Set(rules.map(({ id }) => id));
