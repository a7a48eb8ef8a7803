import type { Policy } from '../core/policy/policy.ts';
import { UserError } from '../core/user-error.ts';
import { readPolicy } from '../facts/settings-files.ts';
import type { Flags } from './flags.ts';

/** The only reason for which the webhook reads a tenant's Secret. */
export function usesTriggerCredentials({ clusters = [] }: Policy): boolean {
  return clusters.some(({ credentials }) => credentials === 'trigger');
}

/** Anyone who can send a review can name any namespace in it, and so have that namespace's Secrets tried. */
export function loadPolicy({ policy: file, clientCa, networkLimitsCallers }: Flags): Policy {
  if (file === undefined) return {};
  const policy = readPolicy(file);
  if (usesTriggerCredentials(policy) && !clientCa && !networkLimitsCallers) {
    throw new UserError(
      `${file}: \`credentials: trigger\` needs callers limited to the API server, by --client-ca or --network-limits-callers.`,
    );
  }
  return policy;
}
