import type { Server, ServerOptions } from 'node:https';
import { setImmediate } from 'node:timers/promises';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { parseDuration } from '../../core/duration.ts';
import type { Finding } from '../../core/finding.ts';
import { UserError } from '../../core/user-error.ts';
import { maxBodyBytes, parseReview, type AdmissionRequest } from './request.ts';
import { admitWithWarning, respond } from './response.ts';
import { review, type AdmissionWorld, type Outcome } from './review.ts';

export interface Reviewed {
  readonly request: AdmissionRequest;
  /** `off` and `fault` are admitted unchecked. */
  readonly verdict: 'admitted' | 'warned' | 'denied' | 'off' | 'fault';
  readonly findings: readonly Finding[];
  readonly seconds: number;
  readonly fault?: unknown;
}

export interface AdmissionOptions {
  readonly https: ServerOptions;
  /** Called once for each review, so that it sees one policy from start to end. */
  readonly world: () => AdmissionWorld;
  readonly ready: () => boolean;
  readonly switchedOff: () => boolean;
  readonly onReview: (reviewed: Reviewed) => void;
  /** A request that was no AdmissionReview. */
  readonly onRefusal?: (message: string) => void;
}

const longestBudgetMs = 3000;
const offWarning = 'keda-kafka is switched off, so this object was not checked.';
const faultWarning = 'keda-kafka failed, so this object was not checked; see its log.';

/** The API server says in `?timeout=` how long it will wait, rounded up to a second. */
function budgetMs(timeout: unknown): number {
  const seconds = typeof timeout === 'string' ? parseDuration(timeout) : undefined;
  return Math.min(longestBudgetMs, (seconds ?? Infinity) * 600);
}

function verdictOf({ denials, deferred, warnings }: Outcome): Reviewed['verdict'] {
  if (denials.length > 0) return 'denied';
  return deferred.length + warnings.length > 0 ? 'warned' : 'admitted';
}

let turnEnd: Promise<void> | undefined;

/** Reviews that arrive together are judged together, which keeps the engine in the CPU's caches between socket calls. */
function endOfTurn(): Promise<void> {
  return (turnEnd ??= setImmediate().then(() => (turnEnd = undefined)));
}

async function answer(request: AdmissionRequest, arrivedAt: number, budget: number, options: AdmissionOptions): Promise<string> {
  const report = (verdict: Reviewed['verdict'], findings: readonly Finding[], fault?: unknown): void => {
    options.onReview({ request, verdict, findings, seconds: (performance.now() - arrivedAt) / 1000, fault });
  };
  if (options.switchedOff()) {
    report('off', []);
    return admitWithWarning(request.uid, offWarning);
  }
  try {
    const world = options.world();
    const outcome = await review(request, world, arrivedAt, budget);
    const response = respond(request.uid, outcome, world.policy);
    report(verdictOf(outcome), outcome.findings);
    return response;
  } catch (fault) {
    report('fault', [], fault);
    return admitWithWarning(request.uid, faultWarning);
  }
}

export function createAdmissionServer(options: AdmissionOptions): FastifyInstance<Server> {
  const app = Fastify({
    https: options.https,
    bodyLimit: maxBodyBytes,
    requestTimeout: 30_000,
    // The API server fails open if we close a connection that it still holds (for 90 s), or answer 503 while draining.
    keepAliveTimeout: 120_000,
    return503OnClosing: false,
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (_request, body, done) => done(null, body));
  app.setErrorHandler((error: FastifyError, _request, reply) => {
    const status = error instanceof UserError ? 400 : (error.statusCode ?? 500);
    const message = status === 413 ? `The AdmissionReview is larger than ${maxBodyBytes} bytes.` : error.message;
    options.onRefusal?.(message);
    return reply.code(status).send({ message });
  });

  app.get('/healthz', () => 'ok\n');
  app.get('/readyz', (_request, reply) => (options.ready() ? 'ok\n' : reply.code(503).send('not ready\n')));
  app.post<{ Body: string | undefined; Querystring: { timeout?: unknown } }>('/validate', async ({ body, query }, reply) => {
    const arrivedAt = performance.now();
    await endOfTurn();
    const request = parseReview(body ?? '');
    void reply.header('content-type', 'application/json; charset=utf-8');
    return answer(request, arrivedAt, budgetMs(query.timeout), options);
  });
  return app;
}
