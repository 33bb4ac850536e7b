import { Option, type Command } from 'commander';
import { addLeaderFlags, askLeader, nameOfModule, type LeaderFlags } from '../module-options.ts';
import { addExamples } from '../options.ts';
import { printJson } from '../terminal.ts';

const PARTS = ['values', 'config', 'patches', 'snapshots'];

async function show(
  name: string,
  flags: LeaderFlags & { readonly output: string; readonly show: string },
): Promise<void> {
  const text = await askLeader(`/module/${name}/${flags.show}.${flags.output}`, flags);
  if (flags.output === 'json') printJson(JSON.parse(text) as object);
  else process.stdout.write(text);
}

export function define(command: Command): void {
  command
    .description("Prints the values that a running module's hooks and chart get. They may hold secrets.")
    .argument('<name>', 'the module, or global', nameOfModule)
    .addOption(
      new Option('--show <part>', "the values, the user's settings alone, the hooks' patches or their snapshots")
        .choices(PARTS)
        .default('values'),
    )
    .addOption(
      new Option('-o, --output <format>', 'the format of the result').choices(['yaml', 'json']).default('yaml'),
    );
  addLeaderFlags(command);
  addExamples(command, ['fairlead module values global', 'fairlead module values my-module --show snapshots -o json']);
  command.action(show);
}
