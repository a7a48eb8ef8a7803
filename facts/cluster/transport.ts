import type { KubeConfig } from '@kubernetes/client-node';
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { asText, dig } from '../../core/objects.ts';
import { messageOf, UserError } from '../../core/user-error.ts';

/** The API server refused a request or, with status 0, did not answer it. The message is a sentence for the user. */
export class ApiError extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

export interface TransportOptions {
  /** The deadline of each request; 30 s by default. */
  readonly timeoutMs?: number;
  /** kubectl's --as, --as-group and --as-uid. */
  readonly impersonate?: { readonly user?: string; readonly groups?: readonly string[]; readonly uid?: string };
}

export interface ApiRequest {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: unknown;
  readonly contentType?: string;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

const loginLifetimeMs = 60_000;
const attempts = 4;

async function refusal(response: IncomingMessage): Promise<ApiError> {
  const status = response.statusCode ?? 0;
  const body = await text(response);
  let detail = response.statusMessage;
  try {
    detail = asText(dig(JSON.parse(body), 'message')) ?? detail;
  } catch {
    // A proxy's error page says no more than its status.
  }
  return new ApiError(status, `The API server answered ${status}: ${detail ?? 'no reason given'}`);
}

/** Authenticated requests to the API server, over connections that are kept open. */
export class Transport {
  readonly server: URL;
  private login?: { readonly options: Promise<RequestOptions>; readonly expires: number };
  private connection?: RequestOptions;

  constructor(
    readonly config: KubeConfig,
    private readonly options: TransportOptions = {},
  ) {
    const server = config.getCurrentCluster()?.server;
    if (!server) throw new UserError('The kubeconfig names no current cluster. Choose one with `kubectl config use-context`.');
    this.server = new URL(server);
  }

  async json<T>(request: ApiRequest): Promise<T> {
    return this.exchange(request, async (response) => JSON.parse(await text(response)) as T);
  }

  /** Hands a successful response to `read`. The deadline covers the reading too. */
  async exchange<T>(request: ApiRequest, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const timeoutMs = request.timeoutMs ?? this.options.timeoutMs ?? 30_000;
    const login = await this.credentials();
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const deadline = setTimeout(end, timeoutMs);
    request.signal?.addEventListener('abort', end);
    try {
      request.signal?.throwIfAborted();
      const response = await this.send(request, login, ending.signal);
      if (response.statusCode === 401) this.login = undefined;
      if ((response.statusCode ?? 0) >= 300) throw await refusal(response);
      return await read(response);
    } catch (error) {
      if (error instanceof ApiError) throw error;
      const cause = ending.signal.aborted ? `no answer within ${timeoutMs / 1000}s` : messageOf(error);
      throw new ApiError(0, `The API server at ${this.server.host} could not be read: ${cause}`);
    } finally {
      clearTimeout(deadline);
      request.signal?.removeEventListener('abort', end);
    }
  }

  /** Closes the open connections. Idle ones never keep the process alive. */
  close(): void {
    if (typeof this.connection?.agent === 'object') this.connection.agent.destroy();
  }

  private async send(request: ApiRequest, login: RequestOptions, signal: AbortSignal): Promise<IncomingMessage> {
    const query = Object.entries(request.query ?? {}).filter((entry): entry is [string, string] => Boolean(entry[1]));
    const path = `${this.server.pathname.replace(/\/$/, '')}${request.path}?${new URLSearchParams(query).toString()}`;
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const headers: OutgoingHttpHeaders = {
      ...request.headers,
      ...(login.headers as OutgoingHttpHeaders),
      accept: 'application/json',
      'user-agent': 'keda-kafka',
      ...(body !== undefined && { 'content-type': request.contentType ?? 'application/json', 'content-length': Buffer.byteLength(body) }),
    };
    const start = this.server.protocol === 'http:' ? httpRequest : httpsRequest;
    for (let attempt = 1; ; attempt++) {
      const outgoing = start(this.server, { ...login, method: request.method, path, headers, signal });
      // Once the response has begun, its reader sees the failure.
      outgoing.on('error', () => undefined).end(body);
      try {
        const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
        if (response.statusCode !== 429 || attempt === attempts) return response;
        await sleep(1000 * (Number(response.resume().headers['retry-after']) || 1), undefined, { signal });
      } catch (error) {
        // The server may have closed a kept connection just as we took it.
        if (!outgoing.reusedSocket || signal.aborted || attempt === attempts) throw error;
      }
    }
  }

  /** Shared and remembered, since the library would run an exec plugin for each request. */
  credentials(): Promise<RequestOptions> {
    if (!this.login || this.login.expires < Date.now()) {
      const options = this.logIn().catch((error: unknown) => {
        this.login = undefined;
        throw new ApiError(401, `The kubeconfig's credentials could not be obtained: ${messageOf(error).trim()}`);
      });
      this.login = { options, expires: Date.now() + loginLifetimeMs };
    }
    return this.login.options;
  }

  private async logIn(): Promise<RequestOptions> {
    const { user, groups = [], uid } = this.options.impersonate ?? {};
    const headers: OutgoingHttpHeaders = {};
    const login: RequestOptions = { headers };
    await this.config.applyToHTTPSOptions(login);
    if (user) headers['Impersonate-User'] = user;
    if (groups.length > 0) headers['Impersonate-Group'] = [...groups];
    if (uid) headers['Impersonate-Uid'] = uid;

    // The library makes a new agent each time, and none keeps connections. An agent holds its certificates.
    const previous = this.connection;
    if (previous && String(previous.cert) === String(login.cert) && String(previous.ca) === String(login.ca)) login.agent = previous.agent;
    else Object.assign(login.agent as object, { keepAlive: true, maxFreeSockets: 16 });
    this.connection = login;
    return login;
  }
}
