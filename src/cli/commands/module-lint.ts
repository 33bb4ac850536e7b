import type { Command } from 'commander';
import { formatDiagnostic } from '../../manifests/diagnostic.ts';
import { plural } from '../../node/describe.ts';
import { lintModule } from '../../platform/offline/lint.ts';
import { notEmpty } from '../arguments.ts';
import { EXIT } from '../exit.ts';
import { addPreviewFlags, imagine, type PreviewFlags } from '../module-options.ts';
import { addExamples, outputOption, type OutputFlags } from '../options.ts';
import { RUNTIME_DIR } from '../platform-options.ts';
import { printJson, printLines, printWarnings } from '../terminal.ts';

async function lint(dir: string, flags: PreviewFlags & OutputFlags): Promise<void> {
  const { errors, warnings } = await lintModule(dir, await imagine(flags), RUNTIME_DIR, new AbortController().signal);
  if (errors.length > 0) process.exitCode = EXIT.invalid;
  if (flags.output === 'json') return printJson({ valid: errors.length === 0, errors, warnings });
  printWarnings(warnings);
  printLines(
    process.stderr,
    errors.flatMap((error) => formatDiagnostic(error).split('\n')),
  );
  printLines(process.stdout, [errors.length > 0 ? `${plural(errors.length, 'error')}.` : 'Valid.']);
}

export function define(command: Command): void {
  command
    .description(
      "Checks a module's files, schemas, conversions, CRDs, hooks and chart. It needs no cluster. It runs each hook with --config, so read a stranger's module first.",
    )
    .argument('<folder>', "the module's folder", notEmpty)
    .addOption(outputOption());
  addPreviewFlags(command);
  addExamples(command, [
    'fairlead module lint ./my-module',
    'fairlead module lint ./my-module -f module-config.yaml -o json',
  ]);
  command.action(lint);
}
