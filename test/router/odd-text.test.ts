import { expect, test } from 'vitest';
import { recognise } from '../../src/manifests/kinds.ts';
import type { Client } from '../lab/client.ts';
import { certificate } from '../lab/pki.ts';
import { ingressClass, route, service, tls } from './manifests.ts';
import { oddTenants, PLAIN, type Tenant } from './odd-objects.ts';
import { serve } from './served.ts';
import { newSite } from './site.ts';

/** A file with an object that fails its schema is rejected whole, so such a tenant counts as refused. */
function passesSchemas({ objects }: Tenant) {
  return objects.every((object) => {
    const recognition = recognise({ ...object });
    return recognition.is === 'object' && recognition.known.schema.safeParse(object).success;
  });
}

/** Whether a tenant is served. If it is, all that can be seen of it must be as it was written. */
async function isServed(client: Client, { shape, host, change }: Tenant) {
  const about = JSON.stringify({ shape, host, ...change }).slice(0, 400);
  const text = (plain: string, side = '') =>
    change?.before === plain && change.field.includes(side) ? change.after : plain;
  // No request can hold what is left out here, so it must not match.
  const path = text(PLAIN.path).replace(/[^!-~]|[?#]/g, '') || '/';
  const outcome = await client.outcome(host + path);
  expect(outcome, about).toBeOneOf(['pod', 'closed', 404, 503]);
  if (outcome !== 'pod') return false;
  if (shape === 'passthrough') return true;

  const { echo, headers } = await client.get(host + path);
  expect(text(PLAIN.path).trim(), about).toBe(path);
  expect(await client.outcome(`${host}${path.replace('/', '/x')}`), about).toBeOneOf([404, 503]);

  // A malformed annotation counts as absent.
  const target = text(PLAIN.target);
  const targets = target === PLAIN.target ? [target] : [target, target.trim(), path];
  expect(echo!.url === path ? path : decodeURIComponent(echo!.url), about).toBeOneOf(targets);
  const cookies = text(PLAIN.cookie) === PLAIN.cookie ? /^sticky=/ : /^(?:sticky|[0-9a-f]{32})=/;
  expect(headers['set-cookie'], about).toEqual([expect.stringMatching(cookies)]);

  if (shape !== 'ingress') {
    const name = (side: string) => text(PLAIN.header, side).toLowerCase();
    const value = (side: string) => text(PLAIN.value, side).replaceAll('%%', '%').trim();
    expect(echo!.headers[name('request')], about).toEqual([value('request')]);
    expect(headers[name('response')], about).toBe(value('response'));
  }
  return true;
}

test('odd characters in any text field get their route refused or served literally, and hurt no bystander', async () => {
  const site = await newSite();
  const own = certificate('pod.test');
  const [plain, secure] = [await site.pod('pod'), await site.pod('pod', { tls: own })];
  const all = oddTenants(5, { own, plainPort: plain.port, securePort: secure.port });
  const tenants = all.filter(passesSchemas);
  const bystander = certificate('bystander');
  const base = [
    ingressClass('fairlead'),
    service('web', await site.pod('bystander')),
    route('web', 'app.test', 'web', tls('edge', bystander, { insecureEdgeTerminationPolicy: 'Allow' })),
  ];
  const router = await serve(site, base);

  async function servedTenants() {
    const served: Tenant[] = [];
    for (let from = 0; from < tenants.length; from += 16) {
      const batch = tenants.slice(from, from + 16);
      const answers = await Promise.all(batch.map((each) => isServed(site.https.with({ keepAlive: true }), each)));
      served.push(...batch.filter((_, i) => answers[i]));
      expect([await site.client.who('app.test'), await site.https.who('app.test')]).toEqual(['bystander', 'bystander']);
      expect((await site.https.handshake('app.test')).name).toBe('bystander');
    }
    return served;
  }
  async function editUnderLoad(objects: object[]) {
    const endLoad = site.load('app.test', ['bystander']);
    await router.edit(objects);
    expect(await endLoad()).toEqual([]);
  }

  await editUnderLoad([...base, ...tenants.map(({ objects }) => objects)]);
  const served = await servedTenants();
  expect(served.filter(({ change }) => !change).map(({ shape }) => shape)).toHaveLength(4);
  expect(served.length).toBeGreaterThan(all.length / 4);
  for (const text of [PLAIN.path, PLAIN.target, PLAIN.header, PLAIN.value]) {
    expect(served.map(({ change }) => change?.before)).toContain(text);
  }
  expect(router.stderr).not.toContain('HAProxy is restarted');

  await router.restart();
  expect((await servedTenants()).map(({ host }) => host)).toEqual(served.map(({ host }) => host));

  await editUnderLoad(base);
  const left = await Promise.all(served.map(({ host }) => site.client.who(host + PLAIN.path)));
  expect(new Set(left)).toEqual(new Set([503]));
  expect(router.stderr).not.toContain('live change failed');
});
