import type { Evaluation } from '../core/evaluation.ts';
import { unknown, type Fact } from '../core/fact.ts';
import { judge } from '../core/judge.ts';
import { unknownFacts, type KafkaFacts, type KafkaRequest } from '../core/kafka.ts';
import { chooseKeda } from '../core/keda/versions.ts';
import type { Neighbours, Reference } from '../core/neighbours.ts';
import { ObjectStore, referenceKey } from '../core/object-store.ts';
import { asText, hasKafkaTrigger, type KubeObject, type Origin } from '../core/objects.ts';
import type { Measured } from '../core/observe/measured.ts';
import { defaultKedaNamespace } from '../core/policy/lookup.ts';
import type { Policy } from '../core/policy/policy.ts';
import { resolveObject, type ResolvedObject, type Surroundings } from '../core/resolve/object.ts';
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

const noCluster: NeighbourSource = new ObjectStore('The workload or credentials are not among the files, and no cluster was asked.');
const noKafka = unknown('Kafka was not asked.');
const unmeasured = unknown('Nothing was measured over time.');
/** A workload or TriggerAuthentication, then the Secrets that those name, each of which may reveal that another is needed. */
const maxRounds = 8;

type Resolver = (neighbours: Neighbours) => ResolvedObject[];

/** Resolves, reads what turned out to be needed, and resolves again until nothing new is asked for. */
async function resolveLoading(inputs: readonly Input[], resolve: Resolver, source: NeighbourSource): Promise<ResolvedObject[]> {
  const asked = new Set<string>();
  let wanted: Reference[] = [];
  const want = (reference: Reference): void => {
    if (!asked.has(referenceKey(reference))) wanted.push(reference);
    asked.add(referenceKey(reference));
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

  let resolved = resolve(recording);
  for (let round = 0; round < maxRounds && wanted.length > 0; round++) {
    const loading = source.load?.(wanted);
    if (!loading) break;
    wanted = [];
    await loading;
    resolved = resolve(recording);
  }
  return resolved;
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

/** Takes objects through resolve, gather and judge. Those without a Kafka trigger are left out of the result. */
export async function evaluate(allInputs: readonly Input[], world: World): Promise<Evaluation[]> {
  const inputs = allInputs.filter(({ object }) => hasKafkaTrigger(object));
  if (inputs.length === 0) return [];
  const { policy, neighbours = noCluster } = world;
  const surroundings: Surroundings = {
    keda: chooseKeda(world.kedaVersion ?? policy.kedaVersion),
    kedaNamespace: policy.kedaNamespace ?? defaultKedaNamespace,
    metricsApiDown: world.metricsApiDown ?? false,
    now: Date.now(),
  };
  const resolve: Resolver = (behind) =>
    inputs.map(({ object, origin, layer }) => resolveObject(object, origin, layer?.(behind) ?? behind, surroundings));
  const resolved = neighbours.load ? await resolveLoading(inputs, resolve, neighbours) : resolve(neighbours);

  const answers = resolved.map((object) => gather(object, world));
  const gathered = answers.some((answer) => answer instanceof Promise)
    ? await Promise.all(answers.map((answer) => Promise.resolve(answer)))
    : answers;
  return resolved.map((object, index) => {
    const subject = describeSubject(object, gathered[index] as Gathered[]);
    const { findings, exempted, unchecked } = judge(subject, policy);
    return { subject, source: inputs[index]?.source, findings, exempted, unchecked };
  });
}
