import type { Command } from 'commander';
import { planFor } from '../../core/policy/plan.ts';
import { addScopeFlags, everyNamespaceByDefault, type ScopeFlags } from '../flags.ts';
import { addReportFlags, printReport, readBaseline, reportOn, type ReportFlags } from '../reporting.ts';
import { withScope } from '../scope.ts';

const examples = `
Examples:
  kubectl keda-kafka audit                            Every namespace, and KEDA's own health
  kubectl keda-kafka audit -o html > audit.html       One page to pass on
  kubectl keda-kafka audit -f clusters/               A tree of manifests
  kubectl keda-kafka audit --baseline last.json       Fail only on what is new since an -o json report

Exit codes: 0 passed, 1 findings at or above --fail-on, 2 something could not be checked.`;

async function audit(flags: ScopeFlags & ReportFlags): Promise<void> {
  const baseline = readBaseline(flags);
  await withScope([], everyNamespaceByDefault(flags), async (scope) => {
    const level = planFor(scope.world.policy, undefined, []).find(({ id }) => id === 'keda-unhealthy')?.level;
    const health = scope.cluster?.installation?.health;
    await printReport(await reportOn(scope, { baseline, audit: { health, level } }), flags);
  });
}

export function define(command: Command): void {
  command.description('Summarise a whole cluster or a tree of manifests, worst first');
  addScopeFlags(addReportFlags(command)).addHelpText('after', examples).action(audit);
}
