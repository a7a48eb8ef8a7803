import { Option, type Command } from 'commander';
import { plural } from '../../core/text.ts';
import { UserError } from '../../core/user-error.ts';
import { terminalJson } from '../../report/terminal.ts';
import { addScopeFlags, type ScopeFlags } from '../flags.ts';
import { namesSecret, recordSnapshot } from '../recording.ts';
import { sayWhatWasMissed } from '../reporting.ts';
import { withScope, type Scope } from '../scope.ts';
import { print, say } from '../terminal.ts';
import { yamlText } from '../yaml-text.ts';

interface SnapshotFlags extends ScopeFlags {
  readonly output: 'yaml' | 'json';
}

const examples = `
Examples:
  kubectl keda-kafka snapshot -A > kafka.yaml              What every stored object needs
  kubectl keda-kafka snapshot -f manifests/ > kafka.yaml   What these files need; it implies --live
  kubectl keda-kafka check -f manifests/ --snapshot kafka.yaml

Exit codes: 0 recorded, 2 some facts could not be read, and the snapshot lacks them.`;

async function snapshot(scope: Scope, { output }: SnapshotFlags): Promise<void> {
  const evaluations = await scope.evaluate();
  const triggers = evaluations.flatMap(({ subject }) => subject.triggers);
  sayWhatWasMissed(
    scope,
    triggers.filter((trigger) => !namesSecret(trigger)),
  );
  if (evaluations.length === 0 || !scope.world.kafka)
    throw new UserError('No object with a Kafka trigger was found, so there is nothing to record.');
  const recorded = await recordSnapshot(evaluations, scope.world.kafka);
  await print(output === 'json' ? terminalJson(recorded) : yamlText(recorded));

  const secret = triggers.filter(namesSecret).length;
  if (secret > 0) say(`note: ${plural(secret, 'trigger')} with an address, topic or group from a Secret left out.`);
  const count = (key: 'topics' | 'groups'): number =>
    recorded.clusters.reduce((sum, cluster) => sum + Object.keys(cluster[key] ?? {}).length, 0);
  say(
    `Recorded ${plural(count('topics'), 'topic')} and ${plural(count('groups'), 'group')} of ${plural(recorded.clusters.length, 'Kafka cluster')}.`,
  );
}

export function define(command: Command): void {
  command
    .description('Record the Kafka facts that objects need, for checks with no route to Kafka')
    .argument('[name...]', 'only these objects')
    .addOption(new Option('-o, --output <format>', 'the format of the snapshot').choices(['yaml', 'json']).default('yaml'));
  addScopeFlags(command)
    .addHelpText('after', examples)
    .action((names: string[], flags: SnapshotFlags) => withScope(names, { ...flags, live: true }, (scope) => snapshot(scope, flags)));
}
