import type { Value } from '../../resolve/value.ts';
import type { PartitionRange, TriggerSettings } from '../settings.ts';
import type { Dialect } from './dialects.ts';
import type { Origin, Parsed, SettingName, TriggerInput } from './input.ts';
import { SettingReader, shown } from './reader.ts';
import { isKafkaVersion, partitionRanges } from './scalars.ts';
import { readSecurity } from './security.ts';

const resetPolicies = ['latest', 'earliest'];

interface Named extends Origin {
  readonly text: string;
}

/** A setting that has a `FromEnv` twin. */
function readNamed(reader: SettingReader, key: string, envKey: string, setting: SettingName): Named {
  const literal = reader.metadata(key);
  const namesVariable = reader.given(reader.input.metadata.get(envKey)) !== false;
  const fromEnv = namesVariable && !(reader.dialect.typed && literal);
  const source: Value = fromEnv ? reader.tidy(reader.input.variables.get(envKey)) : literal;
  const value = reader.text(source, setting);
  const named = { key: fromEnv ? envKey : key, text: value?.text ?? '', secret: value?.secret };
  if (named.text || source?.state === 'unknown') return named;

  if (fromEnv) reader.doubt(setting, `The variable that ${envKey} names is not set.`);
  if (key === 'topic') return named;
  // The hand-written parser lets an empty variable through, but no working client comes of it.
  const reason = fromEnv ? `the variable that ${envKey} names is not set on the workload` : `${key} is missing`;
  const fix = fromEnv ? `Set the variable on the container that KEDA reads, or set ${key}.` : `Set ${key}.`;
  reader.refuse({ key: named.key, cause: 'missing', reason, fix, borrowed: fromEnv }, setting);
  return named;
}

function splitList(reader: SettingReader, text: string): string[] {
  if (!text.includes(',')) return text ? [text] : [];
  return text.split(',').map((item) => (reader.dialect.typed ? item.trim() : item));
}

function readLimitation(reader: SettingReader, hasTopic: boolean): PartitionRange[] | undefined {
  const { typed, type, partition } = reader.dialect;
  const key = 'partitionLimitation';
  const value = reader.text(reader.metadata(key), key);
  if (!value?.text.trim() || !(typed || hasTopic)) return undefined;
  const ranges = partitionRanges(value.text, partition);
  if (!ranges) {
    const compact = value.text.replace(/\s/g, '');
    const replacement = partitionRanges(value.text, (bound) => partition(bound.trim())) ? compact : undefined;
    const reason = `${key} is ${shown(value)}, not a list of numbers and ranges`;
    reader.refuse({ key, cause: 'value', reason, fix: `Write ${key} like "0,2,4-7", with no spaces.`, replacement }, key);
  }
  // Only the typed `kafka` parser tells an empty list from none.
  return hasTopic && (ranges?.length || (typed && type === 'kafka')) ? ranges : undefined;
}

function checkCombinations(reader: SettingReader, settings: TriggerSettings, topicless: boolean): void {
  const isKafka = settings.type === 'kafka';
  const exclude = (key: string, other: string): void => {
    reader.refuse({ key, cause: 'conflict', reason: `${key} and ${other} are both on`, fix: `Remove ${key} or ${other}.` });
  };
  const needTopic = (key: string): void => {
    const borrowed = reader.input.metadata.has('topicFromEnv');
    reader.refuse({ key, cause: 'missing', reason: `${key} needs a topic`, fix: `Set topic, or remove ${key}.`, borrowed });
  };
  if (settings.limitToPartitionsWithLag) {
    if (settings.allowIdleConsumers) exclude('limitToPartitionsWithLag', 'allowIdleConsumers');
    if (topicless) needTopic('limitToPartitionsWithLag');
  }
  if (isKafka && settings.ensureEvenDistributionOfPartitions) {
    if (settings.limitToPartitionsWithLag) exclude('ensureEvenDistributionOfPartitions', 'limitToPartitionsWithLag');
    if (topicless) needTopic('ensureEvenDistributionOfPartitions');
  }
}

function checkVersion(reader: SettingReader): void {
  const value = reader.text(reader.metadata('version'));
  if (!value || isKafkaVersion(value.text.trim())) return;
  const replacement = isKafkaVersion(`${value.text.trim()}.0`) ? `${value.text.trim()}.0` : undefined;
  const reason = `version is ${shown(value)}, not a Kafka version of three numbers`;
  reader.refuse({ key: 'version', cause: 'value', reason, fix: `Write version like "${replacement ?? '3.6.0'}".`, replacement });
}

/** Reads a trigger as one of KEDA's parsers does. */
export function parseTrigger(input: TriggerInput, dialect: Dialect): Parsed {
  const reader = new SettingReader(input, dialect);
  const flag = (key: SettingName): boolean => reader.boolean(key, reader.metadata(key), key);
  const bootstrapServers = readNamed(reader, 'bootstrapServers', 'bootstrapServersFromEnv', 'bootstrapServers');
  const consumerGroup = readNamed(reader, 'consumerGroup', 'consumerGroupFromEnv', 'consumerGroup');
  const topic = readNamed(reader, 'topic', 'topicFromEnv', 'topics');
  const topicSource = topic.key === 'topic' ? input.metadata : input.variables;
  const topicless = !topic.text && topicSource.get(topic.key)?.state !== 'unknown';
  const resetPolicy = reader.metadata('offsetResetPolicy');
  const chosenPolicy = reader.given(resetPolicy) === false ? undefined : resetPolicy;

  const settings: TriggerSettings = {
    type: dialect.type,
    bootstrapServers: splitList(reader, bootstrapServers.text),
    consumerGroup: consumerGroup.text,
    topics: dialect.type === 'kafka' && topic.text ? [topic.text] : splitList(reader, topic.text),
    partitionLimitation: readLimitation(reader, !topicless),
    lagThreshold: reader.integer('lagThreshold', 1, 10),
    activationLagThreshold: reader.integer('activationLagThreshold', 0, 0),
    offsetResetPolicy:
      reader.choice('offsetResetPolicy', chosenPolicy, resetPolicies, 'offsetResetPolicy') === 'earliest' ? 'earliest' : 'latest',
    allowIdleConsumers: flag('allowIdleConsumers'),
    excludePersistentLag: flag('excludePersistentLag'),
    scaleToZeroOnInvalidOffset: flag('scaleToZeroOnInvalidOffset'),
    limitToPartitionsWithLag: flag('limitToPartitionsWithLag'),
    ensureEvenDistributionOfPartitions: flag('ensureEvenDistributionOfPartitions'),
  };
  checkCombinations(reader, settings, topicless);
  if (dialect.type === 'kafka') checkVersion(reader);
  const security = readSecurity(reader);
  const { refusals, doubts, unsure } = reader;
  return { settings, security, refusals, doubts, unsure, origins: { bootstrapServers, consumerGroup, topic } };
}
