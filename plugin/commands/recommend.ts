import { Option, type Command } from 'commander';
import type { Edit } from '../../core/finding.ts';
import type { KubeObject } from '../../core/objects.ts';
import { defaultMargin, recommend as search } from '../../core/simulate/recommend.ts';
import { simulateWithTimeline } from '../../core/simulate/timeline.ts';
import { plural } from '../../core/text.ts';
import { UserError } from '../../core/user-error.ts';
import type { Manifest } from '../../facts/files/manifests.ts';
import { holdsSlo, notesOf, verdictOf } from '../../report/simulation/model.ts';
import { openManifestFile } from '../edit/file.ts';
import { applyEdits } from '../edit/object.ts';
import { block, styleOf } from '../edit/style.ts';
import { exitCodes } from '../exit-codes.ts';
import { addSimulationFlags, numberFrom, type SimulationFlags } from '../simulation/flags.ts';
import { renderers, setUp } from '../simulation/setup.ts';
import { print, progress, say } from '../terminal.ts';

interface RecommendFlags extends SimulationFlags {
  readonly output: keyof typeof renderers | 'yaml';
  readonly write?: boolean;
  readonly margin?: number;
}

const examples = `
Examples:
  kubectl keda-kafka recommend -f so.yaml --partitions 24 --traffic monday.csv --write
  kubectl keda-kafka recommend order-consumer -n orders --traffic monday.csv -o yaml | kubectl apply -f -

Exit codes: 0 the settings hold the SLO, 1 no setting does, 2 could not simulate.`;

/** What the API server and KEDA add to a stored object. */
const serverFields: readonly Edit[] = [
  ['status'],
  ...['managedFields', 'resourceVersion', 'uid', 'generation', 'creationTimestamp', 'finalizers'].map((field) => ['metadata', field]),
  ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration'],
].map((path) => ({ op: 'remove', path }));

function yamlOf(object: KubeObject): string {
  return `${block(object, styleOf('', false, '\n'), '')}\n`;
}

function write({ source, place }: Manifest, edits: readonly Edit[]): void {
  if (edits.length === 0) return;
  const file = openManifestFile(source.file);
  file.apply(place, edits);
  file.save();
  say(`Wrote ${plural(edits.length, 'change')} to ${source.file}.`);
}

async function recommend(name: string | undefined, flags: RecommendFlags): Promise<void> {
  if (flags.write && (!flags.filename || flags.filename.includes('-') || flags.kustomize !== undefined)) {
    throw new UserError('--write edits a file that is named with -f. For any other object, use -o yaml.');
  }
  const { scope, input, subject, world, report: simulated } = await setUp(name, flags);
  progress('Searching for settings');
  const found = search(subject, world, { policy: scope.world.policy, margin: flags.margin ?? defaultMargin, applyEdits });
  const report = { ...simulated, recommended: { ...found, ...simulateWithTimeline(found.scaling, world) } };
  const manifest = scope.manifests.find(({ source }) => source === input.source);

  process.exitCode = holdsSlo(report) ? exitCodes.passed : exitCodes.findings;
  if (flags.output === 'yaml') {
    await print(yamlOf(applyEdits(manifest?.object ?? applyEdits(input.object, serverFields), found.edits)));
    say([`Simulated: ${verdictOf(report)}`, ...notesOf(report)].join('\n'));
  } else {
    await print(renderers[flags.output](report));
  }
  if (flags.write && manifest) write(manifest, found.edits);
}

export function define(command: Command): void {
  const percent = (value: string): number => numberFrom(0, 1000)(value.replace(/%$/, '')) / 100;
  command
    .description('Search for the cheapest settings that hold the SLO on recorded traffic')
    .addOption(
      new Option('-o, --output <format>', 'a report, or yaml for the whole object')
        .choices([...Object.keys(renderers), 'yaml'])
        .default('text'),
    )
    .option('--write', 'make the changes in the file')
    .option('--margin <percent>', `how much busier another day may be (default: ${defaultMargin * 100}%)`, percent);
  addSimulationFlags(command).addHelpText('after', examples).action(recommend);
}
