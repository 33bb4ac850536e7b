import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Header } from 'tar';
import { afterAll, expect, test } from 'vitest';
import { accessOf } from './access.ts';
import { tarOf } from './pack.ts';
import { unpackImage } from './unpack.ts';

const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'fairlead-unpack-')));
afterAll(() => rmSync(scratch, { recursive: true }));

/** An entry is `name`, `name/`, `name -> target` or, for a hard link, `name => target`. A file holds its name. */
function tar(...entries: string[]) {
  const blocks = entries.flatMap((entry) => {
    const [name, arrow, linkpath] = entry.split(' ');
    const type =
      { '->': 'SymbolicLink', '=>': 'Link', is: linkpath }[arrow] ?? (name.endsWith('/') ? 'Directory' : 'File');
    const [head, body] = [Buffer.alloc(512), Buffer.alloc(type === 'File' ? 512 : 0)];
    new Header({
      path: name,
      type,
      linkpath: arrow === 'is' ? undefined : linkpath,
      mode: 0o4755,
      size: body.write(name),
    }).encode(head);
    return [head, body];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

async function unpack(layers: Buffer[], limits = { bytes: 1 << 20, files: 20 }) {
  const parent = mkdtempSync(path.join(scratch, 'case-'));
  const [dir, repository] = [path.join(parent, 'root'), { title: 'it', blob: ({ bytes }) => [bytes] }];
  const error = await unpackImage(
    repository,
    { layers: layers.map((bytes) => ({ bytes, size: bytes.length })) },
    dir,
    limits,
  ).then(
    () => undefined,
    ({ message }) => message,
  );
  expect(readdirSync(parent)).toEqual(error ? [] : ['root']);
  return { dir, error };
}

test('layers lie on one another, with whiteouts, links within the folder, and no setuid bit', async () => {
  const { dir, error } = await unpack([
    gzipSync(tar('./', './a..b', 'gone', 'old/x', 'lib/real', 'hooks/link -> ../lib/real', 'copy => lib/real')),
    tar('.wh.gone', 'old/y', 'old/.wh..wh..opq'),
    gzipSync(tar()),
  ]);
  expect(error).toBeUndefined();
  expect(readdirSync(dir, { recursive: true }).sort()).toEqual([
    'a..b',
    'copy',
    'hooks',
    'hooks/link',
    'lib',
    'lib/real',
    'old',
    'old/y',
  ]);
  expect(['copy', 'hooks/link'].map((name) => readFileSync(path.join(dir, name), 'utf8'))).toEqual([
    'lib/real',
    'lib/real',
  ]);
  expect(statSync(path.join(dir, 'copy')).mode & 0o7777).toBe(0o755);
});

test.for([
  [['../x'], /outside/],
  [['a/../../x'], /outside/],
  [['/x'], /outside/],
  [['a -> /etc'], /outside/],
  [['a -> ..'], /outside/],
  [['here -> .', 'a -> here/../x'], /outside/],
  [['a => ../x'], /outside/],
  [['a/.wh...'], /outside/],
  [['a -> b', 'a/x'], /behind the link/],
  [['a -> /etc/passwd', 'b => a'], /no file of the image/],
  [['a -> b', 'b -> a'], /circle/],
  [['a is FIFO'], /neither a file/],
])('%j is refused, and leaves nothing', async ([entries, message]) => {
  expect((await unpack([tar('first', ...entries)])).error).toMatch(message);
});

test('an archive that is cut short, too large or too full is refused', async () => {
  const large = tarOf([{ name: 'a', content: Buffer.alloc(2 << 20) }]);
  expect((await unpack([gzipSync(large)])).error).toMatch(/limit of 1 MiB/);
  expect((await unpack([large.subarray(0, 5000)], { bytes: 4 << 20, files: 9 })).error).toMatch(/truncated/);
  expect((await unpack([gzipSync(tar('a')).subarray(0, 40)])).error).toMatch(/unexpected end/);
  expect((await unpack([Buffer.from('no tar at all')])).error).toMatch(/no tar/);
  expect((await unpack([tar('a', 'b', 'c')], { bytes: 1 << 20, files: 2 })).error).toMatch(/limit of 2 files/);
});

test('whatever an archive holds, it is refused or nothing in it leads outside', async () => {
  const name = fc
    .array(fc.constantFrom('a', 'a', 'b', 'b', 'c', '.', '..'), { minLength: 1, maxLength: 3 })
    .map((steps) => steps.join('/'));
  const entry = fc.oneof(
    name,
    name.map((each) => `${each}/`),
    fc.tuple(name, fc.constantFrom('->', '->', '=>'), name).map((parts) => parts.join(' ')),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(entry, { maxLength: 4 }), async (entries) => {
      const { dir, error } = await unpack([tar(...entries)]);
      for (const [link] of error ? [] : entries.map((each) => each.split(' '))) {
        const real = await realpath(path.join(dir, link)).catch(() => dir);
        expect(`${real}/`).toContain(`${dir}/`);
      }
    }),
    { seed: 11, numRuns: 1000 },
  );
});

test('what is packed unpacks to the same, long names too', async () => {
  const name = `${'folder/'.repeat(40)}${'é'.repeat(100)}`;
  const { dir } = await unpack([tarOf([{ name, content: Buffer.from('x') }])], { bytes: 1 << 20, files: 99 });
  expect(readFileSync(path.join(dir, name), 'utf8')).toBe('x');
});

test("a repository's address may be typed in several ways, and a login is only for its own host", () => {
  const dockerCfg = btoa(
    `\xEF\xBB\xBF${JSON.stringify({ auths: { 'https://A.example/v1/': { username: 'u', password: 'p' } } })}\r\n`,
  );
  expect(accessOf({ repo: ' http://A.example/x/ ', dockerCfg })).toEqual({
    repo: 'a.example/x',
    isPlain: true,
    login: { username: 'u', password: 'p' },
  });
  expect(accessOf({ repo: 'b.example/x', dockerCfg }).login).toBeUndefined();
  for (const repo of ['', 'a.example/../x', 'u:p@a.example/x', 'a.example/x:tag'])
    expect(() => accessOf({ repo })).toThrow('a host and a path');
  expect(() => accessOf({ repo: 'a.example/x', dockerCfg: '{"auths": {}}' })).toThrow('base64');
  const auths = { 'a.example/x': { auth: btoa('x:1') }, 'a.example/y': { auth: btoa('y:2\r\n') } };
  const { login } = accessOf({ repo: 'a.example/y/z', dockerCfg: btoa(JSON.stringify({ auths })) });
  expect(login).toEqual({ username: 'y', password: '2' });
  const bare = btoa(JSON.stringify({ auths: { 'a.example': { auth: btoa('only a token') } } }));
  expect(() => accessOf({ repo: 'a.example/x', dockerCfg: bare })).toThrow('USER:PASSWORD');
});
