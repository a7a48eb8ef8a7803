import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { KafkaClient } from '../../facts/kafka/client.ts';
import { LogReader } from '../../facts/kafka/log/reader.ts';
import { waitUntil } from '../lab/processes.ts';

/** A window of 3 seconds. */
export const quick = ['--interval=300ms', '--window=10'];

/** Runs a task again and again until the test ends. A failure is only a missed turn. */
export function keepDoing(t, everyMs, task) {
  const loop = { paused: false, ended: false };
  const done = (async () => {
    for (; !loop.ended; await sleep(everyMs, undefined, { ref: false })) if (!loop.paused) await task().catch(() => undefined);
  })();
  t.teardown(() => void (loop.ended = true));
  return Object.assign(loop, { done });
}

/** Sends `count` messages to every partition of each topic, ten times a second. */
export async function startTraffic(t, kafka, partitionsByTopic, count = 3) {
  const producer = kafka.kafkajs.producer({
    createPartitioner:
      () =>
      ({ message }) =>
        message.partition,
    allowAutoTopicCreation: false,
  });
  await producer.connect();
  t.teardown(() => producer.disconnect());
  const topicMessages = Object.entries(partitionsByTopic).map(([topic, partitions]) => ({
    topic,
    messages: Array.from({ length: partitions * count }, (_, index) => ({ partition: index % partitions, value: 'm' })),
  }));
  return keepDoing(t, 100, () => producer.sendBatch({ topicMessages }));
}

/** A group member that commits its position on a timer, moved or not, as Java's does. While `stuckOn` names a partition, that one makes no progress. */
export async function startConsumer(t, kafka, group, topic, { perMessageMs = 0, commitEveryMs = 150, stuckOn = undefined } = {}) {
  const consumer = kafka.kafkajs.consumer({
    groupId: group,
    maxWaitTimeInMs: 100,
    heartbeatInterval: 1000,
    sessionTimeout: 120_000,
    rebalanceTimeout: 5000,
  });
  const positions = new Map();
  const state = { stuckOn, commits: 0, stopped: false, positions };
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    eachMessage: async ({ partition, message }) => {
      if (perMessageMs) await sleep(perMessageMs);
      if (partition !== state.stuckOn || !positions.has(partition)) positions.set(partition, Number(message.offset) + 1);
    },
  });
  const committing = keepDoing(t, commitEveryMs, async () => {
    await consumer.commitOffsets([...positions].map(([partition, offset]) => ({ topic, partition, offset: String(offset) })));
    state.commits++;
  });
  const stop = async () => {
    committing.ended = true;
    await consumer.disconnect();
  };
  t.teardown(stop);
  return Object.assign(state, { stop });
}

/** Takes alerts on loopback. `statuses` are answered first, one for each request. */
export async function startReceiver(t, statuses = []) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const [body, status] = [await json(request), statuses.shift() ?? 200];
    requests.push({ path: request.url, authorization: request.headers.authorization, body, status });
    response.writeHead(status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  const events = () =>
    requests
      .filter(({ status }) => status === 200)
      .flatMap(({ body }) => body.alerts.map(({ status, name, group }) => `${status} ${name} ${group}`));
  return { url: `http://127.0.0.1:${server.address().port}`, requests, events };
}

/** Gives a sink all that a topic holds. */
export async function readTopic(kafka, topic, open) {
  const reader = new LogReader(new KafkaClient(kafka.target(), { timeoutMs: 60_000 }), { topic, from: 'start', waitMs: 50, open });
  reader.assign('all');
  await waitUntil(`the end of ${topic}`, () => reader.hasCaughtUp).finally(() => reader.stop());
}

/** The last value of each key, parsed; null for a deleted one. */
export async function lastValues(kafka, topic) {
  const values = new Map();
  const text = (bytes) => bytes && bytes.text(bytes.end - bytes.at);
  await readTopic(kafka, topic, () => ({
    record: (key, value) => values.set(text(key), JSON.parse(text(value) ?? 'null')),
    corrupt: () => values.set('corrupt', true),
  }));
  return values;
}

export const statusesOf = async (monitor) =>
  Object.fromEntries(Object.entries(await monitor.groups()).map(([name, { status }]) => [name, status]));

/** Waits for these groups to have these statuses at once. Undefined means that the group is not listed. */
export function untilStatuses(monitor, wanted) {
  return monitor.waitUntil(JSON.stringify(wanted), async () => {
    const groups = await monitor.groups();
    if (Object.entries(wanted).every(([group, status]) => groups[group]?.status === status)) return groups;
    throw new Error(
      Object.values(groups)
        .map(({ group, status }) => `${group} ${status}`)
        .join(),
    );
  });
}
