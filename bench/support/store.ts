import pLimit from 'p-limit';
import type { KubeObject } from '../../core/objects.ts';
import { connectToCluster } from '../../facts/cluster/connect.ts';
import type { Kubernetes } from '../../test/lab/kubernetes.ts';

/** Creates objects many at a time, which kubectl cannot. */
export async function store(kubernetes: Kubernetes, objects: readonly KubeObject[]): Promise<void> {
  const client = connectToCluster(kubernetes.kubeconfig);
  if (!client) throw new Error('The lab has no kubeconfig.');
  const limit = pLimit(16);
  await Promise.all(objects.map((object) => limit(() => client.create(object))));
  client.close();
}
