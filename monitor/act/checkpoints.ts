import type { LogWriter, Message } from '../../facts/kafka/log/writer.ts';
import type { Action, Findings } from './action.ts';

/** Copies each committed offset that has moved. They outlive their group: one that vanished with its region is what they are for. */
export class Checkpoints implements Action {
  readonly what = 'write the checkpoints';
  /** By group, then by topic and partition. */
  private written = new Map<string, Map<string, number[]>>();

  constructor(private readonly writer: Pick<LogWriter, 'write'>) {}

  async act(findings: Findings): Promise<void> {
    const written: typeof this.written = new Map();
    await this.writer.write(this.changes(findings, written));
    this.written = written;
  }

  private *changes({ cluster, reports, lastCommit }: Findings, written: typeof this.written): Iterable<Message> {
    for (const { group, topics } of reports.values()) {
      const byTopic = new Map<string, number[]>();
      written.set(group, byTopic);
      for (const { topic, partitions } of topics) {
        const [before, offsets] = [this.written.get(group)?.get(topic), [] as number[]];
        byTopic.set(topic, offsets);
        for (const { partition } of partitions) {
          const commit = lastCommit(group, topic, partition);
          if (!commit || (offsets[partition] = commit.offset) === before?.[partition]) continue;
          const value = {
            version: 1,
            cluster,
            group,
            topic,
            partition,
            offset: commit.offset,
            time: new Date(commit.committedAt).toJSON(),
          };
          yield { key: JSON.stringify([cluster, group, topic, partition]), value: JSON.stringify(value) };
        }
      }
    }
  }
}
