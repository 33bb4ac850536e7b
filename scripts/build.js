// Bundles the program into dist/. Each command is a chunk of its own, so it loads only what it uses.
import { chmodSync, cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './checkout.js';
import { notices } from './notices.js';

const LIBRARY = 'src/router/template/index.ts';

const outdir = path.resolve(ROOT, process.argv[2] ?? 'dist');

async function writeDeclarations(folder) {
  const { declarations } = await import('./declarations.js');
  rmSync(folder, { recursive: true, force: true });
  for (const [name, text] of declarations(path.join(ROOT, LIBRARY))) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text);
  }
}

rmSync(path.join(outdir, 'chunks'), { recursive: true, force: true });
const bundling = build({
  absWorkingDir: ROOT,
  entryPoints: {
    fairlead: 'src/cli/main.ts',
    'parse-thread': 'src/manifests/parse-thread.ts',
    'template-router': LIBRARY,
  },
  outdir,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: ['koffi'],
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});
// Only the package needs the types. esbuild is another process, so it works meanwhile.
const [{ metafile }] = await Promise.all([bundling, !process.argv[2] && writeDeclarations(path.join(outdir, 'types'))]);
chmodSync(path.join(outdir, 'fairlead.js'), 0o755);
rmSync(path.join(outdir, 'runtime'), { recursive: true, force: true });
cpSync(path.join(ROOT, 'src/platform/runtime'), path.join(outdir, 'runtime'), { recursive: true });
writeFileSync(path.join(outdir, 'THIRD-PARTY-NOTICES.txt'), notices(metafile));
