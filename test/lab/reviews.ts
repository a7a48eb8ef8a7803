import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';

/** The AdmissionReview that the API server sends when this object is created. */
export function reviewOf(object: object): string {
  const request = { uid: randomUUID(), operation: 'CREATE', userInfo: { username: 'tester' }, object };
  return JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
}

/** Calls a webhook on loopback directly, as the API server would. */
export async function postReview(port: number, body: string, options: RequestOptions): Promise<{ status: number; body: string }> {
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body), ...(options.headers as object) };
  const outgoing = request({ host: '127.0.0.1', port, path: '/validate', method: 'POST', ...options, headers });
  outgoing.on('error', () => undefined).end(body);
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  return { status: response.statusCode ?? 0, body: await text(response) };
}
