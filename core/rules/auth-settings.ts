import { requiresTls } from '../address.ts';
import { certificateExpiry } from '../certificate.ts';
import { authenticationParameters } from '../keda/parse/dialects.ts';
import type { Path } from '../objects.ts';
import { settingPath, triggerPath } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';
import { nearMiss, quote } from '../text.ts';

export default defineRule({
  id: 'auth-settings',
  summary: 'TLS or SASL settings are ignored, unsafe or out of date',
  severity: 'warning',
  checkTrigger(trigger, { surroundings }, results) {
    const { doubts, parsed, input, request } = trigger;
    const { parameters, opaque } = input.authentication;
    const { tls, sasl, unsafeSsl } = parsed.security;
    const warn = (about: string, path: Path, message: string, fix: string): void => results.add('warning', { about, path, message, fix });
    const doubt = opaque?.reason ?? doubts.get('tls') ?? doubts.get('sasl');
    if (doubt) results.unchecked(doubt);
    const tlsOff = !tls && !doubts.has('tls');
    const enableTls = 'Set tls to "enable".';

    if (unsafeSsl && tls) {
      warn(
        'unsafeSsl',
        settingPath(trigger, 'unsafeSsl'),
        "unsafeSsl accepts any server's certificate.",
        'Remove unsafeSsl, and supply the parameter ca.',
      );
    }
    if (tlsOff && sasl === 'plaintext')
      warn('plain', settingPath(trigger, 'tls'), 'SASL PLAIN without TLS sends the password in the clear.', enableTls);
    else if (tlsOff && request.bootstrapServers.some(requiresTls)) {
      warn('hosted', settingPath(trigger, 'tls'), 'Confluent Cloud and Event Hubs accept only TLS, and tls is off.', enableTls);
    }
    if (parameters.size === 0) return;

    const path = triggerPath(trigger, 'authenticationRef', 'name');
    const supplies = (...names: string[]): boolean =>
      names.map((name) => parameters.get(name)).some((value) => value && (value.state === 'unknown' || value.text));
    if (sasl === 'none' && !doubts.has('sasl') && supplies('username', 'password')) {
      warn(
        'sasl off',
        path,
        'A username or password is supplied, but sasl is off, so KEDA connects without it.',
        'Set sasl, such as to "scram_sha512".',
      );
    }
    if (sasl.startsWith('scram') && trigger.settings.type === 'apache-kafka' && !(supplies('username') && supplies('password'))) {
      warn('no login', path, 'SCRAM is on, but the username or password is missing.', 'Supply the parameters username and password.');
    }
    if (tlsOff && supplies('ca', 'cert', 'key'))
      warn('tls off', path, 'Certificates are supplied, but tls is off, so KEDA ignores them.', enableTls);

    for (const [name, value] of parameters) {
      if (!authenticationParameters.has(name)) {
        const meant = name === 'authMode' ? 'sasl and tls' : nearMiss(name, authenticationParameters);
        warn(
          quote(name),
          path,
          `KEDA's Kafka scaler ignores the parameter ${quote(name)}.`,
          meant ? `Use ${meant} instead.` : 'Remove the parameter.',
        );
      }
      if (name !== 'ca' && name !== 'cert') continue;
      if (value.state === 'unknown') results.unchecked(value.reason);
      const expiry = value.state === 'text' ? certificateExpiry(value.text, name) : undefined;
      if (expiry !== undefined && expiry < surroundings.now) {
        warn(
          `${name} expired`,
          path,
          `The certificate in ${name} expired on ${new Date(expiry).toISOString().slice(0, 10)}.`,
          'Renew the certificate.',
        );
      }
    }
  },
});
