/** What the debug endpoints show of a leader's modules and queues. */
import { dump } from 'js-yaml';
import { GLOBAL } from '../../api/module.ts';
import { didYouMean } from '../../api/near-miss.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Reply } from '../../telemetry/http.ts';
import { DETECTION_HOOK } from '../cni/detect.ts';
import type { Engine } from '../engine/engine.ts';
import type { GlobalRunner } from '../engine/global.ts';
import type { ModuleRunner } from '../engine/runner.ts';
import { CONVERGE_QUEUE, type Services } from '../engine/services.ts';
import { MAIN_QUEUE, type QueueView } from '../queues.ts';

export interface Leader {
  readonly engine: Engine;
  readonly services: Services;
}

interface Page {
  readonly data: unknown;
  /** Only lists have one. */
  readonly text?: string;
}

class NoPage extends Error {}

export function failure(status: number, message: string): Reply {
  return { status, body: { message } };
}

function textReply(body: string, type = 'text/plain'): Reply {
  return { status: 200, body, headers: { 'content-type': `${type}; charset=utf-8` } };
}

export function queueText(queues: readonly QueueView[]): string {
  const busy = queues.filter(({ tasks }) => tasks.length > 0);
  const blocks = busy.flatMap(({ owner, name, tasks, running, failures, error, retryInSeconds }) => {
    const retry = retryInSeconds === undefined ? '' : `, tried again in ${retryInSeconds} s`;
    const state = [running && 'running', failures > 0 && `failures: ${failures}${retry}`].filter(Boolean).join('; ');
    return [
      `${owner}, queue ${name}${state && ` (${state})`}`,
      ...tasks.map((task, index) => `  ${index + 1}. ${task}`),
      ...(error?.split('\n').map((line) => `  ! ${line}`) ?? []),
    ];
  });
  const count = busy.reduce((sum, { tasks }) => sum + tasks.length, 0);
  return [...blocks, `Tasks: ${count}. Queues: ${queues.length}, of which ${busy.length} have work.`, ''].join('\n');
}

function listPage(names: readonly string[], key: string): Page {
  return { data: { [key]: names }, text: names.map((name) => `${name}\n`).join('') };
}

function ownerPage(runner: GlobalRunner | ModuleRunner, topic: string): Page | undefined {
  const pages: Readonly<Record<string, () => unknown>> = {
    values: runner.owner.values,
    config: runner.owner.configValues,
    patches: () => runner.values.patches,
    snapshots: () => runner.hooks?.snapshots ?? {},
  };
  return Object.hasOwn(pages, topic) ? { data: pages[topic]?.() } : undefined;
}

function runnerOf({ fleet, plan }: Engine, name: string): ModuleRunner {
  const runner = fleet.runners.get(name);
  if (runner) return runner;
  const verdict = plan?.modules.get(name)?.verdict;
  const unknown = `no module is named ${name}${didYouMean(name, [...(plan?.modules.keys() ?? [])])}`;
  throw new NoPage(verdict ? `${name} is not running: ${verdict.message}` : plan ? unknown : 'it is starting');
}

function pageOf({ engine, services }: Leader, path: string): Page | undefined {
  const queues = (wanted: (name: string) => boolean): Page => {
    const found = services.queues.list().filter(({ name }) => wanted(name));
    return { data: { queues: found }, text: queueText(found) };
  };
  switch (path) {
    case '/queue/list':
      return queues(() => true);
    case '/queue/main':
      return queues((name) => name === MAIN_QUEUE || name === CONVERGE_QUEUE);
    case '/module/list':
      return listPage(engine.plan?.enabled ?? [], 'enabledModules');
    case '/global/list':
      return listPage([DETECTION_HOOK, ...(engine.global?.hooks?.states.map(({ name }) => name) ?? [])], 'globalHooks');
    case '/module/resource-monitor':
      return { data: services.healer.counts };
  }
  const [, name = GLOBAL, topic] = /^\/(?:global|module\/([^/]+))\/([a-z]+)$/.exec(path) ?? [];
  const runner = name === GLOBAL ? engine.global : runnerOf(engine, name);
  return topic && runner ? ownerPage(runner, topic) : undefined;
}

/** It never rejects. */
export async function debugReply(leader: Leader, url: string, signal: AbortSignal): Promise<Reply> {
  const [, path = '', format = 'json'] = /^([^?]*?)(?:\.(json|yaml|text))?(?:\?.*)?$/.exec(url) ?? [];
  try {
    const rendered = /^\/module\/([^/]+)\/render$/.exec(path)?.[1];
    if (rendered) {
      const { folder, release, owner } = runnerOf(leader.engine, rendered);
      return textReply(folder.hasChart ? await release.render(owner.values(), signal) : '', 'application/yaml');
    }
    const page = pageOf(leader, path);
    if (!page) throw new NoPage(`there is no page ${path}`);
    if (format === 'json') return { status: 200, body: JSON.stringify(page.data) };
    if (format === 'text' && page.text !== undefined) return textReply(page.text);
    return textReply(dump(JSON.parse(JSON.stringify(page.data)), { lineWidth: -1 }), 'application/yaml');
  } catch (error) {
    return failure(error instanceof NoPage ? 404 : 500, messageOf(error));
  }
}
