import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT } from './lab/host.ts';
import { need } from './lab/process.ts';

const COMPILER = /(^|-)(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|c89|c99|ld|g?make|cmake|ninja)(-[\d.]+)?$/;

const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-package-'));
const source = path.join(scratch, 'source');
const PATH = path.join(scratch, 'bin');
const origins = { 'a tarball': '', 'a git URL': `git+file://${source}` };

async function run(cwd: string, [program, ...args]: string[], env: object = {}) {
  return (await promisify(execFile)(program!, args, { cwd, env: { ...process.env, PATH, ...env } })).stdout;
}

/** Fills one folder with every program of this machine but compilers and this checkout's own tools. */
function linkPrograms() {
  const folders = process.env
    .PATH!.split(':')
    .filter((folder) => existsSync(folder) && !folder.includes('node_modules'));
  const files = folders.reverse().flatMap((folder) => readdirSync(folder).map((name) => path.resolve(folder, name)));
  mkdirSync(PATH);
  for (const [name, file] of new Map(files.map((file) => [path.basename(file), file]))) {
    if (!COMPILER.test(name)) symlinkSync(file, path.join(PATH, name));
  }
}

beforeAll(async () => {
  need('git', 'git');
  linkPrograms();
  // A copy has the uncommitted changes too, and packing it does not rebuild the dist/ that other tests are running.
  const leftOut = ['.git', 'dist', 'node_modules'];
  cpSync(ROOT, source, { recursive: true, filter: (file) => !leftOut.includes(path.relative(ROOT, file)) });
  const commit = 'git -c user.name=Test -c user.email=test@example.com commit -qm Snapshot';
  await run(source, ['sh', '-ec', `git init -q; git add .; ${commit}`], { GIT_CONFIG_GLOBAL: '/dev/null' });
  symlinkSync(path.join(ROOT, 'node_modules'), path.join(source, 'node_modules'));
  origins['a tarball'] = path.join(source, (await run(source, ['npm', 'pack', '--silent'])).trim());
});

afterAll(() => rmSync(scratch, { recursive: true }));

test.each([
  ['locally', 'a tarball'],
  ['globally', 'a tarball'],
  ['locally', 'a git URL'],
  ['globally', 'a git URL'],
] as const)("installed %s from %s with no compiler, fairlead does the quickstart's job", async (how, origin) => {
  const prefix = mkdtempSync(path.join(scratch, 'prefix-'));
  const [flags, bin] = how === 'globally' ? [['--global'], 'bin'] : [[], 'node_modules/.bin'];
  await run(prefix, [
    'npm',
    'install',
    ...flags,
    '--prefix',
    prefix,
    '--prefer-offline',
    '--no-audit',
    origins[origin],
  ]);

  const FAIRLEAD_BINARY = path.join(prefix, bin, 'fairlead');
  const output = await run(prefix, [process.execPath, path.join(ROOT, 'scripts/start.js')], { FAIRLEAD_BINARY });
  expect(output).toContain('200 OK: Hello 203.0.113.7');
});

test('the tarball has the licence notices of the packages in the bundle', async () => {
  const notices = await run(scratch, ['tar', '-xzOf', origins['a tarball'], 'package/dist/THIRD-PARTY-NOTICES.txt']);
  for (const name of ['commander', 'js-yaml', 'pino', 'sonic-boom', 'zod']) {
    expect(notices).toMatch(new RegExp(`^${name} \\d`, 'm'));
    expect(notices).toContain(readFileSync(path.join(ROOT, 'node_modules', name, 'LICENSE'), 'utf8').trim());
  }
});

test('the lockfile names no registry, so each user installs from their own', () => {
  expect(readFileSync(path.join(ROOT, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});
