// Takes a whole offsets topic through the monitor's stream stage: fetch, checksum, decode, filter and thin. Prints the count and the time.
import { setTimeout as sleep } from 'node:timers/promises';
import { KafkaClient } from '../../facts/kafka/client.ts';
import { newTally, OffsetsDecoder, offsetsTopic } from '../../facts/kafka/log/offsets-topic.ts';
import { LogReader } from '../../facts/kafka/log/reader.ts';
import { GroupStore } from '../../monitor/observe/group-store.ts';
import { createFilter } from '../../monitor/stream/filter.ts';

const started = performance.now();
const tally = newTally();
const store = new GroupStore({ intervalMs: 10_000, window: 10 }, createFilter({ denyGroup: ['console-*'] }), Infinity);
const client = new KafkaClient({ name: 'bench', brokers: process.argv.slice(2), credentials: {} }, { timeoutMs: 60_000 });
const reader = new LogReader(client, { topic: offsetsTopic, from: 'start', waitMs: 10, open: () => new OffsetsDecoder(store, tally) });
reader.assign('all');
while (!reader.hasCaughtUp) await sleep(5);
reader.stop();
console.log(JSON.stringify({ commits: tally.commit, ms: performance.now() - started }));
