/** `inspectKernel` as a program, so that it can run on a test's host. It answers each line of its input. */
import { createInterface } from 'node:readline';
import { kernelQuestion } from '../../src/api/findings/kernel.ts';
import { inspectKernel } from '../../src/node/inspect/kernel.ts';

for await (const line of createInterface({ input: process.stdin })) {
  const finding = await inspectKernel(process.env.FAIRLEAD_STATE_DIR ?? '', kernelQuestion.parse(JSON.parse(line)));
  console.log(JSON.stringify(finding));
}
