/** The keeper's work as log lines: one for each change, a summary for many, and each obstacle once. */
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { describeCounts, describeEntry, describeObstacle, describeWhy, groupDigits, PAST_TENSE } from '../describe.ts';
import type { KeeperObserver } from './keeper.ts';

const MAX_LINES = 20;

export function changeLog(log: Logger): KeeperObserver {
  let reported = new Set<string>();
  let obstacleCount = 0;
  return {
    changed(changes, trigger, ms) {
      const prefix = trigger === 'drift' ? 'repaired drift: ' : '';
      if (changes.length > MAX_LINES) {
        const summary = `${prefix}${describeCounts(changes, true)} in ${Math.round(ms)} ms`;
        return log.info({ trigger, changes: changes.length, ms: Math.round(ms) }, summary);
      }
      for (const change of changes) {
        const { action, kind, origin: resource } = change;
        log.info(
          { trigger, action, kind, resource },
          `${prefix}${PAST_TENSE[action]} ${describeEntry(change)} (${describeWhy(change)})`,
        );
      }
    },
    obstructed(obstacles) {
      const lines = new Map(obstacles.slice(0, MAX_LINES).map((obstacle) => [describeObstacle(obstacle), obstacle]));
      for (const [line, { kind, origin: resource, reason }] of lines) {
        if (!reported.has(line)) log.error({ kind, resource, reason }, `not in force: ${line}`);
      }
      if (obstacles.length !== obstacleCount && obstacles.length > MAX_LINES) {
        log.error({ entries: obstacles.length }, `${groupDigits(obstacles.length)} entries in all are not in force`);
      }
      if (obstacles.length === 0 && obstacleCount > 0) log.info('everything is in force again');
      reported = new Set(lines.keys());
      obstacleCount = obstacles.length;
    },
    failed: (error) => log.error(`cannot keep the kernel's routing: ${messageOf(error)}`),
  };
}
