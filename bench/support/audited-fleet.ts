import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../core/objects.ts';
import { startKafka } from '../../test/lab/kafka.ts';
import { startKubernetes, type Kubernetes } from '../../test/lab/kubernetes.ts';
import { postReview } from '../../test/lab/reviews.ts';
import { startWebhook, type Webhook } from '../../test/lab/webhook.ts';
import { fleetBroker, fleetNamespaces, workloadOf, type Fleet } from './fleet.ts';
import { store } from './store.ts';

function autoscalerOf({ metadata: { name = '', namespace } }: KubeObject): KubeObject {
  const spec = { maxReplicas: 24, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name } };
  return { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata: { name: `keda-hpa-${name}`, namespace }, spec };
}

/** Stores this many objects, each with a Deployment and an HPA, and starts a webhook that audits them. */
export async function startAuditedFleet(
  fleet: Fleet,
  count: number,
  interval: string,
): Promise<{ webhook: Webhook; kubernetes: Kubernetes }> {
  const [kafka, kubernetes] = await Promise.all([startKafka(), startKubernetes()]);
  await kubernetes.createNamespaces(...fleetNamespaces);
  await fleet.createIn(kafka);
  await store(
    kubernetes,
    fleet.objects(count).flatMap((object) => [object, workloadOf(object), autoscalerOf(object)]),
  );
  const policy = { clusters: [{ bootstrapServers: [fleetBroker], connect: [kafka.bootstrap] }] };
  return { kubernetes, webhook: await startWebhook({ kubernetes, policy, register: false, args: [`--audit-interval=${interval}`] }) };
}

/** Times are milliseconds since the epoch. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

export function auditsOf(webhook: Webhook, count: number): Span[] {
  return (webhook.log().match(/^.*"msg":"Audited"}$/gm) ?? []).map((line) => {
    const { time, seconds, objects } = JSON.parse(line) as Record<'time' | 'seconds' | 'objects', number>;
    if (objects < count) throw new Error(`An audit saw ${objects} of ${count} objects.`);
    return { from: time - seconds * 1000, to: time };
  });
}

/** From Linux's /proc: resident now, or at its peak. */
export function mebibytes({ pid }: Webhook, field: 'VmRSS' | 'VmHWM'): number {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** Sends on schedule whether or not earlier reviews were answered, so that a pause counts against every request that meets it. */
export async function sendSteadily(
  webhook: Webhook,
  bodyOf: (index: number) => string,
  perSecond: number,
  seconds: number,
): Promise<Span[]> {
  const agent = new Agent({ keepAlive: true, maxSockets: 16, ca: webhook.authority.cert });
  const send = async (index: number): Promise<Span> => {
    const from = performance.timeOrigin + performance.now();
    const { body } = await postReview(webhook.port, bodyOf(index), { agent });
    if (!body.includes('"allowed":')) throw new Error(`Not a verdict: ${body}`);
    return { from, to: performance.timeOrigin + performance.now() };
  };
  const began = performance.now();
  const answers: Promise<Span>[] = [];
  for (let index = 0; index < perSecond * seconds; index++) {
    await sleep(Math.max(0, began + (1000 * index) / perSecond - performance.now()));
    answers.push(send(index));
  }
  return Promise.all(answers).finally(() => agent.destroy());
}
