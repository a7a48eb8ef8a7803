import { readTuning, type Tuning, type TuningName } from '../annotations.ts';
import { known, unknown, type Fact } from '../fact.ts';
import type { KedaChoice } from '../keda/versions.ts';
import type { Neighbours } from '../neighbours.ts';
import { scaleTarget } from '../object-store.ts';
import { asList, asRecord, asText, dig, isKafkaTrigger, type KubeObject, type Origin } from '../objects.ts';
import { Environment } from './environment.ts';
import { Lookup, type MissingReference } from './lookup.ts';
import { readScaling, type Scaling, type ScalingField } from './scaling.ts';
import { resolveTrigger, type ResolvedTrigger } from './trigger.ts';

/** The KEDA installation, and the time. */
export interface Surroundings {
  readonly keda: KedaChoice;
  readonly kedaNamespace: string;
  /** A fault of the whole cluster, which is reported once and not on each object. */
  readonly metricsApiDown: boolean;
  /** Milliseconds since the epoch. */
  readonly now: number;
}

export type ObjectField = ScalingField | TuningName;

/** A ScaledObject or ScaledJob with its references followed. */
export interface ResolvedObject {
  readonly object: KubeObject;
  readonly origin: Origin;
  readonly surroundings: Surroundings;
  readonly neighbours: Neighbours;
  readonly isJob: boolean;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly scaling: Scaling;
  readonly tuning: Tuning;
  /** Fields and annotations that cannot be relied on, and why. */
  readonly doubts: ReadonlyMap<ObjectField, string>;
  readonly triggers: readonly ResolvedTrigger[];
  /** The types of its other triggers. */
  readonly otherTriggers: readonly string[];
  /** Unknown for a ScaledJob, and when it is missing. */
  readonly workload: Fact<KubeObject>;
  /** Known only for a stored object. */
  readonly hpa: Fact<KubeObject>;
  readonly missing: readonly MissingReference[];
  /** Why other references could not be followed. */
  readonly unseen: readonly string[];
}

const noDoubts: ResolvedObject['doubts'] = new Map();
const noTarget = unknown('The object names no workload.');
const noHpa = unknown('KEDA has not made an HPA for the object.');
const targetPath = ['spec', 'scaleTargetRef', 'name'];
const containerPaths = { job: ['spec', 'envSourceContainerName'], object: ['spec', 'scaleTargetRef', 'envSourceContainerName'] };

export function resolveObject(object: KubeObject, origin: Origin, neighbours: Neighbours, surroundings: Surroundings): ResolvedObject {
  const spec = asRecord(object.spec);
  const namespace = asText(object.metadata.namespace);
  const isJob = object.kind === 'ScaledJob';
  const lookup = new Lookup(neighbours, origin === 'file');

  const target = isJob ? undefined : scaleTarget(object);
  const workload = target ? lookup.object(target, targetPath) : noTarget;
  const podOwner = isJob ? known({ spec: spec.jobTargetRef }) : workload;
  const containers = podOwner.state === 'known' ? asList(dig(podOwner.value.spec, 'template', 'spec', 'containers')) : podOwner;
  const containerPath = containerPaths[isJob ? 'job' : 'object'];
  const environment = new Environment(
    lookup,
    namespace,
    'state' in containers && containers.state === 'absent' ? noTarget : containers,
    containerPath,
  );
  const containerName = asText(dig(object, ...containerPath));
  // KEDA fails on a misnamed container even when no setting reads a variable.
  if (containerName) environment.container(containerName);

  const scope = { environment, containerName, keda: surroundings.keda, kedaNamespace: surroundings.kedaNamespace };
  const triggers: ResolvedTrigger[] = [];
  const otherTriggers: string[] = [];
  asList(spec.triggers).forEach((raw, index) => {
    if (isKafkaTrigger(raw)) triggers.push(resolveTrigger(raw, index, scope));
    else otherTriggers.push(asText(dig(raw, 'type')) ?? '');
  });

  let doubts: Map<ObjectField, string> | undefined;
  const doubt = (field: ObjectField, reason: string): void => void (doubts ??= new Map()).set(field, reason);
  const scaling = readScaling(object, doubt);
  const tuning = readTuning(object, lookup.inFile, doubt);
  const hpaName = origin === 'cluster' ? asText(dig(object.status, 'hpaName')) : undefined;
  const hpa = hpaName ? neighbours.get({ kind: 'HorizontalPodAutoscaler', namespace, name: hpaName }) : noHpa;
  const name = asText(object.metadata.name) ?? '';
  const { missing, unseen } = lookup;
  return {
    object,
    origin,
    surroundings,
    neighbours,
    isJob,
    namespace,
    name,
    scaling,
    tuning,
    doubts: doubts ?? noDoubts,
    triggers,
    otherTriggers,
    workload,
    hpa,
    missing,
    unseen,
  };
}
