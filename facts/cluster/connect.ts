// The library's index would also load its generated client for every API group, its WebSocket stack and tar.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { messageOf, UserError } from '../../core/user-error.ts';
import { ClusterClient } from './client.ts';
import type { TransportOptions } from './transport.ts';

/** From a kubeconfig file, else from the pod's ServiceAccount. Undefined outside a pod when no file is given. */
export function connectToCluster(kubeconfigFile: string | undefined, options?: TransportOptions): ClusterClient | undefined {
  const config = new KubeConfig();
  if (kubeconfigFile !== undefined) {
    try {
      config.loadFromFile(kubeconfigFile);
    } catch (error) {
      // A YAML error goes on to quote the file, which holds credentials.
      throw new UserError(`${kubeconfigFile} is not a usable kubeconfig: ${messageOf(error).split('\n', 1).join()}`);
    }
  } else if (process.env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    return undefined;
  }
  return new ClusterClient(config, options);
}
