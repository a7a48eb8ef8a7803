import { Option, type Command } from 'commander';
import { UserError } from '../../core/user-error.ts';
import type { Report } from '../../report/model.ts';
import { addScopeFlags, seconds, type ScopeFlags } from '../flags.ts';
import { addReportFlags, printReport, readBaseline, reportOn, type ReportFlags } from '../reporting.ts';
import { withScope, type Scope } from '../scope.ts';
import { canAsk } from '../terminal.ts';

const examples = `
Examples:
  kubectl keda-kafka check -n orders                       Stored objects, against live Kafka
  kubectl keda-kafka check order-consumer --interactive    One object, a finding at a time
  kubectl keda-kafka check -f manifests/                   Files, with no network
  kubectl keda-kafka check -k overlays/prod --live         A kustomization, against the cluster and Kafka
  helm template . | kubectl keda-kafka check -f - --snapshot kafka.yaml -o sarif

Exit codes: 0 passed, 1 findings at or above --fail-on, 2 something could not be checked.`;

interface CheckFlags extends ScopeFlags, ReportFlags {
  readonly interactive?: boolean;
  readonly watch?: boolean;
  readonly interval?: number;
}

async function check(names: string[], flags: CheckFlags): Promise<void> {
  if ((flags.interactive ?? flags.watch) && flags.filename?.includes('-'))
    throw new UserError('--interactive and --watch cannot read standard input.');
  if (flags.interactive && !canAsk()) throw new UserError('--interactive needs a terminal. Without one, use the fix command.');
  const baseline = readBaseline(flags);
  const reportOf = async (scope: Scope): Promise<Report> => {
    if (!flags.interactive) return reportOn(scope, { baseline });
    const { review } = await import('../interactive.ts');
    return reportOn(scope, { baseline }, await review(scope, flags, await scope.evaluate()));
  };
  await withScope(names, flags, async (scope) => {
    if (flags.watch) return (await import('../watch.ts')).watch(scope, flags, reportOf);
    await printReport(await reportOf(scope), flags, { closingOnly: flags.interactive });
  });
}

export function define(command: Command): void {
  command.description('Check ScaledObjects and ScaledJobs, in the cluster or in files').argument('[name...]', 'only these objects');
  addReportFlags(command)
    .addOption(
      new Option('-i, --interactive', 'step through the findings, to fix, exempt or skip each').conflicts(['watch', 'output', 'baseline']),
    )
    .option('-w, --watch', 'keep running, and report again whenever the findings change')
    .addOption(
      new Option('--interval <duration>', 'how often --watch reads Kafka again (default: 15s)').argParser(seconds).implies({ watch: true }),
    );
  addScopeFlags(command).addHelpText('after', examples).action(check);
}
