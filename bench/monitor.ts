import { readFileSync } from 'node:fs';
import { startProxy, type KafkaProxy } from '../test/lab/kafka-stand-ins.ts';
import { startKafka, type LabKafka } from '../test/lab/kafka.ts';
import { startMonitor } from '../test/lab/monitor.ts';
import { runOrThrow } from '../test/lab/processes.ts';
import { figure, median, printTable, verdict } from './harness.ts';
import { commitRound, partitionsPerTopic, topics, withSimulatedTopics } from './monitor/load.ts';

const [only, brief] = [process.argv[2], process.argv.includes('--brief')];
const groups = 5000;
/** Enough to fill every window and every topic's history. */
const intervalsToFill = 35;

async function withKafka<T>(work: (kafka: LabKafka, proxy: KafkaProxy) => Promise<T>): Promise<T> {
  const proxies: KafkaProxy[] = [];
  const advertise = async (_id: number, port: number): Promise<string> => proxies[proxies.push(await startProxy(port)) - 1]?.address ?? '';
  // One segment, so that compaction removes nothing.
  const kafka = await startKafka({
    advertise,
    properties: { 'offsets.topic.segment.bytes': 2 ** 30, 'log.index.size.max.bytes': 2 ** 22 },
  });
  await kafka.createTopics(Object.fromEntries(topics.map((topic) => [topic, partitionsPerTopic])));
  return work(kafka, proxies[0] as KafkaProxy).finally(() => kafka.stop());
}

const onOneCore = (script: string, ...args: readonly string[]): Promise<string> =>
  runOrThrow('taskset', ['-c', '0', 'sh', '-c', script, ...args]);

/** With Java's optimising compiler, which the lab turns off, and less the time to its first record. */
async function consoleConsumerRate(kafka: LabKafka, commits: number): Promise<number> {
  const timeFor = async (count: number): Promise<number> => {
    const formatter = 'org.apache.kafka.tools.consumer.OffsetsMessageFormatter';
    const args = ['--topic', '__consumer_offsets', '--from-beginning', '--formatter', formatter, '--max-messages', String(count)];
    const [java, all] = await kafka.toolCommand('consumer.ConsoleConsumer', [...args, '--consumer-property', 'enable.auto.commit=false']);
    const started = performance.now();
    await onOneCore('exec "$0" "$@" > /dev/null', java, ...all.filter((arg) => !/^-(XX:Tiered|Xmx)/.test(arg)));
    return performance.now() - started;
  };
  return (commits * 1000) / ((await timeFor(commits)) - (await timeFor(1)));
}

async function decodingRow(perBatch: number, rounds: number): Promise<(string | number)[]> {
  return withKafka(async (kafka) => {
    for (let round = 1; round <= rounds; round++) await commitRound(kafka, groups, perBatch, round);
    const written = groups * perBatch * rounds;
    const rates: number[] = [];
    for (let run = 0; run < 3; run++) {
      const output = await onOneCore('exec "$0" --import=tsx bench/monitor/replay.ts "$1"', process.execPath, kafka.bootstrap);
      const { commits, ms } = JSON.parse(output) as { commits: number; ms: number };
      if (commits !== written) throw new Error(`${written} commits were written and ${commits} decoded.`);
      rates.push((commits * 1000) / ms);
    }
    const [ours, theirs] = [median(rates), await consoleConsumerRate(kafka, written)];
    return [written, perBatch, ours, theirs, `${figure(ours / theirs)} ×`, verdict(ours >= 200_000 && ours >= 2 * theirs)];
  });
}

async function sizeRow(count: number): Promise<(string | number)[]> {
  return withKafka(async (kafka, proxy) => {
    proxy.edit = withSimulatedTopics(count - topics.length);
    await commitRound(kafka, count, partitionsPerTopic, Date.now());
    const monitor = await startMonitor([`--bootstrap-server=${proxy.address}`, '--interval=2s']);
    const scrapes: { ms: number; text: string }[] = [];
    for (let done = 0; done < (brief ? 12 : intervalsToFill);) {
      await commitRound(kafka, count, partitionsPerTopic, Date.now() - 5000);
      const started = performance.now();
      const text = await (await monitor.get('/metrics')).text();
      for (const earlier of scrapes) earlier.text = '';
      scrapes.push({ ms: performance.now() - started, text });
      await monitor.groups();
      done = Number(/^keda_kafka_monitor_intervals_total\S* (\d+)/m.exec(text)?.[1]);
    }
    const text = scrapes.at(-1)?.text ?? '';
    const partitions = count * partitionsPerTopic;
    const series = text.match(/^keda_kafka_group_lag_seconds\{/gm)?.length;
    if (series !== partitions) throw new Error(`The monitor shows ${series ?? 0} of ${partitions} partitions.`);
    const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${monitor.pid}/status`, 'utf8'))?.[1]) / 1024;
    await monitor.stop();
    const times = scrapes.slice(scrapes.length >> 1).map(({ ms }) => ms);
    return [count, partitions, peak, text.length / 2 ** 20, Math.min(...times), median(times), verdict(peak < 512)];
  });
}

if (only !== 'size') {
  const header = ['Commits', 'In each batch', 'Ours, a second', "Kafka's console consumer", 'Ratio', '200,000 and 2 ×'];
  printTable('Monitor: reading the offsets topic on one core', header, [
    await decodingRow(20, brief ? 5 : 30),
    await decodingRow(1, brief ? 20 : 120),
  ]);
}
if (only !== 'decoding') {
  const header = [
    'Groups',
    'Partitions',
    'Peak memory, MiB',
    '/metrics, MiB',
    '/metrics, quickest ms',
    '/metrics, median ms',
    'Under 512 MiB',
  ];
  const title = 'Monitor: size, with real commits (end offsets, and all but 1,000 of the topic partitions, are simulated by a proxy)';
  printTable(title, header, [...(brief ? [] : [await sizeRow(groups / 10)]), await sizeRow(groups)]);
}
