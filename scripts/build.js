// Bundles the program into dist/. Each command is a chunk of its own, so it loads only what it uses.
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './checkout.js';
import { notices } from './notices.js';

const outdir = path.resolve(ROOT, process.argv[2] ?? 'dist');

rmSync(path.join(outdir, 'chunks'), { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: { fairlead: 'src/cli/main.ts', 'parse-thread': 'src/manifests/parse-thread.ts' },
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
chmodSync(path.join(outdir, 'fairlead.js'), 0o755);
writeFileSync(path.join(outdir, 'THIRD-PARTY-NOTICES.txt'), notices(metafile));
