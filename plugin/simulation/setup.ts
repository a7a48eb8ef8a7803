import { scalingSpecOf } from '../../core/keda/scaling-spec.ts';
import { lengthOf, type World } from '../../core/simulate/simulation.ts';
import { simulateWithTimeline } from '../../core/simulate/timeline.ts';
import { unmodelled } from '../../core/simulate/unmodelled.ts';
import { topicNames, withPartitions, worldOf } from '../../core/simulate/world.ts';
import type { Subject } from '../../core/subject.ts';
import { listOf, quote } from '../../core/text.ts';
import { UserError } from '../../core/user-error.ts';
import type { Input } from '../../facts/evaluate.ts';
import { readTraffic } from '../../facts/traffic/read.ts';
import { simulationHtml } from '../../report/simulation/html.ts';
import { simulationJson } from '../../report/simulation/json.ts';
import type { SimulationReport } from '../../report/simulation/model.ts';
import { simulationText } from '../../report/simulation/text.ts';
import { problemText } from '../../report/wording.ts';
import { fromFiles } from '../flags.ts';
import { withScope, type Scope } from '../scope.ts';
import { say, usesColour } from '../terminal.ts';
import type { SimulationFlags } from './flags.ts';

export interface Setup {
  readonly scope: Scope;
  readonly input: Input;
  readonly subject: Subject;
  readonly world: World;
  /** With the object's own settings. */
  readonly report: SimulationReport;
}

export const renderers = {
  text: (report: SimulationReport): string => {
    return simulationText(report, { colour: usesColour(), width: Math.min(Math.max(process.stdout.columns || 103, 40), 127) });
  },
  json: simulationJson,
  html: simulationHtml,
};

function onlyInput({ inputs, problems }: Scope): Input {
  // An unread file may have held the object's KafkaTopic, or the object that was meant.
  if (problems.length > 0) throw new UserError(problems.map(problemText).join('\n'));
  const [input] = inputs;
  if (!input) throw new UserError('There is no ScaledObject with a Kafka trigger to simulate.');
  if (inputs.length === 1) return input;
  const names = inputs.map(({ object, source }) => `${quote(object.metadata.name ?? '')}${source ? ` in ${source.file}` : ''}`);
  throw new UserError(`One object is simulated at a time. Choose among ${listOf(names)}.`);
}

/** Unset when there is no cluster or it will not say; the assumption is then printed as a default. */
async function kubernetesMinor({ cluster }: Scope): Promise<number | undefined> {
  const version = await cluster?.client.transport.json<{ minor?: string }>({ path: '/version' }).catch(() => undefined);
  // Managed clusters write "34+".
  return Number.parseInt(version?.minor ?? '') || undefined;
}

/** Reads the object, its facts and the traffic, and simulates the object as it is. Connections are closed when it returns. */
export async function setUp(name: string | undefined, flags: SimulationFlags): Promise<Setup> {
  if (name === undefined && !fromFiles(flags)) throw new UserError('Name a ScaledObject, or give its file with -f.');
  return withScope(name === undefined ? [] : [name], flags, async (scope) => {
    const input = onlyInput(scope);
    const [evaluation] = await scope.evaluate([input]);
    if (!evaluation) throw new UserError('The object has no Kafka trigger.');
    for (const note of scope.notes()) say(`note: ${note}`);
    const subject = flags.partitions === undefined ? evaluation.subject : withPartitions(evaluation.subject, flags.partitions);
    const refusals = unmodelled(subject);
    if (refusals.length > 0) throw new UserError(`Cannot simulate ${quote(subject.name)}. ${refusals.join(' ')}`);

    const traffic = readTraffic(flags.traffic, topicNames(subject), flags);
    const { world, assumptions } = worldOf(subject, traffic, { ...flags, kubernetesMinor: await kubernetesMinor(scope) });
    const report = {
      object: { kind: subject.object.kind, namespace: subject.namespace, name: subject.name },
      startMs: traffic[0]?.startMs,
      seconds: lengthOf(world),
      drainTime: world.drainTime,
      assumptions,
      current: simulateWithTimeline(scalingSpecOf(subject), world),
    };
    return { scope, input, subject, world, report };
  });
}
