// The floor: Fastify parses each review and admits it. Usage: empty-webhook.ts PORT CERT KEY
import { readFileSync } from 'node:fs';
import Fastify from 'fastify';

const [port, certFile = '', keyFile = ''] = process.argv.slice(2);
const app = Fastify({ https: { cert: readFileSync(certFile), key: readFileSync(keyFile) }, keepAliveTimeout: 120_000 });
app.post<{ Body: { request: { uid: string } } }>('/validate', ({ body }) => {
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid: body.request.uid, allowed: true } };
});
await app.listen({ host: '127.0.0.1', port: Number(port) });
console.log('Listening');
