// How long single changes take from their request to the first answer that shows them.
import { setTimeout as sleep } from 'node:timers/promises';
import { alternate } from '../figures.js';
import { certificateFor, hostOf, route, ROUTES, service, SERVICES, slice, SLICES } from './objects.js';
import { POD_PORTS } from './pods.js';

/** Long enough for a status to be written, so that each change finds the router at rest. */
const QUIET_MS = 40;

export async function timed(write, shows) {
  await sleep(QUIET_MS);
  const started = performance.now();
  const [shown] = await Promise.all([shows(), write()]);
  return shown - started;
}

/** The floor is the same create reaching a bare watch. The router is paused for it, so that it takes no core. */
export async function timeCreates({ admin, visitor }, router, rounds) {
  const [names, watch] = [[], await admin.follow(ROUTES)];
  const fresh = () => names[names.push(`new-${router.pid}-${names.length}`) - 1];
  const create = (name) => () => admin.call('POST', ROUTES, route(name, 'app-0'));
  const times = await alternate(rounds, {
    ours() {
      const name = fresh();
      return timed(create(name), () => visitor.answers(hostOf(name), 'blue'));
    },
    async floor() {
      const name = fresh();
      await sleep(QUIET_MS);
      router.kill('SIGSTOP');
      const time = await timed(create(name), () => watch.next(({ metadata }) => metadata.name === name));
      router.kill('SIGCONT');
      await visitor.answers(hostOf(name), 'blue');
      return time;
    },
  });
  watch.close();
  for (const name of names) await admin.call('DELETE', `${ROUTES}/${name}`);
  return times;
}

/** Each goes back and forth between two states, on a route of its own. */
export async function timeEdits({ admin, visitor }, rounds) {
  const split = (toGreen) => ({
    to: { kind: 'Service', name: 'app-0', weight: toGreen ? 0 : 100 },
    alternateBackends: [{ kind: 'Service', name: 'green', weight: toGreen ? 100 : 0 }],
  });
  // With the type of key taking turns, a probe that comes too early is refused, and costs HAProxy no signature.
  const certificates = Array.from({ length: rounds + 1 }, (_, n) =>
    certificateFor(hostOf('secure'), n % 2 ? 'RSA' : 'ECDSA'),
  );
  const edge = ({ certificate, key }) => ({ tls: { termination: 'edge', certificate, key } });
  const objects = [
    [SERVICES, service('green')],
    [SLICES, slice('green', POD_PORTS.green)],
    [SERVICES, service('moving')],
    [SLICES, slice('moving')],
    [ROUTES, route('moving')],
    [ROUTES, route('split', 'app-0', split(false))],
    [ROUTES, route('secure', 'app-0', edge(certificates[0]))],
  ];
  for (const [url, object] of objects) await admin.call('POST', url, object);
  await visitor.answers(hostOf('split'), 'blue');

  let round = 0;
  const pod = () => (round % 2 ? 'green' : 'blue');
  const patch = (url, body) => () => admin.call('PATCH', url, body);
  const times = await alternate(rounds, {
    endpoint() {
      round++;
      const { ports } = slice('moving', POD_PORTS[pod()]);
      return timed(patch(`${SLICES}/moving`, { ports }), () => visitor.answers(hostOf('moving'), pod()));
    },
    weight: () =>
      timed(patch(`${ROUTES}/split`, { spec: split(round % 2) }), () => visitor.answers(hostOf('split'), pod())),
    certificate: async () =>
      timed(
        patch(`${ROUTES}/secure`, { spec: edge(certificates[round]) }),
        await visitor.prepareFor(hostOf('secure'), certificates[round]),
      ),
  });
  for (const [url, { metadata }] of objects) await admin.call('DELETE', `${url}/${metadata.name}`);
  return times;
}
