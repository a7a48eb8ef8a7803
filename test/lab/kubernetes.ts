import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { dirname } from 'node:path';
import { newAuthority, type Authority, type KeyFiles } from './authority.ts';
import { labCrds } from './crds.ts';
import { freePort, run, runOrThrow, scratchDirectory, startServer, type Outcome, type Server, writeScratch } from './processes.ts';
import { program } from './programs.ts';

/** Someone who talks to the API server. */
export interface User {
  /** The path of this user's kubeconfig. */
  readonly kubeconfig: string;
  /** KUBECONFIG, and a PATH that starts with the lab's kubectl. */
  readonly env: NodeJS.ProcessEnv;
  /** Runs real kubectl, whatever its exit code. */
  kubectl(args: readonly string[], stdin?: string): Promise<Outcome>;
  /** The stdout of a kubectl command that must succeed. */
  kubectlOrThrow(args: readonly string[], stdin?: string): Promise<string>;
  /** Applies objects that must be admitted. */
  apply(...objects: readonly object[]): Promise<void>;
}

/** The API server, and its administrator. */
export interface Kubernetes extends User {
  readonly url: string;
  /** Signs the API server's certificate, its users', and the client certificate `kube-apiserver` that it shows to webhooks. */
  readonly authority: Authority;
  /** A user with no rights until a test binds some. */
  user(name: string, groups?: readonly string[]): Promise<User>;
  /** Acts as an existing ServiceAccount, with its namespace as the default. */
  serviceAccount(namespace: string, name: string): Promise<User>;
  createNamespaces(...names: readonly string[]): Promise<void>;
  /** Makes the API server's proxy for a Service lead to a process on loopback. */
  serveOnLoopback(namespace: string, service: string, port: { name: string; port: number }): Promise<void>;
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}

export interface KubernetesOptions {
  /** False starts a cluster without KEDA's, Strimzi's and Report's definitions. */
  readonly crds?: boolean;
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');
const certificateLogin = ({ cert, key }: KeyFiles): object => ({ 'client-certificate-data': base64(cert), 'client-key-data': base64(key) });

function userOf(kubectl: string, cluster: object, login: object, namespace = 'default'): User {
  const kubeconfig = writeScratch('kubeconfig', {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: 'lab', user: login }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab', namespace } }],
    'current-context': 'lab',
  });
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: dirname(kubeconfig), PATH: `${dirname(kubectl)}:${process.env.PATH ?? ''}` };
  const kubectlOrThrow: User['kubectlOrThrow'] = (args, stdin) => runOrThrow(kubectl, args, { env, stdin });
  return {
    kubeconfig,
    env,
    kubectl: (args, stdin) => run(kubectl, args, { env, stdin }),
    kubectlOrThrow,
    async apply(...items) {
      await kubectlOrThrow(['apply', '--validate=false', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    },
  };
}

async function startEtcd(): Promise<{ url: string; server: Server }> {
  const url = `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const server = startServer('etcd', await program('etcd'), [
    `--data-dir=${scratchDirectory('etcd-data')}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    '--unsafe-no-fsync',
  ]);
  await server.waitUntil('etcd', async () => (await fetch(`${url}/health`)).ok);
  return { url, server };
}

async function apiServerArguments(port: number, etcdUrl: string, authority: Authority): Promise<string[]> {
  const serving = await authority.server();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const tokenKey = writeScratch('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  const users = [{ name: '*', user: certificateLogin(await authority.client('kube-apiserver')) }];
  const kubeConfigFile = writeScratch('webhook-client', { apiVersion: 'v1', kind: 'Config', users });
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const admission = writeScratch('admission.json', {
    apiVersion,
    kind: 'AdmissionConfiguration',
    plugins: [{ name: 'ValidatingAdmissionWebhook', configuration: { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile } }],
  });
  return [
    `--etcd-servers=${etcdUrl}`,
    `--secure-port=${port}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.96.0.0/16',
    `--tls-cert-file=${serving.certFile}`,
    `--tls-private-key-file=${serving.keyFile}`,
    `--client-ca-file=${authority.certFile}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${tokenKey}`,
    `--service-account-signing-key-file=${tokenKey}`,
    '--authorization-mode=RBAC',
    `--admission-control-config-file=${admission}`,
  ];
}

/** Real etcd and kube-apiserver on loopback. There is no controller manager or kubelet, so no pod runs and nothing is collected. */
export async function startKubernetes({ crds = true }: KubernetesOptions = {}): Promise<Kubernetes> {
  const apiServerProgram = await program('kube-apiserver');
  const kubectl = await program('kubectl');
  const [etcd, authority, port] = await Promise.all([startEtcd(), newAuthority(), freePort()]);
  const url = `https://127.0.0.1:${port}`;
  const cluster = { server: url, 'certificate-authority-data': base64(authority.cert) };
  const adminKeys = await authority.client('admin', ['system:masters']);
  const admin = userOf(kubectl, cluster, certificateLogin(adminKeys));
  const args = await apiServerArguments(port, etcd.url, authority);

  let apiServer: Server | undefined;
  const answers = async (path: string): Promise<boolean> => {
    const request = get(url + path, { ca: authority.cert, cert: adminKeys.cert, key: adminKeys.key, agent: false });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return response.resume().statusCode === 200;
  };
  const startApiServer = async (): Promise<void> => {
    apiServer = startServer('kube-apiserver', apiServerProgram, args);
    await apiServer.waitUntil('kube-apiserver', async () => (await answers('/readyz')) && answers('/api/v1/namespaces/default'));
  };
  const stopApiServer = async (): Promise<void> => {
    await apiServer?.stop();
  };

  await startApiServer();
  if (crds) {
    await admin.apply(...labCrds);
    const resources = labCrds.map(({ metadata }) => metadata.name).join(',');
    await apiServer?.waitUntil('the CRDs', () => admin.kubectlOrThrow(['get', resources, '-o', 'json']));
  }

  return {
    ...admin,
    url,
    authority,
    user: async (name, groups) => userOf(kubectl, cluster, certificateLogin(await authority.client(name, groups))),
    async serviceAccount(namespace, name) {
      const token = await admin.kubectlOrThrow(['create', 'token', name, '-n', namespace, '--duration=24h']);
      return userOf(kubectl, cluster, { token: token.trim() }, namespace);
    },
    createNamespaces: (...names) => admin.apply(...names.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }))),
    stopApiServer,
    startApiServer,
    async restartApiServer() {
      await stopApiServer();
      await startApiServer();
    },
    async serveOnLoopback(namespace, name, port) {
      const [metadata, ip] = [{ name, namespace }, '127.0.0.1'];
      const pod = { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [{ name, image: name }] }, status: { podIP: ip } };
      const subsets = [{ addresses: [{ ip, targetRef: { kind: 'Pod', ...metadata } }], ports: [port] }];
      // Straight into etcd, since the API accepts no endpoint on loopback.
      for (const [folder, object] of Object.entries({
        pods: pod,
        'services/endpoints': { apiVersion: 'v1', kind: 'Endpoints', metadata, subsets },
      })) {
        const entry = { key: base64(`/registry/${folder}/${namespace}/${name}`), value: base64(JSON.stringify(object)) };
        await fetch(`${etcd.url}/v3/kv/put`, { method: 'POST', body: JSON.stringify(entry) });
      }
    },
    async stop() {
      await stopApiServer();
      await etcd.server.stop();
    },
  };
}
