import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { apiOn, OK } from '../lab/agent.ts';
import { Client } from '../lab/client.ts';
import { BINARY, ROOT, standardHost } from '../lab/host.ts';
import { HARMLESS } from '../lab/remote.ts';
import { Sockets } from '../lab/sockets.ts';

/** The command with only the capabilities that the unit leaves it. */
function asUnit(name: string, args: string) {
  const unit = readFileSync(path.join(ROOT, 'systemd', name), 'utf8');
  const capabilities = /^CapabilityBoundingSet=(.*)$/m
    .exec(unit)![1]
    .replaceAll('CAP_', '+')
    .replaceAll(' ', ',')
    .toLowerCase();
  return [
    'setpriv',
    '--no-new-privs',
    `--bounding-set=-all,${capabilities}`,
    process.execPath,
    BINARY,
    ...args.split(' '),
  ];
}

test("the agent works with its unit's capabilities alone", async () => {
  const host = await standardHost();
  await host.start(asUnit('fairlead-agent.service', 'agent')).printed('ready: ');
  expect(await apiOn(host).call('POST /update', { routes: [HARMLESS] })).toEqual(OK);
});

test("run serves ports 80 and 443, and stops with its unit's capabilities alone", async () => {
  const host = await standardHost();
  const spec = { host: 'app.example.com', to: { name: 'none' }, tls: { termination: 'edge' } };
  host.write('host.yaml', [
    { routes: [HARMLESS] },
    { apiVersion: 'route.openshift.io/v1', kind: 'Route', metadata: { name: 'app' }, spec },
  ]);
  const daemon = host.start(asUnit('fairlead.service', 'run -f host.yaml'));
  await daemon.printed('ready: ');
  const sockets = new Sockets(host);
  for (const options of [{ port: 80 }, { port: 443, tls: {} }]) {
    expect(await new Client(sockets, options).who('app.example.com/')).toBe(503);
  }
  expect((await daemon.stop()).status).toBe(0);
});
