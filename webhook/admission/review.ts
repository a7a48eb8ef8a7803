import type { Evaluation } from '../../core/evaluation.ts';
import type { Finding } from '../../core/finding.ts';
import type { KubeObject } from '../../core/objects.ts';
import { decide, isError, newOrWorse, silentAdmit, type Verdict } from '../../core/policy/verdict.ts';
import { evaluate, type Input, type KafkaSource, type World } from '../../facts/evaluate.ts';
import type { ReadOptions } from '../../facts/kafka/pool.ts';
import type { NeighbourSource } from '../../facts/neighbour-source.ts';
import type { AdmissionRequest } from './request.ts';

/** What one review may consult. */
export interface AdmissionWorld extends Omit<World, 'kafka'> {
  readonly kafka: (options: ReadOptions) => KafkaSource;
  /** A new source that reads the cluster now. Without it, `neighbours` is taken as current. */
  readonly freshNeighbours?: () => NeighbourSource;
}

export interface Outcome extends Verdict {
  /** Also those that the mode keeps quiet. */
  readonly findings: readonly Finding[];
}

export const nothingToJudge: Outcome = { ...silentAdmit, findings: [] };

/** What is left after the first pass is kept for confirming a denial. */
const firstPassShare = 0.6;

/** Stops waiting for the cluster at the deadline, which leaves what was being read unknown. */
function until(deadline: number, source: NeighbourSource, cached?: NeighbourSource): NeighbourSource {
  return {
    get: (reference) => source.get(reference),
    // A declaration only ever softens a verdict, so a cached one may stand in for a failed list.
    kafkaTopics: (topic) => [...source.kafkaTopics(topic), ...(cached?.kafkaTopics(topic) ?? [])],
    scalers: (namespace, kind, name) => source.scalers(namespace, kind, name),
    load(references) {
      const loading = source.load?.(references);
      if (!loading) return undefined;
      let timer: NodeJS.Timeout | undefined;
      const late = new Promise<void>((resolve) => (timer = setTimeout(resolve, Math.max(0, deadline - performance.now()))));
      return Promise.race([loading, late]).finally(() => clearTimeout(timer));
    },
  };
}

function asInput(object: KubeObject): Input {
  return { object, origin: 'admission' };
}

/** Admits on warm facts, and denies only on facts read after the request arrived. Times are those of `performance.now()`. */
export async function review(request: AdmissionRequest, world: AdmissionWorld, arrivedAt: number, budgetMs: number): Promise<Outcome> {
  const { object, oldObject, caller, dryRun } = request;
  if (!object || object.metadata.deletionTimestamp) return nothingToJudge;
  const { policy, kedaVersion, measured, neighbours } = world;
  const conclude = (evaluation: Evaluation, stored: Evaluation | undefined): Outcome => {
    const { denials, deferred, warnings } = decide(evaluation, { policy, caller, stored, dryRun });
    return { denials, deferred, warnings, findings: evaluation.findings };
  };
  const blocks = ({ denials, deferred }: Outcome): boolean => denials.length + deferred.length > 0;

  const firstDeadline = arrivedAt + budgetMs * firstPassShare;
  const cached = neighbours?.load ? until(firstDeadline, neighbours) : neighbours;
  const warmWorld = { policy, kedaVersion, measured, neighbours: cached, kafka: world.kafka({ deadline: firstDeadline }) };
  const inputs = [asInput(object)];
  const [warm] = await evaluate(inputs, warmWorld);
  if (!warm) return nothingToJudge;
  let outcome = conclude(warm, undefined);
  if (blocks(outcome) && oldObject) outcome = conclude(warm, (await evaluate([asInput(oldObject)], warmWorld))[0]);
  if (!blocks(outcome)) return outcome;

  // Errors that stand with no facts at all cannot rest on an old one.
  const [bare] = await evaluate(inputs, { policy, kedaVersion });
  if (newOrWorse([...outcome.denials, ...outcome.deferred], bare?.findings ?? []).length === 0) return outcome;

  const deadline = arrivedAt + budgetMs;
  const fresh = world.freshNeighbours ? until(deadline, world.freshNeighbours(), neighbours) : cached;
  const freshWorld = { ...warmWorld, neighbours: fresh, kafka: world.kafka({ notBefore: arrivedAt, deadline }) };
  const [confirmed = warm, stored] = await evaluate(oldObject ? [...inputs, asInput(oldObject)] : inputs, freshWorld);
  // A workload that could not be read again is judged by Kubernetes' defaults, which must not add an error.
  const unconfirmed = warm.subject.workload.state === 'known' && confirmed.subject.unseen.length > warm.subject.unseen.length;
  const added = new Set(unconfirmed ? newOrWorse(confirmed.findings.filter(isError), warm.findings) : []);
  return conclude({ ...confirmed, findings: confirmed.findings.filter((finding) => !added.has(finding)) }, stored);
}
