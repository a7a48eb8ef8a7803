import { asText, dig } from '../../core/objects.ts';
import { messageOf, UserError } from '../../core/user-error.ts';
import type { ClusterClient } from '../cluster/client.ts';
import { settingsConfigMap } from '../cluster/published-settings.ts';
import { hasStatus } from '../cluster/transport.ts';
import { asOverview, type OverviewReader } from './client.ts';
import { overviewPath, tokenHeader } from './overview.ts';

/** Of the Secret and of the Service. */
const name = 'keda-kafka-monitor';
const annotation = 'keda-kafka/monitor-namespace';

/**
 * The chart's monitor, through the API server and with the user's own rights. The cluster names only its namespace, so the token
 * can go nowhere but to the Service that stands beside it.
 */
export async function findMonitor(client: ClusterClient): Promise<OverviewReader | undefined> {
  const settings = await client.get(settingsConfigMap).catch(() => undefined);
  const namespace = asText(dig(settings?.metadata.annotations, annotation));
  if (!namespace || !/^[a-z0-9-]{1,63}$/.test(namespace)) return undefined;
  return async () => {
    try {
      const token = Buffer.from(asText(dig(await client.get({ kind: 'Secret', namespace, name }), 'data', 'token')) ?? '', 'base64')
        .toString()
        .trim();
      const path = `/api/v1/namespaces/${namespace}/services/${name}:http/proxy${overviewPath}`;
      return asOverview(await client.transport.json({ path, headers: { [tokenHeader]: token }, timeoutMs: 10_000 }));
    } catch (error) {
      const why = hasStatus(error, 403) ? `Ask for the Role ${name}-reader in namespace ${namespace}.` : messageOf(error);
      throw new UserError(`The cluster's monitor could not be read. ${why}`);
    }
  };
}
