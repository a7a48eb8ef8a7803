import type { KubeConfig } from '@kubernetes/client-node';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { asList, asRecord, asText, dig } from '../../core/objects.ts';

type Entry = Readonly<Record<string, unknown>>;

function clusterInfo(cluster: Entry): Entry {
  const { extensions, ...rest } = cluster;
  const own = asList(extensions).find((extension) => dig(extension, 'name') === 'client.authentication.k8s.io/exec');
  return { ...rest, config: dig(own, 'extension') };
}

async function runPlugin(exec: Entry, cluster: Entry): Promise<Entry> {
  const command = asText(exec.command) ?? '';
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster) : undefined };
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec }),
  };
  for (const variable of asList(exec.env)) env[String(dig(variable, 'name'))] = String(dig(variable, 'value'));
  const child = spawn(command, asList(exec.args).map(String), { env, stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close').catch(() => {
    throw new Error(`${command} could not be started. ${asText(exec.installHint) ?? ''}`);
  });
  // A parser's message would quote the credential.
  const [credential] = await Promise.all([json(child.stdout).catch(() => undefined), closed]);
  if (child.exitCode !== 0 || !dig(credential, 'status')) throw new Error(`${command} gave no credential.`);
  return asRecord(dig(credential, 'status'));
}

/** Runs a kubeconfig's exec plugin as kubectl does. The library hides the plugin's prompts and gives it no terminal. */
export function execLogin(exec: Entry, cluster: Entry): Parameters<KubeConfig['addAuthenticator']>[0] {
  let status: Promise<Entry> | undefined;
  return {
    isAuthProvider: () => true,
    async applyAuthentication(_user, options) {
      if (status && Date.parse(asText((await status).expirationTimestamp) ?? '') < Date.now() + 60_000) status = undefined;
      const { token, clientCertificateData: cert, clientKeyData: key } = await (status ??= runPlugin(exec, cluster));
      if (cert) Object.assign(options, { cert, key });
      if (typeof token === 'string') Object.assign(options.headers ?? {}, { Authorization: `Bearer ${token}` });
    },
  };
}
