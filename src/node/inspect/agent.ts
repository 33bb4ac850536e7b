/** A cluster agent's answer to the topic `kernel`. It has a socket of its own, so it never waits behind a change. */
import { kernelQuestion, type KernelFinding } from '../../api/findings/kernel.ts';
import { describeIssues } from '../../api/lenient.ts';
import { describeObstacle, groupDigits } from '../describe.ts';
import type { Daemon } from '../keeper/daemon.ts';
import { inspectKernel } from './kernel.ts';

const MAX_OBSTACLES = 20;

function differencesOf({ steward: { setback }, reporter: { obstacles } }: Daemon): string[] {
  const lines = obstacles.slice(0, MAX_OBSTACLES).map((obstacle) => `not in force: ${describeObstacle(obstacle)}`);
  if (obstacles.length > MAX_OBSTACLES) lines.push(`${groupDigits(obstacles.length)} entries in all are not in force`);
  return setback ? [`the change of ${setback.changeAt} was rolled back: ${setback.reason}`, ...lines] : lines;
}

export async function inspectAgent(daemon: Daemon, node: string, question: unknown): Promise<KernelFinding> {
  const { data, error } = kernelQuestion.safeParse(question);
  if (error) throw new Error(describeIssues(error));
  const finding = await inspectKernel(daemon.steward.host.stateDir, data);
  return { ...finding, node, differences: differencesOf(daemon) };
}
