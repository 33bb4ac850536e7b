import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT } from '../lab/host.ts';
import { need } from '../lab/process.ts';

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
  const leftOut = ['.git', 'dist', 'out', 'node_modules'];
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
  const installed = path.join(prefix, how === 'globally' ? 'lib' : '', 'node_modules/fairlead');
  expect(readdirSync(path.join(installed, 'dist/types'))).toContain('index.d.ts');
});

test('a TypeScript project outside the checkout compiles against the library, and runs', async () => {
  const project = mkdtempSync(path.join(scratch, 'project-'));
  const write = (name: string, text: string) => writeFileSync(path.join(project, name), text);
  const strictness = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, types: [] };
  write('package.json', JSON.stringify({ type: 'module' }));
  write('tsconfig.json', JSON.stringify({ compilerOptions: { ...strictness, module: 'nodenext', target: 'es2022' } }));
  write(
    'template',
    '{{ define "out.conf" }}{{ (index .State "shop:web").Host }} {{ (index .PeerEndpoints 0).IP }}{{ end }}',
  );
  cpSync(path.join(ROOT, 'test/template/library-user.ts'), path.join(project, 'main.ts'));
  await run(project, ['npm', 'install', '--prefer-offline', '--no-audit', origins['a tarball']]);

  const tsc = [process.execPath, path.join(ROOT, 'node_modules/typescript/bin/tsc')];
  expect(await run(project, tsc).catch((error) => error.stdout || error)).toBe('');
  const [callback, result] = (await run(project, [process.execPath, 'main.js'])).split('\n');
  expect([callback, readFileSync(path.join(project, 'work/out.conf'), 'utf8')]).toEqual([
    'reloading',
    'shop.test 10.96.0.7',
  ]);
  expect(JSON.parse(result!)).toEqual({
    constants: ['http', 'https', 'tls', 'reload-error'],
    reloaded: true,
    plugin: [false, true],
    fake: [true, true, true],
    alias: ['shop.test', 1, []],
    unit: 'shop-web',
    cluster: expect.stringContaining('found no cluster'),
  });

  const resolve = "require.resolve('fairlead/' + require('fairlead/package.json').bin.fairlead)";
  expect(await run(project, [process.execPath, '-p', resolve])).toMatch(/dist\/fairlead.js\n$/);
  const script = path.join(project, 'node_modules/fairlead/examples/templates/nginx/reload.sh');
  expect(statSync(script).mode & 0o100).toBe(0o100);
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
