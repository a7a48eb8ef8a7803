import { asList, asRecord, dig } from '../../core/objects.ts';
import { UserError } from '../../core/user-error.ts';
import { overviewPath, type Overview } from './overview.ts';

/** Rejects with a UserError. */
export type OverviewReader = () => Promise<Overview>;

const timeoutMs = 10_000;

export function asOverview(body: unknown): Overview {
  const { version, clusters } = asRecord(body);
  const lists = (value: unknown, ...keys: string[]): boolean => keys.every((key) => Array.isArray(dig(value, key)));
  const wellFormed = (cluster: unknown): boolean =>
    lists(cluster, 'bootstrapServers', 'notes', 'groups') && asList(dig(cluster, 'groups')).every((group) => lists(group, 'topics'));
  if (version === 1 && Array.isArray(clusters) && clusters.every(wellFormed)) return body as Overview;
  throw new UserError(
    typeof version === 'number' && version > 1
      ? 'The monitor is newer than this program.'
      : 'The answer is not that of a keda-kafka-monitor.',
  );
}

/** The token is asked for at each request, so that it can be rotated. It never follows a redirect. */
export function monitorAt(base: URL, token: () => string | undefined): OverviewReader {
  const url = `${base.origin}${base.pathname.replace(/\/$/, '')}${overviewPath}`;
  return async () => {
    const bearer = token();
    const headers = bearer === undefined ? undefined : { authorization: `Bearer ${bearer}` };
    const response = await fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(timeoutMs) }).catch(() => {
      throw new UserError(`The monitor at ${base.host} did not answer.`);
    });
    if (response.ok) return asOverview(await response.json().catch(() => undefined));
    await response.body?.cancel();
    const why =
      response.status !== 401 ? `answered ${response.status}` : bearer ? 'refused the token' : 'needs a token: give --monitor-token-file';
    throw new UserError(`The monitor at ${base.host} ${why}.`);
  };
}
