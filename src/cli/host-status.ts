/** From the flags to this host's status, once or as it changes. */
import { setTimeout as sleep } from 'node:timers/promises';
import { followManifests } from '../manifests/follow.ts';
import type { Manifests } from '../manifests/parse.ts';
import { shellQuote } from '../node/describe.ts';
import { fingerprintOf } from '../router/inspect/fingerprint.ts';
import type { Logger } from '../telemetry/log.ts';
import { hostStatus, type HostQuestion } from '../trace/status/host.ts';
import type { Look } from '../trace/status/model.ts';
import { ownerArguments, targetOptions } from './options.ts';
import { openHost, type ProposalFlags } from './proposal.ts';
import { asksForRoutes, routerObjects } from './router-objects.ts';
import { programName } from './usage.ts';

const EVERY_ROUTE = { namespace: '', labels: '', fields: '', namespaceLabels: '' };
const [MIN_PAUSE_MS, PAUSE_PER_LOOK] = [500, 4];

function commandFor(flags: ProposalFlags): HostQuestion['command'] {
  const word = (text: string): string => (/^[\w./=-]+$/.test(text) ? text : shellQuote(text));
  const input = [
    ...flags.filename.map((file) => `-f ${word(file)}`),
    ...(flags.nodeName === undefined ? [] : [`--node-name ${word(flags.nodeName)}`]),
    ...(flags.nodeLabel ?? []).map(
      ([key, value]) => `--node-label ${word(value === undefined ? `${key}-` : `${key}=${value}`)}`,
    ),
    ...(flags.prune ? [] : ['--no-prune']),
    ...(flags.allowMainTableSync ? ['--allow-main-table-sync'] : []),
  ];
  return (name) =>
    [programName(), name, ...(name === 'confirm' || name === 'rollback' ? [] : input), ...ownerArguments(flags)].join(
      ' ',
    );
}

export async function lookAtHost(manifests: Manifests, flags: ProposalFlags): Promise<Look> {
  const objects = routerObjects(manifests);
  const routes = { wanted: asksForRoutes(objects, EVERY_ROUTE), fingerprint: fingerprintOf(objects) };
  const question = { manifests, routes, options: targetOptions(flags), command: commandFor(flags) };
  const host = await openHost(manifests, flags, 'look');
  return hostStatus(host, question).finally(() => host.close());
}

/** A daemon's answers are no events, so it looks again and again: the longer a look takes, the less often. */
export async function* watchHost(flags: ProposalFlags, log: Logger): AsyncGenerator<Look> {
  const stop = new AbortController();
  const edits = followManifests(flags.filename, { signal: stop.signal, log });
  try {
    let read = await edits.next();
    for (let next = edits.next(); !read.done;) {
      const began = performance.now();
      yield await lookAtHost(read.value, flags);
      const pause = Math.max(MIN_PAUSE_MS, (performance.now() - began) * PAUSE_PER_LOOK);
      const edit = await Promise.race([next, sleep(pause, undefined, { signal: stop.signal })]);
      if (edit) [read, next] = [edit, edits.next()];
    }
  } finally {
    stop.abort();
  }
}
