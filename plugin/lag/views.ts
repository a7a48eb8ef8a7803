import type { KafkaTarget } from '../../core/kafka.ts';
import { GroupSampler } from '../../core/observe/sampler.ts';
import type { Pace } from '../../core/observe/topic-history.ts';
import { secretKafkaUnread } from '../../core/subject.ts';
import { messageOf } from '../../core/user-error.ts';
import { failuresIn } from '../../facts/kafka/round.ts';
import type { Overview } from '../../facts/monitor/overview.ts';
import { clusterOf } from '../../facts/monitor/source.ts';
import { mergeRows, type LagRow } from '../../report/lag.ts';
import { rowsOf, scalerName, type Scaler, type Selection } from './selection.ts';

export interface LagView {
  readonly rows: readonly LagRow[];
  /** What could not be read. */
  readonly problems: readonly string[];
  readonly notes: readonly string[];
}

const noCommits = (scaler: Scaler): string => `${scalerName(scaler)}: no commits of its consumer group were seen.`;

function unlisted(rows: readonly LagRow[], scalers: readonly Scaler[], { topic }: Selection): string[] {
  const listed = new Set(rows.flatMap(({ objects }) => objects));
  return topic === undefined ? scalers.filter((scaler) => !listed.has(scalerName(scaler))).map(noCommits) : [];
}

export function monitorView(overview: Overview, selection: Selection): LagView {
  const problems: string[] = [];
  const scalers = new Map<string, Scaler[]>();
  for (const scaler of selection.scalers) {
    const cluster = clusterOf(overview, scaler.trigger.request);
    const key = JSON.stringify([cluster?.name, scaler.trigger.request.group]);
    if (cluster) scalers.set(key, [...(scalers.get(key) ?? []), scaler]);
    else problems.push(`${scalerName(scaler)}: the monitor does not watch its Kafka. To ask Kafka itself, add --no-monitor.`);
  }
  const rows = overview.clusters.flatMap(({ name, groups }) =>
    groups.flatMap((group) => rowsOf(name, group, scalers.get(JSON.stringify([name, group.group])) ?? [], selection)),
  );
  const notes: string[] = [];
  for (const { name, up, notes: own } of overview.clusters) (up ? notes : problems).push(...own.map((note) => `${name}: ${note}`));
  return { rows: mergeRows(rows), problems, notes: [...notes, ...unlisted(rows, [...scalers.values()].flat(), selection)] };
}

interface Question {
  readonly target: KafkaTarget;
  readonly group: string;
  readonly scalers: Scaler[];
}

/** The Kafkas of the selection, each with the scalers that read it. */
export async function targetsOf({ scalers, kafka, named }: Selection, problems: string[]): Promise<Map<KafkaTarget, Scaler[]>> {
  const distinct = new Map<string, [KafkaTarget, Scaler[]]>();
  for (const scaler of scalers) {
    const target = await kafka.route(scaler.trigger.request, scaler.subject);
    if ('state' in target)
      problems.push(`${scalerName(scaler)}: ${safely(`${target.reason} ${target.access?.remedy ?? ''}`.trim(), [scaler])}`);
    else if (!distinct.get(JSON.stringify(target))?.[1].push(scaler)) distinct.set(JSON.stringify(target), [target, [scaler]]);
  }
  return new Map(distinct.size === 0 && named ? [[named, []]] : distinct.values());
}

/** A failure's reason may name a broker. */
export function safely(reason: string, scalers: readonly Scaler[]): string {
  return scalers.some(({ trigger }) => trigger.request.secretAddress) ? secretKafkaUnread : reason;
}

function blamed([problem, scalers]: readonly [string, readonly Scaler[]]): string {
  const [first, ...others] = new Set(scalers.map(scalerName));
  return first === undefined ? problem : `${first}${others.length > 0 ? ` and ${others.length} more` : ''}: ${problem}`;
}

/** Stands in for a monitor, by sampling. */
export class SampledView {
  private readonly samplers = new Map<string, GroupSampler>();
  private questions = new Map<string, Question>();
  private problems: string[] = [];
  private selection: Selection | undefined;
  private readonly secretTargets = new Map<KafkaTarget, Scaler[]>();

  constructor(private readonly pace: Pace) {}

  async sample(selection: Selection): Promise<LagView> {
    if (selection !== this.selection) await this.choose(selection);
    const { kafka, topic, everyGroup } = selection;
    const [notBefore, now] = [performance.now(), Date.now()];
    const failed = new Map<string, Scaler[]>();
    const answered: Scaler[] = [];
    const rows = [...this.questions].map(async ([key, { target, group, scalers }]) => {
      const named = scalers.map(({ trigger }) => trigger.request.topics);
      const topics = topic === undefined ? (everyGroup || named.some((list) => list.length === 0) ? [] : named.flat()) : [topic];
      const facts = await kafka.pool.read(target, { group, topics, discover: topics.length === 0 ? 'group' : undefined }, { notBefore });
      const neighbours = this.secretTargets.get(target) ?? [];
      for (const { reason, access } of failuresIn(facts)) {
        const problem = safely(`${reason} ${access?.remedy ?? ''}`, neighbours);
        failed.set(problem, (failed.get(problem) ?? []).concat(scalers));
      }
      if (facts.group.state !== 'unknown') answered.push(...scalers);
      const sampler = this.samplers.get(key) ?? new GroupSampler(group, this.pace);
      this.samplers.set(key, sampler);
      const cluster = neighbours[0]?.trigger.parsed.origins.bootstrapServers.secret ?? target.brokers.join();
      return rowsOf(cluster, sampler.sample(facts, now, false), scalers, selection);
    });
    const all = mergeRows((await Promise.all(rows)).flat());
    return { rows: all, problems: [...this.problems, ...[...failed].map(blamed)], notes: unlisted(all, answered, selection) };
  }

  private async choose(selection: Selection): Promise<void> {
    [this.selection, this.questions, this.problems] = [selection, new Map<string, Question>(), []];
    this.secretTargets.clear();
    for (const [target, scalers] of await targetsOf(selection, this.problems)) {
      this.secretTargets.set(
        target,
        scalers.filter(({ trigger }) => trigger.request.secretAddress),
      );
      const ask = (group: string): Question => {
        // With the credentials, so that one object's bad ones do not hide another's group.
        const key = JSON.stringify([target, group]);
        const question = this.questions.get(key) ?? { target, group, scalers: [] };
        this.questions.set(key, question);
        return question;
      };
      for (const scaler of scalers) {
        const { group } = scaler.trigger.request;
        if (group) ask(group).scalers.push(scaler);
        else this.problems.push(`${scalerName(scaler)}: its consumer group is not known.`);
      }
      if (selection.everyGroup) for (const group of await this.list(selection, target, scalers)) ask(group);
    }
    for (const key of this.samplers.keys()) if (!this.questions.has(key)) this.samplers.delete(key);
  }

  private async list({ kafka }: Selection, target: KafkaTarget, scalers: readonly Scaler[]): Promise<string[]> {
    try {
      const { names, complete } = await kafka.listGroups(target);
      if (!complete) this.problems.push('Some brokers did not list their groups.');
      return names;
    } catch (error) {
      this.problems.push(safely(messageOf(error), scalers));
      return [];
    }
  }
}
