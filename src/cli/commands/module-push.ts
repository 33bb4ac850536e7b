import { homedir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { InvalidArgumentError, type Command } from 'commander';
import { CHANNELS } from '../../api/platform-settings.ts';
import { isDeliverable } from '../../platform/delivery/view.ts';
import { publishModule } from '../../platform/delivery/publish.ts';
import { invalid, readSource } from '../../platform/documents.ts';
import { openModule } from '../../platform/offline/preview.ts';
import { accessOf, loginIn, type Access } from '../../platform/registry/access.ts';
import { channelTag } from '../../platform/registry/metadata.ts';
import { Repository } from '../../platform/registry/repository.ts';
import { parseVersion } from '../../platform/releases/decide.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { listOf, notEmpty, wordOf } from '../arguments.ts';
import { addExamples } from '../options.ts';
import { printLines, printWarnings, startProgress } from '../terminal.ts';

interface Flags {
  readonly channel?: readonly string[];
  readonly username?: string;
  readonly caFile?: string;
  readonly force?: boolean;
}

const CHANNEL_TAGS = [...CHANNELS, 'LTS'].map(channelTag);

function version(written: string): string {
  const number = parseVersion(written);
  if (!number) throw new InvalidArgumentError('It must be a version such as v1.2.3.');
  return `v${number.version}`;
}

function repository(repo: string): Access {
  try {
    return accessOf({ repo });
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error).replace(/^t/, 'T')}.`);
  }
}

async function withLogin(access: Access, { username, caFile }: Flags): Promise<Access> {
  const ca = caFile === undefined ? undefined : await readSource(caFile);
  if (caFile !== undefined && !ca) throw invalid(caFile, 'does not exist');
  if (username)
    return {
      ...access,
      ca: ca?.text,
      login: { username, password: (await text(process.stdin)).replace(/\r?\n$/, '') },
    };
  const stored = await readSource(
    path.join(process.env.DOCKER_CONFIG || path.join(homedir(), '.docker'), 'config.json'),
  );
  return { ...access, ca: ca?.text, login: stored && loginIn(stored.text, access.repo) };
}

async function push(dir: string, access: Access, tag: string, flags: Flags): Promise<void> {
  const folder = await openModule(dir);
  if (!isDeliverable(folder.name)) throw invalid(dir, `a module in a registry may not be named ${folder.name}`);
  printWarnings(folder.warnings);
  const [root, progress] = [
    Repository.open(await withLogin(access, flags), new AbortController().signal),
    startProgress(),
  ];
  const onPush = (image: string, done: number, total: number): void => {
    progress.clear();
    printLines(process.stdout, [image]);
    progress.show('Pushing', done, total);
  };
  await publishModule(folder, root, {
    version: tag,
    channels: flags.channel ?? [],
    force: !!flags.force,
    onPush,
  }).finally(progress.clear);
}

export function define(command: Command): void {
  command
    .description(
      "Publishes a module's folder for a ModuleSource, with the login of docker login. Dot-names and images/ stay behind.",
    )
    .argument('<folder>', "the module's folder", notEmpty)
    .argument('<repository>', "the source's repo; with http:// before it, no TLS is used", repository)
    .argument('<version>', 'such as v1.2.3', version)
    .option(
      '--channel <list>',
      `the channels to move to it: ${CHANNEL_TAGS.join(', ')}`,
      listOf((name) => wordOf(CHANNEL_TAGS)(channelTag(name))),
    )
    .option('--username <name>', 'log in as this user, with the password on standard input', notEmpty)
    .option('--ca-file <file>', "the certificate of the registry's own CA", notEmpty)
    .option('--force', 'replace the version, if the registry has it with other contents');
  addExamples(command, [
    'fairlead module push ./greeter registry.example.com/modules v1.2.3 --channel stable',
    'fairlead module push ./greeter http://192.0.2.1:5000/modules v1.3.0 --channel alpha,beta',
  ]);
  command.action(push);
}
