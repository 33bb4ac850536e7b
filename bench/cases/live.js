// The router on a real API server, with 3,000 and then 30,000 applications: starts, statuses, memory and single changes.
import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel } from '../api-client.js';
import { alternate, median, mib, ms, quantile } from '../figures.js';
import { residentMiB } from '../host.js';
import { timeCreates, timed, timeEdits } from '../router/changes.js';
import { AT_ONCE, end, memoryOf, PORTS, withRouterLab } from '../router/lab.js';
import { appNames, hostOf, ingress, INGRESSES, ROUTES } from '../router/objects.js';
import { installTraefik, startTraefik } from '../router/traefik.js';

const [FEW, MANY] = [3000, 30_000];
const ROUNDS = { creates: 200, edits: 51, starts: 3, traefik: 15 };
/** Between the last work and a reading of memory. */
const REST_MS = 15_000;

/** From the spawn to the answer of the last application. All the others must then answer at the first try. */
async function timeStart({ visitor }, count, start) {
  const hosts = appNames(count).map(hostOf);
  const started = performance.now();
  const child = start();
  const time = (await visitor.answers(hosts.at(-1), 'blue', 10)) - started;
  await visitor.expectAll(hosts, 'blue');
  return { time, child };
}

async function medianStart(lab, count, start) {
  const { times } = await alternate(ROUNDS.starts, {
    async times() {
      const { time, child } = await timeStart(lab, count, start);
      await end(child);
      return time;
    },
  });
  return median(times);
}

/** From the start of `write` until a watch has seen a status on `count` routes. */
async function timeStatuses({ admin }, count, write) {
  const [watch, statuses] = [await admin.follow(ROUTES), new Map()];
  const started = performance.now();
  const seen = watch.next(
    ({ metadata, status }) => status?.ingress && statuses.set(metadata.name, status).size === count,
  );
  const [ended, result] = await Promise.all([seen, write()]);
  watch.close();
  return { time: ended - started, statuses, result };
}

async function firstStart(lab) {
  const { time, statuses, result: router } = await timeStatuses(lab, FEW, lab.startRouter);
  await sleep(REST_MS);
  const memory = memoryOf(router);
  await end(router);
  // Under the router's account, since an admin skips authorization and the server's fair queuing.
  const client = await lab.clientAs('router');
  const patchAll = (change) =>
    inParallel(statuses, AT_ONCE, ([name, status]) => client.call('PATCH', `${ROUTES}/${name}/status`, change(status)));
  await patchAll(() => ({ status: null }));
  const floor = await timeStatuses(lab, FEW, () => patchAll((status) => ({ status })));
  return { statuses: time, statusFloor: floor.time, memory };
}

async function timeFairlead(lab, count) {
  const start = await medianStart(lab, count, lab.startRouter);
  const router = lab.startRouter();
  await router.ready;
  await sleep(REST_MS);
  const times = { ...(await timeCreates(lab, router, ROUNDS.creates)), ...(await timeEdits(lab, ROUNDS.edits)) };
  await end(router);
  return { start, times, reloads: router.reloads };
}

/** It gets the same applications as Ingresses. */
async function timeTraefik(lab, flags) {
  const { hub, admin, visitor, adminKubeconfig } = lab;
  const args = [`--entryPoints.web.address=:${PORTS.http}`, '--providers.kubernetesIngress', ...flags];
  const launch = () => startTraefik(hub, args, { KUBECONFIG: adminKubeconfig });
  const start = await medianStart(lab, FEW, launch);
  const { child } = await timeStart(lab, FEW, launch);
  await sleep(REST_MS);
  const [memory, names, times] = [residentMiB(child), appNames(FEW + ROUNDS.traefik, FEW), []];
  for (const name of names) {
    const create = () => admin.call('POST', INGRESSES, ingress(name, 'app-0'));
    times.push(await timed(create, () => visitor.answers(hostOf(name), 'blue', 5)));
  }
  await end(child);
  for (const name of names) await admin.call('DELETE', `${INGRESSES}/${name}`);
  return { start, memory, create: median(times) };
}

async function measureAll(lab) {
  const { admin } = lab;
  await lab.createApps(appNames(FEW));
  const few = { ...(await firstStart(lab)), ...(await timeFairlead(lab, FEW)) };

  await admin.createAll(
    INGRESSES,
    appNames(FEW).map((name) => ingress(name)),
    AT_ONCE,
  );
  const traefik = await timeTraefik(lab, []);
  const tuned = await timeTraefik(lab, ['--providers.providersThrottleDuration=1ms']);
  await inParallel(appNames(FEW), AT_ONCE, (name) => admin.call('DELETE', `${INGRESSES}/${name}`));

  await lab.createApps(appNames(MANY, FEW));
  await end((await timeStatuses(lab, MANY - FEW, lab.startRouter)).result);
  return { few, traefik, tuned, many: await timeFairlead(lab, MANY) };
}

function beside(work, ours, peerName, peer, limit, unit = ms) {
  const target = limit && { target: `at most ${limit}×`, met: ours <= limit * peer };
  return { work, ours: unit(ours), peer: `${peerName} ${unit(peer)}`, ratio: ours / peer, ...target };
}

export async function measure(scratch) {
  installTraefik();
  const { few, traefik, tuned, many } = await withRouterLab(scratch, measureAll);
  const [create, floor] = [median(few.times.ours), median(few.times.floor)];
  const reloads = [...few.reloads, ...many.reloads];
  const { own, haproxy, total } = few.memory;
  const edits = { endpoint: 'An endpoint', weight: 'A weight', certificate: 'A certificate' };
  const bars = { Fairlead: create, 'Traefik, throttle at 1 ms': tuned.create, Traefik: traefik.create };
  return [
    {
      ...beside('A new route to its first 200, with 3,000 in place (median)', create, 'a bare watch', floor, 3),
      chart: { latency: { 'Floor: a bare watch': floor, ...bars } },
    },
    beside('The same, 99th percentile', quantile(few.times.ours, 0.99), "the bare watch's median", floor, 10),
    beside('The same, beside Traefik', create, 'Traefik', traefik.create),
    beside('The same, beside Traefik with its throttle at 1 ms', create, 'Traefik', tuned.create),
    beside('A new route with 30,000 in place', median(many.times.ours), 'with 3,000', create, 1.5),
    ...Object.entries(edits).flatMap(([key, what]) => [
      beside(`${what} changes, with 3,000 in place`, median(few.times[key]), 'a new route', create, 1.5),
      beside(`${what} changes, with 30,000`, median(many.times[key]), 'a new route with 3,000', create, 1.5),
    ]),
    {
      ...beside('Cold start until 3,000 routes are served', few.start, 'Traefik', traefik.start),
      ...{ target: 'under 2 s', met: few.start < 2000 },
    },
    beside('Cold start with 30,000', many.start, 'with 3,000', few.start, 12),
    beside('From a start until 3,000 statuses are written', few.statuses, 'plain patches', few.statusFloor, 2),
    {
      ...beside(
        `Memory at 3,000 routes: Fairlead ${mib(own)}, HAProxy ${mib(haproxy)}`,
        total,
        'Traefik',
        traefik.memory,
        0,
        mib,
      ),
      ...{ target: 'at most 220 MiB', met: total <= 220 },
    },
    {
      work: 'Reloads for all these changes',
      ours: reloads.join('; ') || '0',
      target: 'none',
      met: reloads.length === 0,
    },
  ];
}
