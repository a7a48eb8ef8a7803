import type { Command } from 'commander';
import { addScopeFlags, type ScopeFlags } from '../flags.ts';
import { addReportFlags, printReport, readBaseline, reportOn, type ReportFlags } from '../reporting.ts';
import { withScope } from '../scope.ts';

const examples = `
Examples:
  kubectl keda-kafka check -n orders                       Stored objects, against live Kafka
  kubectl keda-kafka check order-consumer --interactive    One object, a finding at a time
  kubectl keda-kafka check -f manifests/                   Files, with no network
  kubectl keda-kafka check -k overlays/prod --live         A kustomization, against the cluster and Kafka
  helm template . | kubectl keda-kafka check -f - --snapshot kafka.yaml -o sarif

Exit codes: 0 passed, 1 findings at or above --fail-on, 2 something could not be checked.`;

async function check(names: string[], flags: ScopeFlags & ReportFlags): Promise<void> {
  const baseline = readBaseline(flags);
  await withScope(names, flags, async (scope) => printReport(await reportOn(scope, await scope.evaluate(), { baseline }), flags));
}

export function define(command: Command): void {
  command.description('Check ScaledObjects and ScaledJobs, in the cluster or in files').argument('[name...]', 'only these objects');
  addScopeFlags(addReportFlags(command)).addHelpText('after', examples).action(check);
}
