import type { Evaluation } from '../core/evaluation.ts';
import { unknown, type Fact } from '../core/fact.ts';
import { judge } from '../core/judge.ts';
import { unknownFacts, type KafkaFacts, type KafkaRequest } from '../core/kafka.ts';
import { chooseKeda, type KedaChoice } from '../core/keda/versions.ts';
import type { Neighbours, Reference } from '../core/neighbours.ts';
import { ObjectStore, referenceKey, scaleTarget } from '../core/object-store.ts';
import { asText, hasKafkaTrigger, type KubeObject, type Origin } from '../core/objects.ts';
import type { Measured } from '../core/observe/measured.ts';
import { defaultKedaNamespace } from '../core/policy/lookup.ts';
import type { Policy } from '../core/policy/policy.ts';
import { resolveObject, type ResolvedObject, type Surroundings } from '../core/resolve/object.ts';
import { awaitsSubstitution } from '../core/resolve/value.ts';
import type { Source } from '../core/source.ts';
import { describeSubject, kafkaRequest, type Gathered } from '../core/subject.ts';
import type { NeighbourSource } from './neighbour-source.ts';

export interface Input {
  readonly object: KubeObject;
  readonly origin: Origin;
  readonly source?: Source;
  /** Puts the objects applied together with this one in front of the world's. */
  readonly layer?: (behind: Neighbours) => Neighbours;
}

/** Called for every trigger in one tick, so that a source can batch. It never rejects. */
export type FactSource<T> = (request: KafkaRequest, about: ResolvedObject) => T | Promise<T>;
export type KafkaSource = FactSource<KafkaFacts>;

/** Where facts come from. What is left out is unknown. */
export interface World {
  readonly policy: Policy;
  /** From a flag or the cluster; the policy's when unset. Callers decide which of those wins. */
  readonly kedaVersion?: string;
  readonly metricsApiDown?: boolean;
  readonly neighbours?: NeighbourSource;
  readonly kafka?: KafkaSource;
  readonly measured?: FactSource<Fact<Measured>>;
}

export function kedaOf({ kedaVersion, policy }: World): KedaChoice {
  return chooseKeda(kedaVersion ?? policy.kedaVersion);
}

const noCluster: NeighbourSource = new ObjectStore('The workload or credentials are not among the files, and no cluster was asked.');
const noKafka = unknown('Kafka was not asked.');
const unmeasured = unknown('Nothing was measured over time.');
/** A workload or TriggerAuthentication, then the Secrets that those name, each of which may reveal that another is needed. */
const maxRounds = 8;

type Resolver = (input: Input, neighbours: Neighbours) => ResolvedObject;

/** Resolves, reads what turned out to be needed, and resolves again until nothing more is. With all at hand, it does not wait. */
function resolveLoading(
  inputs: readonly Input[],
  resolve: Resolver,
  source: NeighbourSource,
): ResolvedObject[] | Promise<ResolvedObject[]> {
  const asked = new Set<string>();
  let wanted: Reference[] = [];
  const want = (reference: Reference): void => {
    if (asked.size < asked.add(referenceKey(reference)).size) wanted.push(reference);
  };
  const recording: Neighbours = {
    get(reference) {
      const fact = source.get(reference);
      if (fact.state === 'unknown') want(reference);
      return fact;
    },
    kafkaTopics: (topic) => source.kafkaTopics(topic),
    scalers: (namespace, kind, name) => source.scalers(namespace, kind, name),
  };
  want({ kind: 'KafkaTopic' });
  for (const { object } of inputs)
    if (object.kind === 'ScaledObject') want({ kind: 'ScaledObject', namespace: asText(object.metadata.namespace) });

  const attempt = (round: number): ResolvedObject[] | Promise<ResolvedObject[]> => {
    const resolved = inputs.map((input) => resolve(input, recording));
    const loading = round < maxRounds && wanted.length > 0 ? source.load?.(wanted) : undefined;
    wanted = [];
    return loading ? loading.then(() => attempt(round + 1)) : resolved;
  };
  if (inputs.length === 1) return attempt(0);
  // Every workload is needed, and asking for them first spares a pass over all the objects.
  for (const { object, layer } of inputs) {
    const target = object.kind === 'ScaledObject' && scaleTarget(object);
    if (target && !awaitsSubstitution(target.name)) (layer?.(recording) ?? recording).get(target);
  }
  return source.load?.(wanted.splice(0))?.then(() => attempt(0)) ?? attempt(0);
}

function gather(resolved: ResolvedObject, { kafka, measured }: World): Gathered[] | Promise<Gathered[]> {
  const answers = resolved.triggers.map((trigger) => {
    const request = kafkaRequest(resolved, trigger);
    return {
      request,
      facts: kafka?.(request, resolved) ?? unknownFacts(request, noKafka),
      measured: measured?.(request, resolved) ?? unmeasured,
    };
  });
  if (!answers.some((answer) => answer.facts instanceof Promise || answer.measured instanceof Promise)) return answers as Gathered[];
  return Promise.all(
    answers.map(async (answer) => ({ request: answer.request, facts: await answer.facts, measured: await answer.measured })),
  );
}

function settled<T>(results: (T | Promise<T>)[]): T[] | Promise<T[]> {
  return results.some((result) => result instanceof Promise) ? Promise.all(results) : (results as T[]);
}

/**
 * Takes objects through resolve, gather and judge. Those without a Kafka trigger are left out of the result.
 * `keep` gets each evaluation as soon as it is made, so that a large run need not hold them all.
 */
export async function evaluateInto<T>(allInputs: readonly Input[], world: World, keep: (evaluation: Evaluation) => T): Promise<T[]> {
  const inputs = allInputs.filter(({ object }) => hasKafkaTrigger(object));
  if (inputs.length === 0) return [];
  const { policy, neighbours = noCluster } = world;
  const surroundings: Surroundings = {
    keda: kedaOf(world),
    kedaNamespace: policy.kedaNamespace ?? defaultKedaNamespace,
    metricsApiDown: world.metricsApiDown ?? false,
    now: Date.now(),
  };
  const resolve: Resolver = ({ object, origin, layer }, behind) => resolveObject(object, origin, layer?.(behind) ?? behind, surroundings);
  const loading = neighbours.load && resolveLoading(inputs, resolve, neighbours);
  const loaded = loading instanceof Promise ? await loading : loading;

  return settled(
    inputs.map((input, index) => {
      const object = loaded?.[index] ?? resolve(input, neighbours);
      const conclude = (gathered: Gathered[]): T => {
        const subject = describeSubject(object, gathered);
        const { findings, exempted, unchecked } = judge(subject, policy);
        return keep({ subject, source: input.source, findings, exempted, unchecked });
      };
      const gathered = gather(object, world);
      return gathered instanceof Promise ? gathered.then(conclude) : conclude(gathered);
    }),
  );
}

export function evaluate(inputs: readonly Input[], world: World): Promise<Evaluation[]> {
  return evaluateInto(inputs, world, (evaluation) => evaluation);
}
