import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Policy } from '../../core/policy/policy.ts';
import { newAuthority, type Authority } from './authority.ts';
import type { Kubernetes } from './kubernetes.ts';
import { freePort, scratchDirectory, startServer, type Server } from './processes.ts';

export const webhookProgram = fileURLToPath(new URL('../../dist/keda-kafka-webhook.js', import.meta.url));

/** Tests may themselves run in a pod, whose cluster and cloud identity are not theirs to use. */
export const isolatedEnvironment = { KUBERNETES_SERVICE_HOST: undefined, AWS_EC2_METADATA_DISABLED: 'true' };

export function sumOfSeries(metrics: string, start: string): number | undefined {
  const lines = metrics.split('\n').filter((line) => line.startsWith(start));
  return lines.length > 0 ? lines.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0) : undefined;
}

export interface WebhookProcess extends Server {
  readonly port: number;
  readonly url: string;
  readonly metricsUrl: string;
  /** The sum of the series whose name and labels start with this text. Undefined when there is none. */
  metric(start: string): Promise<number | undefined>;
}

/** Runs the built program on loopback, whatever addresses the arguments give, and waits until it is ready. */
export async function launchWebhook(args: readonly string[], nodeArgs: readonly string[] = []): Promise<WebhookProcess> {
  const [port, metricsPort] = await Promise.all([freePort(), freePort()]);
  const addresses = [`--listen=127.0.0.1:${port}`, `--metrics-listen=127.0.0.1:${metricsPort}`];
  const server = startServer('webhook', process.execPath, [...nodeArgs, webhookProgram, ...args, ...addresses], {
    env: isolatedEnvironment,
  });
  const metricsUrl = `http://127.0.0.1:${metricsPort}`;
  await server.waitUntil('the webhook to be ready', async () => (await fetch(`${metricsUrl}/readyz`, { method: 'HEAD' })).ok);
  return {
    ...server,
    port,
    url: `https://127.0.0.1:${port}`,
    metricsUrl,
    metric: async (start) => sumOfSeries(await (await fetch(`${metricsUrl}/metrics`)).text(), start),
  };
}

export interface WebhookOptions {
  /** Without one, cluster facts are unknown. */
  readonly kubernetes?: Kubernetes;
  readonly policy?: Policy;
  /** False leaves the API server unaware of the webhook until `register`. */
  readonly register?: boolean;
  readonly args?: readonly string[];
  readonly nodeArgs?: readonly string[];
}

export interface Webhook extends WebhookProcess {
  /** Signed its certificate. */
  readonly authority: Authority;
  readonly policyFile: string;
  /** Resolves once the new policy is in force. */
  setPolicy(policy: Policy): Promise<void>;
  /** Resolves once the API server calls the webhook. */
  register(): Promise<void>;
}

/** Unlike the chart's, it fails closed, so that no test passes because the webhook was not reached. */
function configuration(url: string, authority: Authority): object {
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'keda-kafka' },
    webhooks: [
      {
        name: 'validate.keda-kafka.internal',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Fail',
        timeoutSeconds: 10,
        clientConfig: { url: `${url}/validate`, caBundle: Buffer.from(authority.cert).toString('base64') },
        rules: [
          {
            apiGroups: ['keda.sh'],
            apiVersions: ['v1alpha1'],
            resources: ['scaledobjects', 'scaledjobs'],
            operations: ['CREATE', 'UPDATE'],
          },
        ],
      },
    ],
  };
}

const probe = JSON.stringify({
  apiVersion: 'keda.sh/v1alpha1',
  kind: 'ScaledObject',
  metadata: { name: 'probe', namespace: 'default' },
  spec: { scaleTargetRef: { name: 'probe' }, triggers: [{ type: 'cron', metadata: {} }] },
});

/** One replica with a certificate from files and, given a cluster, its administrator's rights. `ChartInstallation` runs it as in production. */
export async function startWebhook({
  kubernetes,
  policy = {},
  register = true,
  args = [],
  nodeArgs,
}: WebhookOptions = {}): Promise<Webhook> {
  const authority = kubernetes?.authority ?? (await newAuthority());
  const { certFile, keyFile } = await authority.server();
  const policyFile = join(scratchDirectory('policy'), 'policy.yaml');
  let revision = 0;
  const writePolicy = (content: Policy): void => {
    writeFileSync(`${policyFile}.new`, `# Revision ${++revision}\n${JSON.stringify(content, undefined, 2)}\n`);
    renameSync(`${policyFile}.new`, policyFile);
  };
  writePolicy(policy);
  const cluster = kubernetes ? [`--kubeconfig=${kubernetes.kubeconfig}`] : [];
  const running = await launchWebhook(
    [`--tls-cert=${certFile}`, `--tls-key=${keyFile}`, `--policy=${policyFile}`, ...cluster, ...args],
    nodeArgs,
  );

  const reloads = (): number => running.log().split('Reloaded the policy').length;
  const webhook: Webhook = {
    ...running,
    authority,
    policyFile,
    async setPolicy(changed) {
      const before = reloads();
      writePolicy(changed);
      await running.waitUntil('the new policy', () => reloads() > before);
    },
    async register() {
      if (!kubernetes) throw new Error('There is no API server to register with.');
      await kubernetes.apply(configuration(running.url, authority));
      await running.waitUntil('the API server to call the webhook', async () => {
        await kubernetes.kubectl(['create', '--dry-run=server', '--validate=false', '-f', '-'], probe);
        return running.metric('keda_kafka_admissions_total');
      });
    },
  };
  if (kubernetes && register) await webhook.register();
  return webhook;
}
