import type { Command } from 'commander';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clusterName } from '../../core/policy/lookup.ts';
import type { Policy } from '../../core/policy/policy.ts';
import type { Trigger } from '../../core/subject.ts';
import { listOf, plural } from '../../core/text.ts';
import { UserError } from '../../core/user-error.ts';
import { describeFileError } from '../../facts/files/text.ts';
import { terminalText } from '../../report/terminal.ts';
import { credentialSecrets, firstPolicy } from '../first-policy.ts';
import { addScopeFlags, everyNamespaceByDefault, type ScopeFlags } from '../flags.ts';
import { sayWhatWasMissed } from '../reporting.ts';
import { withScope } from '../scope.ts';
import { print } from '../terminal.ts';
import { yamlText } from '../yaml-text.ts';

interface InitFlags extends ScopeFlags {
  readonly dir: string;
  readonly force?: boolean;
}

const examples = `
Examples:
  kubectl keda-kafka init
  helm install keda-kafka manifests/chart -n keda-kafka --create-namespace -f keda-kafka-values.yaml

It writes keda-kafka-policy.yaml, and keda-kafka-values.yaml with the same policy for the chart. Neither holds a credential.
Exit codes: 0 written, 2 not written, or written with a baseline that lacks what could not be checked.`;

const review =
  "Written by `kubectl keda-kafka init`. The addresses come from tenants' objects, and the webhook will dial them:\nremove any that you do not know.";

function nextSteps(policy: Policy, triggers: readonly Trigger[]): string[] {
  const { clusters = [], baseline = [] } = policy;
  const unplaced = triggers.filter(({ request }) => request.secretAddress || request.bootstrapServers.length === 0).length;
  const signsIn = (mechanism: string): boolean =>
    clusters.some(({ credentials }) => typeof credentials === 'object' && credentials.sasl === mechanism);
  const secrets = [...credentialSecrets(policy)].map(
    ([name, keys]) => `  kubectl -n keda-kafka create secret generic ${name} ${keys.map((key) => `--from-file=${key}`).join(' ')}`,
  );
  return [
    `${plural(baseline.length, 'error')} in the baseline will only warn. The webhook will dial ${plural(clusters.length, 'Kafka cluster')}; remove any that you do not know.`,
    ...clusters.map(
      (cluster) =>
        `  ${clusterName(cluster)}: ${cluster.bootstrapServers.join(', ')}, for ${listOf(cluster.namespaces ?? ['every namespace'])}`,
    ),
    unplaced > 0 && `Add by hand the Kafka of ${plural(unplaced, 'trigger')} whose address is in a Secret or could not be read.`,
    triggers.some(({ parsed }) => parsed.doubts.has('sasl') || parsed.doubts.has('tls')) &&
      'Check the credentials: some triggers keep sasl or tls where it could not be read.',
    triggers.some(({ parsed }) => parsed.security.sasl === 'gssapi') &&
      'Kerberos is not supported: give such a Kafka `connect` and `credentials` for another listener.',
    signsIn('oauthbearer') && 'Check oauthTokenEndpoint and oauthScopes: what a Secret holds is not copied.',
    signsIn('aws_msk_iam') && "For MSK, add the role of the webhook's ServiceAccount to the values, as in manifests/examples/msk-iam.yaml.",
    secrets.length > 0 && "Give the webhook a Kafka user of its own that may describe topics and groups, in the chart's namespace:",
    ...secrets,
  ].filter((line) => line !== false);
}

async function init(flags: InitFlags): Promise<void> {
  const [policyFile, valuesFile] = [join(flags.dir, 'keda-kafka-policy.yaml'), join(flags.dir, 'keda-kafka-values.yaml')];
  const existing = [policyFile, valuesFile].find((file) => existsSync(file));
  if (existing && !flags.force)
    throw new UserError(`${existing} exists. To replace it, add --force; to build on it, also --policy ${policyFile}.`);

  await withScope([], everyNamespaceByDefault(flags), async (scope) => {
    const evaluations = await scope.evaluate();
    const triggers = evaluations.flatMap(({ subject }) => subject.triggers);
    sayWhatWasMissed(scope, triggers);
    const policy = firstPolicy(evaluations, scope.world.policy, scope.ownPolicy);
    const values = { credentialSecrets: [...credentialSecrets(policy).keys()], policy };
    try {
      mkdirSync(flags.dir, { recursive: true });
      writeFileSync(policyFile, yamlText(policy, review));
      writeFileSync(valuesFile, yamlText(values, review));
    } catch (error) {
      throw new UserError(`${flags.dir}: ${describeFileError(error, 'write')}`);
    }
    const lines = [
      `Wrote ${policyFile} and ${valuesFile}, from ${plural(evaluations.length, 'object')}.`,
      ...nextSteps(policy, triggers),
      `Then install the chart with -f ${valuesFile}.`,
    ];
    await print(`${lines.map(terminalText).join('\n')}\n`);
  });
}

export function define(command: Command): void {
  command
    .description("Write a first policy and the chart's values from the objects in the cluster")
    .option('--dir <folder>', 'where to write the two files', '.')
    .option('--force', 'replace them if they exist');
  addScopeFlags(command).addHelpText('after', examples).action(init);
}
