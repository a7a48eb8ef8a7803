import type { Exemption, Overview, ReportFinding, ReportObject, Tally, UncheckedGroup } from './model.ts';

function count(tally: Tally, findings: readonly ReportFinding[]): void {
  tally.objects++;
  for (const { severity } of findings) {
    if (severity === 'error') tally.errors++;
    else if (severity === 'warning') tally.warnings++;
    else tally.infos++;
  }
}

export function tallyOf(objects: readonly ReportObject[]): Tally {
  const tally = { objects: 0, errors: 0, warnings: 0, infos: 0 };
  for (const { findings } of objects) count(tally, findings);
  return tally;
}

export function worstFirst(a: Tally, b: Tally): number {
  return b.errors - a.errors || b.warnings - a.warnings || b.infos - a.infos;
}

function tallyBy(groups: Iterable<readonly [string, readonly ReportFinding[]]>): [string, Tally][] {
  const tallies = new Map<string, Tally>();
  for (const [key, findings] of groups) {
    const tally = tallies.get(key) ?? tallyOf([]);
    count(tally, findings);
    tallies.set(key, tally);
  }
  return [...tallies].sort(([aKey, a], [bKey, b]) => worstFirst(a, b) || (aKey < bKey ? -1 : 1));
}

function byRule({ findings }: ReportObject): [string, ReportFinding[]][] {
  return [...new Set(findings.map(({ rule }) => rule))].map((id) => [id, findings.filter(({ rule }) => rule === id)]);
}

/** By reason, commonest first. */
export function uncheckedGroups(objects: readonly ReportObject[]): UncheckedGroup[] {
  const groups = new Map<string, { objects: number; rules: Set<string> }>();
  for (const object of objects) {
    for (const { reason, rules } of object.unchecked) {
      let group = groups.get(reason);
      if (!group) groups.set(reason, (group = { objects: 0, rules: new Set() }));
      group.objects++;
      for (const rule of rules) group.rules.add(rule);
    }
  }
  return [...groups]
    .map(([reason, group]) => ({ reason, objects: group.objects, rules: [...group.rules] }))
    .sort((a, b) => b.objects - a.objects);
}

export function exemptionsOf(objects: readonly ReportObject[]): Exemption[] {
  return objects.flatMap(({ kind, namespace, name, exempted }) =>
    [...new Map(exempted.map(({ rule, reason }) => [rule, reason]))].map(([rule, reason]) => ({ kind, namespace, name, rule, reason })),
  );
}

/** Objects whose manifest names no namespace are counted under ''. */
export function overviewOf(objects: readonly ReportObject[]): Overview {
  return {
    namespaces: tallyBy(objects.map(({ namespace = '', findings }) => [namespace, findings])).map(([namespace, tally]) => ({
      namespace,
      ...tally,
    })),
    rules: tallyBy(objects.flatMap(byRule)).map(([rule, tally]) => ({ rule, ...tally })),
    exemptions: exemptionsOf(objects),
    unchecked: uncheckedGroups(objects),
  };
}
