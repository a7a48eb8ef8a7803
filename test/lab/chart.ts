import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { asList, asRecord, asText, dig, type KubeObject } from '../../core/objects.ts';
import { startBalancer, type Balancer } from './balancer.ts';
import type { Kubernetes } from './kubernetes.ts';
import { freePort, runOrThrow, scratchDirectory } from './processes.ts';
import { program } from './programs.ts';
import { launchWebhook, type WebhookProcess } from './webhook.ts';

export const chartDirectory = fileURLToPath(new URL('../../manifests/chart', import.meta.url));
const namespace = 'keda-kafka';

type Values = Readonly<Record<string, unknown>>;

/** The chart, installed by real Helm. This class plays the kubelet: its pods are processes, and its Service is a loopback balancer. */
export class ChartInstallation {
  private readonly filesystem = scratchDirectory('pod');

  private constructor(
    private readonly kubernetes: Kubernetes,
    private readonly port: number,
    readonly balancer: Balancer,
  ) {}

  static async install(kubernetes: Kubernetes, values: Values): Promise<ChartInstallation> {
    const port = await freePort();
    const installation = new ChartInstallation(kubernetes, port, await startBalancer(port));
    await installation.upgrade(values);
    return installation;
  }

  /** Running replicas see the new contents of their volumes, but keep their arguments. */
  async upgrade(values: Values, ...flags: string[]): Promise<void> {
    // No proxy runs here, so the Service becomes a name for loopback, where the balancer listens.
    const routeService = (spec: object): Promise<unknown> =>
      this.kubernetes.kubectlOrThrow(['-n', namespace, 'patch', 'service', 'keda-kafka', '--type=merge', '-p', JSON.stringify({ spec })]);
    const args = ['upgrade', '--install', 'keda-kafka', chartDirectory, '-n', namespace, '--create-namespace', '-f', '-', ...flags];
    const stdin = JSON.stringify({ ...values, webhook: { ...asRecord(values.webhook), port: this.port } });
    await runOrThrow(await program('helm'), args, { env: this.kubernetes.env, stdin });
    await routeService({
      type: 'ExternalName',
      externalName: '127.0.0.1',
      clusterIP: null,
      clusterIPs: null,
      ipFamilies: null,
      ipFamilyPolicy: null,
    });
    await this.syncVolumes();
  }

  /** Writes the pod's ConfigMaps and Secrets where its container mounts them. */
  async syncVolumes(): Promise<void> {
    const pod = await this.podSpec();
    for (const { name, mountPath } of asList(dig(pod, 'containers', 0, 'volumeMounts')).map(asRecord)) {
      const volume = asList(pod.volumes).find((candidate) => dig(candidate, 'name') === name);
      const secret = asText(dig(volume, 'secret', 'secretName'));
      const source = await (secret ? this.get('secret', secret) : this.get('configmap', String(dig(volume, 'configMap', 'name'))));
      for (const [key, value] of Object.entries(asRecord(source.data))) {
        const file = join(this.filesystem, String(mountPath), key);
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(`${file}.new`, secret ? Buffer.from(String(value), 'base64') : this.inFilesystem(String(value)));
        renameSync(`${file}.new`, file);
      }
    }
  }

  /** A replica with the chart's arguments and ServiceAccount. Resolves once the balancer sends it requests. */
  async startReplica(): Promise<WebhookProcess> {
    const args = asList(dig(await this.podSpec(), 'containers', 0, 'args')).map((arg) => this.inFilesystem(String(arg)));
    const { kubeconfig } = await this.kubernetes.serviceAccount(namespace, 'keda-kafka');
    const replica = await launchWebhook([...args, `--kubeconfig=${kubeconfig}`]);
    const backend = { port: replica.port, readyUrl: `${replica.metricsUrl}/readyz` };
    this.balancer.backends.add(backend);
    await replica.waitUntil('the balancer to see the replica', () => this.balancer.ready.has(backend));
    return replica;
  }

  private inFilesystem(text: string): string {
    return text.replaceAll('/etc/keda-kafka/', `${this.filesystem}/etc/keda-kafka/`);
  }

  private async get(kind: string, name: string): Promise<KubeObject> {
    return JSON.parse(await this.kubernetes.kubectlOrThrow(['-n', namespace, 'get', kind, name, '-o', 'json'])) as KubeObject;
  }

  private async podSpec(): Promise<Readonly<Record<string, unknown>>> {
    return asRecord(dig(await this.get('deployment', 'keda-kafka'), 'spec', 'template', 'spec'));
  }
}
