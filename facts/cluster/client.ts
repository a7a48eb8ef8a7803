import type { KubeConfig } from '@kubernetes/client-node';
import { createInterface } from 'node:readline';
import type { Reference } from '../../core/neighbours.ts';
import type { KubeObject } from '../../core/objects.ts';
import { Discovery, isPathSegment, pathOf, type Resource } from './resources.ts';
import { ApiError, hasStatus, Transport, type ApiRequest, type TransportOptions } from './transport.ts';

export type Named = Reference & { readonly name: string };

/** Objects of one kind, in one namespace or in all. With a name, only that object. */
export interface Selection extends Reference {
  readonly labelSelector?: string;
}

export interface Page {
  readonly items: KubeObject[];
  readonly resourceVersion: string;
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: KubeObject;
}

interface ListResponse {
  readonly items: KubeObject[] | null;
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

// A watch's pages are small enough that parsing one does not hold up an admission request.
const pageSizes = { watch: 250, list: 500 };

function selectors({ labelSelector, name }: Selection): ApiRequest['query'] {
  return { labelSelector, fieldSelector: name && `metadata.name=${name}` };
}

export function named({ apiVersion, kind, metadata }: KubeObject): Named {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name ?? '' };
}

/** Reads and writes objects of any kind. Every failure is an `ApiError`; a kind that is not served has status 404. */
export class ClusterClient {
  readonly transport: Transport;
  readonly discovery: Discovery;

  constructor(
    config: KubeConfig,
    private readonly options?: TransportOptions,
  ) {
    this.transport = new Transport(config, options);
    this.discovery = new Discovery(this.transport);
  }

  /** The namespace of the current context; in a pod, the pod's own. */
  get namespace(): string {
    const { config } = this.transport;
    return config.getContextObject(config.getCurrentContext())?.namespace ?? 'default';
  }

  /** The same user, with another deadline and connections of its own. */
  withTimeout(timeoutMs: number): ClusterClient {
    return new ClusterClient(this.transport.config, { ...this.options, timeoutMs });
  }

  /** Undefined when it does not exist. */
  async get(reference: Named): Promise<KubeObject | undefined> {
    try {
      return await this.call(reference, {});
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async *pages(selection: Selection, signal?: AbortSignal, size = pageSizes.watch): AsyncGenerator<Page> {
    const resource = await this.resourceOf(selection);
    const path = pathOf(resource, selection.namespace);
    let next: string | undefined;
    do {
      const query = { ...selectors(selection), limit: String(size), continue: next };
      const { items, metadata } = await this.transport.json<ListResponse>({ path, query, signal });
      // Lists of built-in kinds leave these out.
      for (const item of items ?? []) Object.assign(item, { apiVersion: resource.apiVersion, kind: resource.kind });
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      next = metadata.continue;
    } while (next);
  }

  async list(selection: Selection): Promise<KubeObject[]> {
    const objects: KubeObject[] = [];
    for await (const { items } of this.pages(selection, undefined, pageSizes.list)) objects.push(...items);
    return objects;
  }

  /** One watch request, which the server ends after a minute or two. `WatchedObjects` keeps watching. */
  async watch(selection: Selection, resourceVersion: string, onEvent: (event: WatchEvent) => void, signal: AbortSignal): Promise<void> {
    const seconds = 60 + Math.floor(Math.random() * 60);
    const path = pathOf(await this.resourceOf(selection), selection.namespace);
    const query = { ...selectors(selection), watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds: String(seconds) };
    await this.transport.exchange({ path, query, signal, timeoutMs: (seconds + 10) * 1000 }, async (response) => {
      try {
        for await (const line of createInterface({ input: response })) {
          const event = JSON.parse(line) as WatchEvent | { type: 'ERROR'; object: { code: number; message: string } };
          if (event.type === 'ERROR') throw new ApiError(event.object.code, `The API server ended a watch: ${event.object.message}`);
          onEvent(event);
        }
      } finally {
        response.destroy();
      }
    });
  }

  create(object: KubeObject): Promise<KubeObject> {
    return this.call({ ...named(object), name: undefined }, { method: 'POST', body: object });
  }

  /** Fails with 409 unless the object's resourceVersion is still the stored one. */
  update(object: KubeObject): Promise<KubeObject> {
    return this.call(named(object), { method: 'PUT', body: object });
  }

  /** A list is sent as a JSON patch, anything else as a merge patch. */
  patch(reference: Named, patch: object): Promise<KubeObject> {
    const contentType = Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json';
    return this.call(reference, { method: 'PATCH', body: patch, contentType });
  }

  /** Creates the object or sets its fields, by server-side apply. */
  apply(object: KubeObject): Promise<KubeObject> {
    const query = { fieldManager: 'keda-kafka', force: 'true' };
    return this.call(named(object), { method: 'PATCH', body: object, contentType: 'application/apply-patch+yaml', query });
  }

  /** Creates by `apply`, since RBAC can limit that to one name, and cannot so limit `create`. */
  async getOrCreate(blank: KubeObject): Promise<KubeObject> {
    return (await this.get(named(blank))) ?? this.apply(blank);
  }

  /** Succeeds also when the object is already gone. */
  async delete(reference: Named): Promise<void> {
    await this.call(reference, { method: 'DELETE' }).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  }

  close(): void {
    this.transport.close();
  }

  private async call(reference: Reference, request: Omit<ApiRequest, 'path'>): Promise<KubeObject> {
    return this.transport.json({ ...request, path: pathOf(await this.resourceOf(reference), reference.namespace, reference.name) });
  }

  private async resourceOf(reference: Reference): Promise<Resource> {
    if (!isPathSegment(reference.namespace) || !isPathSegment(reference.name)) throw new ApiError(404, 'No object can have that name.');
    const resource = await this.discovery.find(reference);
    if (!resource) throw new ApiError(404, `The cluster does not serve the kind ${reference.kind}.`);
    return resource;
  }
}
