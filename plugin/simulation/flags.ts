import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Overrides } from '../../core/simulate/world.ts';
import type { TrafficOptions } from '../../facts/traffic/read.ts';
import { addScopeFlags, seconds, type ScopeFlags } from '../flags.ts';

export interface SimulationFlags extends ScopeFlags, Overrides, TrafficOptions {
  readonly traffic: string;
}

export function numberFrom(least: number, most: number, whole = false): (value: string) => number {
  return (value) => {
    const number = (whole ? /^\d+$/ : /^\d+(\.\d+)?$/).test(value) ? Number(value) : NaN;
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`Write a ${whole ? 'whole ' : ''}number from ${least} to ${most}.`);
  };
}

const secondsOrZero = (value: string): number => (/^0(m?s)?$/.test(value) ? 0 : seconds(value));

function atLeastASecond(value: string): number {
  if (seconds(value) < 1) throw new InvalidArgumentError('It must be 1s or more.');
  return seconds(value);
}

/** A bare 80 is more likely milliseconds than seconds, so it is neither. */
function withUnit(value: string): number {
  if (/^\d+$/.test(value)) throw new InvalidArgumentError('Give its unit, as in 80ms or 2s.');
  return seconds(value);
}

/** Add a command's own flags first. */
export function addSimulationFlags(command: Command): Command {
  command
    .argument('[name]', 'the ScaledObject; with -f, needed only when the files hold several')
    .optionsGroup('Traffic:')
    .requiredOption('--traffic <file>', 'CSV of time and messages a second, or the JSON of a Prometheus range query')
    .option('--column <name>', 'the column or series to use, when there are several')
    .addOption(new Option('--gaps <fill>', 'fill gaps with no traffic, or with the last rate').choices(['zero', 'hold']))
    .addOption(new Option('--date-order <order>', 'how to read dates like 01/02/2026').choices(['dmy', 'mdy']))
    .addOption(new Option('--decimal <mark>', 'how to read numbers like 1,234').choices(['point', 'comma']))
    .optionsGroup('Model (these win over annotations and facts):')
    .option('--partitions <count>', 'the partitions of each topic', numberFrom(1, 1_000_000, true))
    .option('--processing-time <duration>', 'the time for one message', withUnit)
    .option('--drain-time <duration>', 'the SLO: the longest that a message may wait', seconds)
    .option('--concurrency <count>', 'messages that one replica works on at once (default: 1)', numberFrom(1, 1_000_000, true))
    .option('--cold-start <duration>', 'from pod creation to its first message (default: 6s)', secondsOrZero)
    .option('--commit-interval <duration>', 'how often the consumer commits (default: measured, else 5s)', seconds)
    .option('--rebalance-pause <duration>', 'how long the group stops when a member joins or leaves (default: 5s)', secondsOrZero)
    .addOption(
      new Option('--assignor <kind>', "range, or even for any other (default: the group's, else range)").choices(['range', 'even']),
    )
    .option(
      '--skew <factor>',
      'one partition gets this many times an even share (default: as Kafka holds them, else 1)',
      numberFrom(1, 1_000_000),
    )
    .option('--hpa-sync-period <duration>', "the cluster's HPA period (default: 15s)", atLeastASecond)
    .option('--hpa-phase <duration>', "how long after KEDA's poll the HPA reads (default: 0, the bad phase)", secondsOrZero)
    .option('--hpa-tolerance', "Kubernetes honours `tolerance` in an HPA's behavior (default: unless the cluster is before 1.35)")
    .option('--no-hpa-tolerance', 'it does not');
  return addScopeFlags(command);
}
