import { valueOf } from '../../core/fact.ts';
import { noCommit } from '../../core/kafka.ts';
import { partitionLag, type Reading } from '../../core/keda/metric.ts';
import { countedPlaces, type Counted } from '../../core/keda/poll.ts';
import { isCapped } from '../../core/keda/settings.ts';
import { show } from '../../core/resolve/trigger.ts';
import type { Trigger } from '../../core/subject.ts';
import { listOf, plural } from '../../core/text.ts';

const shownPartitions = 50;
const barWidth = 30;

export function labelled(label: string, text: string): string {
  return `${label.padEnd(9)}${text}`;
}

export function triggerHeading(trigger: Trigger): string {
  const { index, settings, doubts } = trigger;
  const topics = doubts.has('topics')
    ? 'an unknown topic'
    : listOf([...new Set(settings.topics.map((topic) => show(trigger, 'topic', topic)))]);
  const group = doubts.has('consumerGroup') ? 'unknown' : show(trigger, 'consumerGroup', settings.consumerGroup);
  const { state, members } = valueOf(trigger.group) ?? {};
  const facts =
    trigger.group.state === 'absent'
      ? ['no members or commits']
      : [state ?? [], members === undefined ? [] : plural(members, 'member')].flat();
  return `Trigger ${index}: ${topics || 'no topic'}, group ${group}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}`;
}

function partitionTable(trigger: Trigger, { committed }: Counted, ends: readonly number[], lags: readonly number[]): string[] {
  const worstFirst = [...lags.keys()].sort((a, b) => (lags[b] ?? 0) - (lags[a] ?? 0));
  const most = Math.max(1, lags[worstFirst[0] ?? 0] ?? 0);
  const shown = worstFirst.slice(0, shownPartitions).sort((a, b) => a - b);
  const places = countedPlaces(trigger.settings, trigger.topics);
  const severalTopics = trigger.topics.length > 1;
  const rows = shown.map((at) => [
    `${severalTopics ? `${show(trigger, 'topic', places[at]?.topic ?? '')} ` : ''}${places[at]?.partition ?? ''}`,
    committed[at] === noCommit ? 'none' : String(committed[at]),
    String(ends[at]),
    String(lags[at]),
  ]);
  const table = [['PARTITION', 'COMMITTED', 'END', 'LAG'], ...rows];
  const widths = [0, 1, 2, 3].map((column) => Math.max(...table.map((row) => row[column]?.length ?? 0)));
  const bars = ['', ...shown.map((at) => '█'.repeat(Math.ceil((Math.max(0, lags[at] ?? 0) / most) * barWidth)))];
  const lines = table.map((row, index) =>
    `${row.map((cell, column) => cell.padStart(widths[column] ?? 0)).join('  ')}  ${bars[index] ?? ''}`.trimEnd(),
  );
  const hidden = worstFirst.slice(shownPartitions);
  const rest = hidden.reduce((sum, at) => sum + (lags[at] ?? 0), 0);
  return hidden.length > 0 ? [...lines, `and ${plural(hidden.length, 'more partition')}, with a lag of ${rest} in all`] : lines;
}

function counting({ settings }: Trigger, { committed }: Counted, { lag }: Reading): string[] {
  const uncommitted = committed.filter((commit) => commit === noCommit).length;
  const policy =
    settings.offsetResetPolicy === 'latest' ? '1 (offsetResetPolicy is latest)' : 'its end offset (offsetResetPolicy is earliest)';
  const each = settings.scaleToZeroOnInvalidOffset ? '0 (scaleToZeroOnInvalidOffset)' : policy;
  const lines = [
    `${plural(lag, 'message')} on ${plural(committed.length, 'partition')}${settings.partitionLimitation ? ', those of partitionLimitation' : ''}.`,
    uncommitted > 0 && `No commit on ${plural(uncommitted, 'partition')}: each counts as ${each}.`,
    settings.excludePersistentLag &&
      "From KEDA's second read on, a partition whose commit has not moved counts as 0 (excludePersistentLag).",
  ];
  return lines.filter((line) => line !== false).map((line, index) => labelled(index === 0 ? 'Counted' : '', line));
}

function cap({ settings }: Trigger, lags: readonly number[], { counted, metric }: Reading): string {
  const { lagThreshold, limitToPartitionsWithLag, ensureEvenDistributionOfPartitions } = settings;
  if (!isCapped(settings)) return 'None, as allowIdleConsumers is on.';
  const bound = limitToPartitionsWithLag ? lags.filter((lag) => lag > 0).length : lags.length;
  const limit = `${plural(bound, 'partition')}${limitToPartitionsWithLag ? ' with lag' : ''} × lagThreshold ${lagThreshold} = ${bound * lagThreshold}`;
  if (ensureEvenDistributionOfPartitions) return `${limit}. Even distribution rounds up to a divisor of ${lags.length}.`;
  if (metric < counted) return `${limit}, which the lag exceeds.`;
  return counted > bound * lagThreshold ? `${limit}, but KEDA caps only from ${(bound + 1) * lagThreshold}.` : `${limit}, not exceeded.`;
}

/** From the lag of each partition to the metric that KEDA reports. */
export function triggerLines(trigger: Trigger): string[] {
  const { poll, settings, access, parsed } = trigger;
  if (poll.state === 'unknown') return [`Not known. ${poll.reason}${access?.access ? ` ${access.access.remedy}` : ''}`];
  const reading = poll.value;
  if ('error' in reading) return [`KEDA's poll fails. ${reading.error} ${parsed.refusals[0]?.fix ?? ''}`.trimEnd()];
  const counted = valueOf(trigger.counted);
  const ends = valueOf(counted?.end);
  if (!counted || !ends) return [];
  const lags = counted.committed.map((commit, at) => partitionLag(settings, ends[at] ?? 0, commit));
  return [
    ...partitionTable(trigger, counted, ends, lags),
    '',
    ...counting(trigger, counted, reading),
    labelled(
      'Active',
      `${reading.active ? 'Yes' : 'No'}: ${reading.lag} is ${reading.active ? '' : 'not '}above activationLagThreshold ${settings.activationLagThreshold}.`,
    ),
    labelled('Cap', cap(trigger, lags, reading)),
    labelled('Metric', String(reading.metric)),
  ];
}
