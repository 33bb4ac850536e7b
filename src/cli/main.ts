#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { InvalidInput } from '../manifests/diagnostic.ts';
import { messageOf } from '../telemetry/errors.ts';
import { EXIT } from './exit.ts';
import { binaryName, HELP_HINT, InvalidUsage, programName } from './usage.ts';

type Load = () => Promise<{ define: (command: Command) => void }>;

interface Entry {
  /** Absent for a command that only Fairlead itself runs. */
  readonly summary?: string;
  readonly load: Load;
  /** Each takes the place of its parent, whose flags it does not share. */
  readonly subcommands?: ReadonlyMap<string, Load>;
}

/** Only the command that was asked for is loaded. */
const COMMANDS: Readonly<Record<string, Entry>> = {
  run: {
    summary: 'route this host from files, follow their edits and repair drift',
    load: () => import('./commands/run.ts'),
  },
  plan: { summary: 'show what apply would change', load: () => import('./commands/plan.ts') },
  apply: {
    summary: "bring the kernel's routing in line with the files, once",
    load: () => import('./commands/apply.ts'),
  },
  validate: { summary: 'list every error in the files', load: () => import('./commands/validate.ts') },
  trace: { summary: "explain one request's path, there and back", load: () => import('./commands/trace.ts') },
  status: { summary: 'show what is in force, and what is not', load: () => import('./commands/status.ts') },
  import: { summary: "print this host's static routing as manifests", load: () => import('./commands/import.ts') },
  agent: {
    summary: "route a node from the cluster's objects or an ipruler config",
    load: () => import('./commands/agent.ts'),
  },
  router: {
    summary: "serve a cluster's Routes and Ingresses",
    load: () => import('./commands/router.ts'),
    subcommands: new Map([['render', () => import('./commands/router-render.ts')]]),
  },
  controller: { summary: "run the cluster's controllers", load: () => import('./commands/controller.ts') },
  'webhook-handler': {
    summary: "serve a cluster's ValidationWebhooks and ConversionWebhooks",
    load: () => import('./commands/webhook-handler.ts'),
  },
  module: {
    summary: "show, switch and check the platform's modules",
    load: () => import('./commands/module.ts'),
    subcommands: new Map([
      ['list', () => import('./commands/module-list.ts')],
      ['enable', () => import('./commands/module-switch.ts')],
      ['disable', () => import('./commands/module-switch.ts')],
      ['values', () => import('./commands/module-values.ts')],
      ['render', () => import('./commands/module-render.ts')],
      ['lint', () => import('./commands/module-lint.ts')],
      ['push', () => import('./commands/module-push.ts')],
      ['prepare', () => import('./commands/module-prepare.ts')],
    ]),
  },
  queue: {
    summary: "show the platform's queues",
    load: () => import('./commands/queue.ts'),
    subcommands: new Map([['list', () => import('./commands/queue-list.ts')]]),
  },
  'cni-migration': {
    summary: "change a cluster's network plugin",
    load: () => import('./commands/cni-migration.ts'),
    subcommands: new Map([
      ['switch', () => import('./commands/cni-migration-switch.ts')],
      ['watch', () => import('./commands/cni-migration-watch.ts')],
      ['abort', () => import('./commands/cni-migration-abort.ts')],
      ['cleanup', () => import('./commands/cni-migration-cleanup.ts')],
      ['manager', () => import('./commands/cni-migration-manager.ts')],
      ['agent', () => import('./commands/cni-migration-agent.ts')],
    ]),
  },
  'cni-bridge': { load: () => import('./commands/cni-bridge.ts') },
  'registry-gateway': { load: () => import('./commands/registry-gateway.ts') },
  confirm: { summary: 'keep the change that is on trial', load: () => import('./commands/confirm.ts') },
  rollback: { summary: 'restore the state before the last change', load: () => import('./commands/rollback.ts') },
  'watch-trial': { load: () => import('./commands/watch-trial.ts') },
  cleanup: { summary: 'remove all that an owner ID owns', load: () => import('./commands/cleanup.ts') },
  completion: { summary: "print a shell's completion script", load: () => import('./commands/completion.ts') },
  crds: {
    summary: 'print or apply the CustomResourceDefinitions',
    load: () => import('./commands/crds.ts'),
    subcommands: new Map([
      ['apply', () => import('./commands/crds-apply.ts')],
      ['release', () => import('./commands/crds-release.ts')],
    ]),
  },
};

const AFTERWORD = `
Examples:
  fairlead validate -f edge.yaml
  fairlead plan -f /etc/fairlead
  sudo fairlead run -f /etc/fairlead --node-label role=edge

Exit status: 0 done, 1 failed, 2 invalid input or usage, 3 plan --exit-code found changes.`;

/** Help and errors name commands as `fairlead plan`, which under kubectl is `kubectl fairlead plan`. */
function underOwnName(text: string): string {
  return text.replace(/(?<![\w/.-]|kubectl )fairlead(?= ([a-z-]+))/g, (name, command: string) =>
    Object.hasOwn(COMMANDS, command) ? programName() : name,
  );
}

async function programFor(args: readonly string[]): Promise<Command> {
  const program = new Command(programName())
    .configureOutput({
      writeOut: (text) => process.stdout.write(underOwnName(text)),
      writeErr: (text) => process.stderr.write(underOwnName(text)),
    })
    .description(packageJson.description)
    .version(packageJson.version)
    .addHelpText('after', AFTERWORD)
    .showHelpAfterError(HELP_HINT)
    .exitOverride();
  const [asked, next = ''] = args[0] === 'help' ? [args[1]] : args;
  for (const [name, { summary, load, subcommands }] of Object.entries(COMMANDS)) {
    const parent = program.command(name, { hidden: summary === undefined }).summary(summary ?? '');
    const loadChild = name === asked ? subcommands?.get(next) : undefined;
    const command = loadChild ? parent.command(next) : parent;
    if (name === asked) (await (loadChild ?? load)()).define(command);
    // Charts and unit files often set a variable to nothing, and mean its default.
    for (const { envVar = '' } of command.options)
      if (process.env[envVar] === '') Reflect.deleteProperty(process.env, envVar);
  }
  return program;
}

/** The last word is the one that is being typed. */
async function printCompletions(words: readonly string[]): Promise<void> {
  const before = words.slice(0, -1);
  const [program, { complete }] = await Promise.all([programFor(before), import('./complete.ts')]);
  const subcommands = [...(COMMANDS[before[0] ?? '']?.subcommands?.keys() ?? [])];
  process.stdout.write(`${complete(program, before, words.at(-1) ?? '', subcommands).join('\n')}\n`);
}

async function main(args: readonly string[]): Promise<void> {
  if (binaryName() === 'kubectl_complete-fairlead') await printCompletions(args);
  else if (args[0] === '__complete') await printCompletions(args.slice(1));
  else await (await programFor(args)).parseAsync(args, { from: 'user' });
}

// A reader that goes away, as `head` or a dropped terminal does, must not stop a change halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (stream === process.stdout && error.code !== 'EPIPE') process.exitCode ||= EXIT.failed;
  });
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.invalid;
  else {
    const { printLines } = await import('./terminal.ts');
    const message = error instanceof InvalidInput ? error.message : `fairlead: ${messageOf(error)}`;
    printLines(process.stderr, underOwnName(message).split('\n'));
    if (error instanceof InvalidUsage) process.stderr.write(`${HELP_HINT}\n`);
    process.exitCode = error instanceof InvalidInput ? EXIT.invalid : EXIT.failed;
  }
}
