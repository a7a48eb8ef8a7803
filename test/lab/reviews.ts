import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeObject } from '../../core/objects.ts';

/** A review as the API server sends it for `kubectl apply`, with its bookkeeping. */
export function reviewOf(written: KubeObject, index = 0): string {
  const { name, namespace, annotations } = written.metadata;
  const uid = `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`;
  const fieldsV1 = {
    'f:metadata': { 'f:annotations': { '.': {} }, 'f:labels': { '.': {}, 'f:app': {} } },
    'f:spec': { '.': {}, 'f:triggers': {} },
  };
  const metadata = {
    ...written.metadata,
    uid,
    generation: 1,
    creationTimestamp: '2027-01-01T00:00:00Z',
    annotations: { ...annotations, 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(written) },
    managedFields: [
      { manager: 'kubectl-client-side-apply', operation: 'Update', apiVersion: written.apiVersion, fieldsType: 'FieldsV1', fieldsV1 },
    ],
  };
  const kind = { group: 'keda.sh', version: 'v1alpha1', kind: written.kind };
  const resource = { group: 'keda.sh', version: 'v1alpha1', resource: 'scaledobjects' };
  const userInfo = { username: 'deployer', groups: ['system:authenticated'] };
  const request = {
    uid,
    kind,
    resource,
    name,
    namespace,
    operation: 'CREATE',
    userInfo,
    object: { ...written, metadata },
    oldObject: null,
    dryRun: false,
  };
  return JSON.stringify({ kind: 'AdmissionReview', apiVersion: 'admission.k8s.io/v1', request });
}

/** Calls a webhook on loopback directly, as the API server would. */
export async function postReview(port: number, body: string, options: RequestOptions): Promise<{ status: number; body: string }> {
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body), ...(options.headers as object) };
  const outgoing = request({ host: '127.0.0.1', port, path: '/validate', method: 'POST', ...options, headers });
  outgoing.on('error', () => undefined).end(body);
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  return { status: response.statusCode ?? 0, body: await text(response) };
}
