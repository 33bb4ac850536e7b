/** What the API's requests do. Updates take effect one at a time, in the order in which their bodies arrive. */
import { formatDiagnostic, InvalidInput } from '../../manifests/diagnostic.ts';
import type { Reply } from '../../telemetry/http.ts';
import { describeObstacle } from '../describe.ts';
import { obstacleJson, planJson } from '../json.ts';
import type { Daemon } from '../keeper/daemon.ts';
import type { Result } from '../keeper/steward.ts';
import { proposeCleanup } from '../target.ts';
import { isEmptyConfig, parsePosted } from './config.ts';

export interface Agent extends Daemon {
  /** Brings the boot script up to date, if there is to be one. Call it inside `exclusively`. */
  readonly persist: () => Promise<void>;
}

export interface Options {
  readonly dryRun: boolean;
  readonly retry: boolean;
}

const MAX_LISTED = 100;

export function failure(status: number, message: string, more: object = {}): Reply {
  return { status, body: { status: 'failed', message, ...more } };
}

/** With both of ipruler's shapes of error, since a client may look for either. */
export function badRequest(message: string, more: object = {}): Reply {
  return failure(400, message, { error: message, ...more });
}

async function replyTo(agent: Agent, result: Result): Promise<Reply> {
  if (result.is !== 'kept') {
    const held = 'this config was rolled back, and is not tried again until it changes or is posted with ?retry=true';
    return failure(409, result.is === 'held' ? held : `the change was rolled back: ${result.reason}`, {
      reason: 'RolledBack',
    });
  }
  await agent.persist();
  const obstacles = [...result.outcome.conflicts, ...result.outcome.refused];
  if (!obstacles[0]) return { status: 200, body: { status: 'ok' } };
  const more = obstacles.length > 1 ? ` (and ${obstacles.length - 1} more)` : '';
  const message = `the config is kept and retried, but not all of it is in force: ${describeObstacle(obstacles[0])}${more}`;
  return failure(409, message, { reason: 'NotInForce', notInForce: obstacles.slice(0, MAX_LISTED).map(obstacleJson) });
}

export function update(agent: Agent, text: string, { dryRun, retry }: Options): Promise<Reply> {
  const { steward, reporter } = agent;
  return steward.exclusively(async () => {
    try {
      const manifests = await parsePosted(text);
      if (isEmptyConfig(manifests)) return failure(400, 'the config is empty: to remove everything, POST /cleanup');
      const proposal = await steward.propose(manifests);
      if (dryRun)
        return { status: 200, body: { status: 'ok', ...planJson(proposal.plan), warnings: proposal.warnings } };
      reporter.proposed(proposal);
      return await replyTo(agent, await steward.change(proposal, { retry }));
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      if (!dryRun) reporter.invalid(error);
      const errors = error.diagnostics.slice(0, MAX_LISTED);
      return badRequest(errors.map((each) => formatDiagnostic(each)).join('\n'), { errors });
    }
  });
}

export function cleanup(agent: Agent, { dryRun, retry }: Options): Promise<Reply> {
  const { steward } = agent;
  return steward.exclusively(async () => {
    const survey = await proposeCleanup(steward.host);
    if (dryRun) return { status: 200, body: { status: 'ok', ...planJson(survey.plan) } };
    return replyTo(agent, await steward.change(survey, { retry }));
  });
}

/** From memory, so it answers while a change is being made. */
export function status({ steward: { target, setback, host }, reporter: { obstacles, lastChange } }: Agent): Reply {
  const { vlans = [], routes, rules = [], hardSync } = target?.desired ?? {};
  const body = {
    status: setback || obstacles.length > 0 ? 'failed' : 'ok',
    ownerId: host.record.id,
    entries: { vlans: vlans.length, routes: routes?.all.length ?? 0, rules: rules.length },
    hardSync: [...(hardSync?.keys() ?? [])],
    notInForceCount: obstacles.length,
    notInForce: obstacles.slice(0, MAX_LISTED).map(obstacleJson),
    lastChange,
    rolledBack: setback && { changeAt: setback.changeAt, reason: setback.reason },
  };
  return { status: 200, body };
}
