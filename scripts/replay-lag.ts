// Replays recordings of KEDA's Kafka scaler, poll after poll, through our model. Usage: replay-lag.ts FILE.jsonl
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { valueOf } from '../core/fact.ts';
import { poll } from '../core/keda/poll.ts';
import { releases } from '../core/keda/versions.ts';
import { snapshotSource } from '../core/snapshot.ts';
import { evaluate } from '../facts/evaluate.ts';

interface Recording {
  readonly type: string;
  readonly metadata: { readonly bootstrapServers: string; readonly consumerGroup: string };
  readonly members: number;
  readonly polls: readonly { readonly topics: Record<string, { end: number[]; committed: number[] }>; readonly keda: unknown }[];
}

async function replay({ type, metadata, members, polls }: Recording, kedaVersion: string): Promise<unknown[]> {
  const object = {
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'ScaledObject',
    metadata: { name: 'replay' },
    spec: { triggers: [{ type, metadata }] },
  };
  const lastCommits: number[] = [];
  const readings: unknown[] = [];
  for (const recorded of polls) {
    const entries = Object.entries(recorded.topics);
    const topics = Object.fromEntries(entries.map(([name, { end }]) => [name, { partitions: end.length, endOffsets: end }]));
    const offsets = Object.fromEntries(entries.map(([name, { committed }]) => [name, committed]));
    const kafka = snapshotSource({
      clusters: [{ bootstrapServers: [metadata.bootstrapServers], topics, groups: { [metadata.consumerGroup]: { members, offsets } } }],
    });
    const [evaluation] = await evaluate([{ object, origin: 'file' }], { policy: {}, kedaVersion, kafka });
    const trigger = evaluation?.subject.triggers[0];
    const reading =
      trigger &&
      valueOf(
        trigger.parsed.refusals.length > 0
          ? trigger.poll
          : poll(trigger.settings, trigger.topics, trigger.group, trigger.counted, lastCommits),
      );
    readings.push(reading && ('error' in reading ? { error: true } : { active: reading.active, metric: reading.metric }));
  }
  return readings;
}

const lines = readFileSync(process.argv[2] ?? 0, 'utf8')
  .trim()
  .split('\n');
let failed = 0;
for (const [index, line] of lines.entries()) {
  const recording = JSON.parse(line) as Recording;
  const expected = recording.polls.map(({ keda }) => keda);
  for (const { version } of releases) {
    const readings = await replay(recording, version);
    if (isDeepStrictEqual(readings, expected)) continue;
    failed++;
    console.log(`line ${index + 1} on ${version}: ${JSON.stringify(readings)}, KEDA gives ${JSON.stringify(expected)}`);
  }
}
console.log(`lag: ${lines.length * releases.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
