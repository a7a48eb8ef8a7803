import { appendFileSync, existsSync, statSync } from 'node:fs';
import { valueOf } from '../../core/fact.ts';
import type { KafkaTarget } from '../../core/kafka.ts';
import { rounded } from '../../core/observe/report.ts';
import { plural } from '../../core/text.ts';
import { messageOf, UserError } from '../../core/user-error.ts';
import { failuresIn } from '../../facts/kafka/round.ts';
import { print, progress, say } from '../terminal.ts';
import type { Selection } from './selection.ts';
import { safely, targetsOf } from './views.ts';

const header = 'time,messages_per_second\n';

interface Recorded {
  readonly target: KafkaTarget;
  readonly topics: readonly string[];
  readonly show: (reason: string) => string;
}

/** --topic, or the topics of the one object that is selected. */
async function whatToRecord(selection: Selection): Promise<Recorded> {
  const { topic, scalers } = selection;
  const readers = scalers.filter(({ trigger }) => topic !== undefined && trigger.request.topics.includes(topic));
  const problems: string[] = [];
  const [first, second] = await targetsOf({ ...selection, scalers: readers.length > 0 ? readers : scalers }, problems);
  if (!first) throw new UserError(problems[0] ?? 'Traffic is recorded from Kafka itself: name an object, or give --bootstrap-server.');
  if (second && second[0].brokers.join() !== first[0].brokers.join())
    throw new UserError('The objects read several Kafkas: name one object.');
  const topics = topic === undefined ? [...new Set(scalers.flatMap(({ trigger }) => trigger.request.topics))] : [topic];
  if (topics.length === 0 || (topic === undefined && new Set(scalers.map(({ subject }) => subject)).size > 1)) {
    throw new UserError('Say which traffic to record: give --topic, or name one object.');
  }
  return { target: first[0], topics, show: (reason) => safely(reason, first[1]) };
}

/** Messages ever written, or why that could not be read. */
async function countMessages({ kafka }: Selection, { target, topics, show }: Recorded): Promise<number | string> {
  const facts = await kafka.pool.read(target, { topics }, { notBefore: performance.now() });
  const ends = topics.map((topic) => valueOf(facts.topics.get(topic))?.endOffsets);
  if (ends.every((list) => list !== undefined)) return ends.flat().reduce((sum, end) => sum + end, 0);
  return show(failuresIn(facts)[0]?.reason ?? 'The topic does not exist.');
}

/** Each row is on disk as soon as it is known, so a recording can be ended in any way. One that spans a failed read is its average. */
export async function recordTraffic(selection: Selection, file: string, ticks: AsyncIterator<unknown>): Promise<void> {
  if (file !== '-' && existsSync(file) && statSync(file).size > 0)
    throw new UserError(`${file} exists, and a recording never replaces a file.`);
  const write = async (text: string): Promise<boolean> => {
    try {
      return file === '-' ? await print(text) : (appendFileSync(file, text), true);
    } catch (error) {
      throw new UserError(`${file} cannot be written: ${messageOf(error)}`);
    }
  };
  const recorded = await whatToRecord(selection);
  let last: { time: number; count: number } | undefined;
  let [rows, failure] = [0, ''];
  while (!(await ticks.next()).done) {
    const [time, count] = [Date.now(), await countMessages(selection, recorded)];
    if (typeof count === 'string') {
      if (!last) throw new UserError(count);
      if (count !== failure) say(`warning: ${(failure = count)}`);
      continue;
    }
    if (last && Math.floor(time / 1000) <= Math.floor(last.time / 1000)) continue;
    // Offsets fall when the topic is made anew.
    const rate = last && rounded(((count >= last.count ? count - last.count : count) * 1000) / (time - last.time));
    if (!(await write(last ? `${new Date(last.time).toISOString().replace(/\.\d+/, '')},${rate ?? 0}\n` : header))) break;
    if (last) rows++;
    [last, failure] = [{ time, count }, ''];
    if (file !== '-') progress(`Recorded ${plural(rows, 'row')}; Ctrl-C ends`);
  }
  say(`Recorded ${plural(rows, 'row')}${file === '-' ? '' : ` in ${file}`}.`);
}
