import { Option, type Command } from 'commander';
import { addSimulationFlags, type SimulationFlags } from '../simulation/flags.ts';
import { renderers, setUp } from '../simulation/setup.ts';
import { print } from '../terminal.ts';

const examples = `
Examples:
  kubectl keda-kafka simulate order-consumer -n orders --traffic monday.csv
  kubectl keda-kafka simulate -f so.yaml --partitions 24 --traffic rate.json -o html > simulation.html

Exit codes: 0 simulated, with or without alarms; 2 could not simulate.`;

async function simulate(name: string | undefined, flags: SimulationFlags & { readonly output: keyof typeof renderers }): Promise<void> {
  const { report } = await setUp(name, flags);
  await print(renderers[flags.output](report));
}

export function define(command: Command): void {
  command
    .description("Replay traffic through a ScaledObject's settings: lag, waiting time and replicas")
    .addOption(new Option('-o, --output <format>', 'the format of the report').choices(Object.keys(renderers)).default('text'));
  addSimulationFlags(command).addHelpText('after', examples).action(simulate);
}
