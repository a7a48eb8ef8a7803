import { randomUUID } from 'node:crypto';
import { Ajv } from 'ajv';
import { statuses, type GroupReport } from '../../core/observe/report.ts';
import type { KafkaClient } from '../../facts/kafka/client.ts';
import type { RecordSink } from '../../facts/kafka/log/batches.ts';
import { LogReader } from '../../facts/kafka/log/reader.ts';
import { LogWriter, type Message } from '../../facts/kafka/log/writer.ts';
import type { Action, Findings } from './action.ts';
import type { Alert } from './alerts.ts';

export interface Summary {
  readonly version: 1;
  /** The process that wrote it. */
  readonly writer: string;
  readonly report: GroupReport;
  readonly alerts: readonly Alert[];
}

const [text, number, status] = [{ type: 'string' }, { type: 'number' }, { enum: statuses }];
const list = (items: object): object => ({ type: 'array', items });
/** Later versions may add fields. */
const having = (required: Record<string, object>, optional: readonly string[] = []): object => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...Object.fromEntries(optional.map((field) => [field, number])) },
});
const measures = ['lag', 'lagSeconds', 'produceRate', 'consumeRate', 'commitIntervalSeconds'];
const partition = having({ partition: number, offset: number, status, complete: number }, measures);
const topic = having(
  { topic: text, status, flagged: { type: 'object', additionalProperties: list(number) }, partitions: list(partition) },
  measures,
);
const isSummary = new Ajv().compile<Summary>(
  having({
    version: { const: 1 },
    report: having({ group: text, status, time: number, topics: list(topic) }, ['members']),
    alerts: list(having({ id: text, name: text, startsAt: { type: 'string', pattern: '^\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z$' } })),
  }),
);

/** Each group's latest report and open alerts, keyed by the group: written for others, and read from whoever wrote before or beside us. */
export class SummaryTopic implements Action {
  readonly what = 'write the summary';
  /** Records that were skipped. */
  unreadable = 0;
  private readonly id = randomUUID();
  private readonly writer: LogWriter;
  private readonly reader: LogReader;
  /** Parsed only when taken, since most are replaced before that. Null for a deleted group. */
  private readonly arrived = new Map<string, string | null>();
  private readonly gone = new Set<string>();
  private caughtUp = false;

  constructor(
    connect: () => KafkaClient,
    topicName: string,
    private readonly openAlerts: (group: string) => readonly Alert[],
  ) {
    const ownPrefix = Buffer.from(JSON.stringify({ version: 1, writer: this.id }).slice(0, -1));
    const sink: RecordSink = {
      record: (key, value) => {
        const bytes = value?.slice(value.end - value.at);
        if (key && !bytes?.subarray(0, ownPrefix.length).equals(ownPrefix))
          this.arrived.set(key.text(key.end - key.at), bytes?.toString() ?? null);
      },
      corrupt: () => this.unreadable++,
    };
    this.writer = new LogWriter(connect(), topicName);
    this.reader = new LogReader(connect(), { topic: topicName, from: 'start', waitMs: 250, open: () => sink });
    this.reader.assign('all');
  }

  /** What others wrote since the last call; undefined for a deleted group. Nothing until the topic has been read to its end. */
  *take(): Iterable<[string, Summary | undefined]> {
    this.caughtUp ||= this.reader.hasCaughtUp;
    if (!this.caughtUp) return;
    for (const [group, json] of this.arrived) {
      this.arrived.delete(group);
      const summary = json === null ? undefined : parse(json);
      if (json === null || summary?.report.group === group) yield [group, summary];
      else this.unreadable++;
    }
  }

  groupGone(group: string): void {
    this.gone.add(group);
  }

  async act({ reports }: Findings): Promise<void> {
    // Writing any sooner would replace open alerts that we have yet to take over.
    if (!this.caughtUp) {
      await this.writer.describe();
      if (this.reader.state === 'forbidden') throw new Error('This Kafka user needs Read on the summary topic.');
      return;
    }
    const gone = [...this.gone];
    await this.writer.write(this.messages(gone, reports));
    for (const group of gone) this.gone.delete(group);
  }

  stop(): void {
    this.reader.stop();
  }

  private *messages(gone: readonly string[], reports: Findings['reports']): Iterable<Message> {
    for (const key of gone) yield { key, value: null };
    for (const [key, report] of reports) {
      yield { key, value: JSON.stringify({ version: 1, writer: this.id, report, alerts: this.openAlerts(key) } satisfies Summary) };
    }
  }
}

function parse(json: string): Summary | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return isSummary(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
