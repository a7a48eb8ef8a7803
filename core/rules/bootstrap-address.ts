import { isLoopback, parseAddress } from '../address.ts';
import { settingPath, show } from '../resolve/trigger.ts';
import { defineRule, setTo } from '../rule.ts';

const scheme = /^[\w+-]{1,32}:\/\//;

export default defineRule({
  id: 'bootstrap-address',
  summary: "KEDA's operator cannot dial a bootstrap server as written",
  severity: 'error',
  settings: ['bootstrapServers'],
  checkTrigger(trigger, { namespace, surroundings: { kedaNamespace } }, results) {
    const servers = trigger.request.bootstrapServers;
    const { key, secret } = trigger.parsed.origins.bootstrapServers;
    const path = settingPath(trigger, key);
    const literal = key === 'bootstrapServers';
    const shown = (server: string): string => show(trigger, 'bootstrapServers', server);

    const malformed = servers.filter((server) => !parseAddress(server)?.port);
    const [first] = malformed;
    if (malformed.some((server) => /[@=]/.test(server))) {
      return results.add('error', {
        path,
        message: 'The address looks like a login or a connection string, so it is not shown; KEDA needs plain host:port.',
        fix: 'Write each server as host:port, and supply credentials through a TriggerAuthentication.',
        excess: malformed.length,
        curableBySibling: !literal,
      });
    }
    if (first !== undefined) {
      const bare = servers.map((server) => server.replace(scheme, ''));
      const curable = literal && bare.every((server) => parseAddress(server)?.port);
      return results.add('error', {
        path,
        message: `${shown(first)} ${scheme.test(first) ? 'starts with a scheme' : 'has no valid port'}; KEDA needs plain host:port.`,
        fix: curable
          ? `Set bootstrapServers to ${shown(bare.join(','))}.`
          : 'Write each server as host:port, such as kafka.example.com:9092.',
        edits: curable ? setTo(path, bare.join(',')) : undefined,
        excess: malformed.length,
        curableBySibling: !literal,
      });
    }

    for (const server of servers) {
      const { host = '', port = 0 } = parseAddress(server) ?? {};
      if (isLoopback(host) || host === '0.0.0.0' || host === '') {
        const message = `${shown(server)} is loopback, which is KEDA's own pod.`;
        return results.add('warning', { path, message, fix: "Use an address that KEDA's operator can reach." });
      }
      if (!/[.:]/.test(host) && namespace !== kedaNamespace) {
        const message = `${shown(server)} is resolved in KEDA's namespace, ${kedaNamespace}, not beside the workload.`;
        const example = secret ? 'HOST.NAMESPACE.svc:PORT' : shown(`${host}.${namespace ?? 'NAMESPACE'}.svc:${port}`);
        return results.add('warning', { path, message, fix: `Add the namespace of the Kafka Service, as in ${example}.` });
      }
    }
  },
});
