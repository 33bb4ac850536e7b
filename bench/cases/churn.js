// Memory and reloads over 100,000 changes on a real API server, with 3,000 applications in place.
import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel } from '../api-client.js';
import { mib } from '../figures.js';
import { AT_ONCE, memoryOf, withRouterLab } from '../router/lab.js';
import { appNames, certificateFor, hostOf, route, ROUTES, slice, SLICES } from '../router/objects.js';
import { POD_PORTS } from '../router/pods.js';

const NAMES = appNames(3000);
/** A round has ten changes. */
const [ROUNDS, READINGS] = [10_000, 10];
const WITH_CERTIFICATES = 50;
const REST_MS = 15_000;

/** An endpoint moves six times to a new port, a certificate is renewed, and a new route comes, changes and goes. */
async function round({ admin }, n, certificates) {
  const name = NAMES[n % NAMES.length];
  for (let step = 1; step <= 6; step++) {
    const port = step === 6 ? POD_PORTS.blue : 10_000 + ((n * 6 + step) % 50_000);
    await admin.call('PATCH', `${SLICES}/${name}`, { ports: slice(name, port).ports });
  }
  const { certificate, key } = certificates[n % certificates.length];
  const tls = { termination: 'edge', insecureEdgeTerminationPolicy: 'Allow', certificate, key };
  await admin.call('PATCH', `${ROUTES}/${NAMES[n % WITH_CERTIFICATES]}`, { spec: { tls } });

  const annotations = {
    'haproxy.router.openshift.io/ip_allowlist': `10.${n >> 8}.${n % 256}.0/24`,
    'haproxy.router.openshift.io/timeout': `${n + 1}s`,
    'haproxy.router.openshift.io/balance': 'leastconn',
  };
  await admin.call('POST', ROUTES, route(`brief-${n}`, name));
  const spec = { path: `/${n}`, tls: { termination: 'edge' } };
  await admin.call('PATCH', `${ROUTES}/brief-${n}`, { metadata: { annotations }, spec });
  await admin.call('DELETE', `${ROUTES}/brief-${n}`);
}

async function churn(lab, router) {
  const certificates = Array.from({ length: 5.5 * WITH_CERTIFICATES }, () => certificateFor(hostOf('*')));
  const memory = [];
  for (let from = 0; from < ROUNDS; from += ROUNDS / READINGS) {
    const numbers = Array.from({ length: ROUNDS / READINGS }, (_, n) => from + n);
    await inParallel(numbers, AT_ONCE, (n) => round(lab, n, certificates));
    memory.push(memoryOf(router));
  }
  await sleep(REST_MS);
  await lab.visitor.expectAll(NAMES.map(hostOf), 'blue');
  return { memory: memory.map(({ total }) => total), rested: memoryOf(router).total };
}

export function measure(scratch) {
  return withRouterLab(scratch, async (lab) => {
    await lab.createApps(NAMES);
    const router = lab.startRouter();
    await router.ready;
    const { memory, rested } = await churn(lab, router);
    const [early, late] = [Math.max(...memory.slice(0, 3)), Math.max(...memory.slice(-3))];
    return [
      {
        work: `Memory in the last 30,000 of 100,000 changes (by tens of thousands: ${memory.map(Math.round).join(', ')})`,
        ...{ ours: mib(late), peer: `in the first 30,000 ${mib(early)}`, ratio: late / early },
        ...{ target: 'at most 1.05×', met: late <= 1.05 * early },
      },
      { work: 'Memory at rest after them', ours: mib(rested) },
      {
        work: 'Reloads for them',
        ours: router.reloads.join('; ') || '0',
        target: 'none',
        met: router.reloads.length === 0,
      },
    ];
  });
}
