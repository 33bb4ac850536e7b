/** Asks `inspectKernel` on a test's host. */
import path from 'node:path';
import { createInterface } from 'node:readline';
import { symlinkSync } from 'node:fs';
import { build } from 'esbuild';
import { kernelFinding, type Packet } from '../../src/api/findings/kernel.ts';
import { ROOT, type Host } from '../lab/host.ts';

/** It runs with no capabilities, and ends with the host. */
export async function startInspector(host: Host) {
  const outfile = path.join(host.dir, 'inspect.mjs');
  const entryPoints = [path.join(import.meta.dirname, 'inspect-program.ts')];
  await build({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node', external: ['koffi'] });
  symlinkSync(path.join(ROOT, 'node_modules'), path.join(host.dir, 'node_modules'));
  const program = host.start(['setpriv', '--bounding-set=-all', process.execPath, outfile]);
  const answers = createInterface({ input: program.child.stdout! })[Symbol.asyncIterator]();
  return async (...packets: Packet[]) => {
    program.child.stdin!.write(`${JSON.stringify({ packets })}\n`);
    const answer = await answers.next();
    if (answer.done) throw new Error((await program.done).stderr);
    return kernelFinding.parse(JSON.parse(answer.value));
  };
}
