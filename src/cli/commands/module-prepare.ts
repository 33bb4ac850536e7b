import { chmod, lchown, mkdir, stat } from 'node:fs/promises';
import path from 'node:path';
import type { Command } from 'commander';
import { U32_MAX } from '../../api/fields.ts';
import { notEmpty, wholeNumber } from '../arguments.ts';
import { addExamples } from '../options.ts';

async function prepare(dir: string, { owner }: { readonly owner?: number }): Promise<void> {
  await mkdir(dir, { recursive: true });
  // An earlier start has handed it over, and with CHOWN alone this process can no longer look inside.
  if ((await stat(dir)).uid === owner && owner !== process.getuid?.()) return;
  await chmod(dir, 0o700);
  await mkdir(path.join(dir, 'modules'), { recursive: true, mode: 0o700 });
  if (owner !== undefined) for (const each of [path.join(dir, 'modules'), dir]) await lchown(each, owner, owner);
}

export function define(command: Command): void {
  command
    .description("Prepares the folder of downloaded modules. The platform's init container runs it.")
    .argument('<folder>', 'the folder', notEmpty)
    .option('--owner <uid>', 'give it to this user, which takes the capability CHOWN', wholeNumber(0, U32_MAX - 1));
  addExamples(command, ['fairlead module prepare /deckhouse/downloaded --owner 64535']);
  command.action(prepare);
}
