import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { ServedRoute } from '../model.ts';
import { Layout } from './layout.ts';

function served(path: string, names: string[], { weight = 1, checked = false, balance = 'random' } = {}): ServedRoute {
  const servers = names.map((name) => ({ name, address: '10.0.0.1', port: 80, weight, http2: false, checked }));
  return { host: 'app.test', path, balance, cookieName: 'c', servers };
}

const lines = (commands) => commands.map(({ words }) => words.join(' ').replace(/ 10\.0\.0\.1.*/, ''));

test('a route moves by filling its new slot, then pointing the map at it, then emptying the old one', () => {
  const layout = new Layout(new Map([['r', served('/', ['a'])]]));
  expect(lines(layout.apply(new Map([['r', served('/', ['a'], { balance: 'roundrobin' })]]), 0))).toEqual([
    'add server roundrobin_0/a',
    'set server roundrobin_0/a state ready',
    'set server roundrobin_0/a health up',
    'set map routes.map app.test/ roundrobin_0|c',
    'set server random_0/a state drain',
    'set server random_0/a state maint',
  ]);
});

test('a slot is not free until HAProxy has deleted its last server', () => {
  const layout = new Layout(new Map([['old', served('/', ['a', 'b'])]]));
  const slotOfNew = (key: string) => layout.apply(new Map([[key, served(`/${key}`, ['n'])]]), 100)[0].words[2];
  layout.apply(new Map([['old', undefined]]), 100);
  expect(layout.retiredServers(99, new Set())).toEqual([]);
  const [a, b] = layout.retiredServers(99, new Set(['random_0']));
  layout.tidy([a]);
  expect(slotOfNew('x')).toBe('random_1/n');
  layout.tidy([b]);
  expect(slotOfNew('y')).toBe('random_0/n');
  expect(layout.isTidy).toBe(true);
});

test('a pool starts with room to spare, and knows when changes will not fit', () => {
  const routes = (from: number, to: number) =>
    new Map(Array.from({ length: to - from }, (_, i) => [`r${from + i}`, served(`/${from + i}`, [])]));
  const layout = new Layout(routes(0, 300));
  expect(layout.sizes).toEqual({ random: 400, roundrobin: 128 });
  expect(layout.shortPools(0, routes(0, 400))).toEqual([]);
  expect(layout.shortPools(0, routes(0, 401))).toEqual(['random']);
  expect(layout.doubled(['random'])).toEqual({ random: 800, roundrobin: 128 });
});

test('after any changes, the commands have left each path with its own route and servers', () => {
  const paths = ['/', '/a', '/a/', '/a/b'];
  const options = fc.record({
    weight: fc.nat(2),
    checked: fc.boolean(),
    balance: fc.constantFrom('random', 'roundrobin'),
  });
  const routeState = fc.tuple(fc.constantFrom(...paths), fc.subarray(['s', 't', 'u']), options);
  const step = fc.tuple(fc.uniqueArray(routeState, { selector: ([path]) => path }), fc.boolean());

  fc.assert(
    fc.property(fc.array(step, { maxLength: 20 }), (steps) => {
      const layout = new Layout(new Map());
      const map = new Map<string, string>();
      const servers = new Map<string, { weight: number; checked: boolean; state: string }>();
      for (const [states, sweep] of steps) {
        const routes = states.map((state) => served(...state));
        for (const { words } of layout.apply(new Map(paths.map((_, i) => [`r${i}`, routes[i]])), 0)) {
          const [verb, noun, target, field, value] = words;
          if (noun === 'map') {
            expect(map.has(field)).toBe(verb !== 'add');
            if (verb === 'del') map.delete(field);
            else map.set(field, value);
          } else if (verb === 'add') {
            expect(servers.has(target)).toBe(false);
            const weight = Number(words[words.indexOf('weight') + 1]);
            servers.set(target, { weight, checked: false, state: 'maint' });
          } else if (noun === 'health') {
            expect(servers.get(target)!.state).toBe('ready');
            servers.get(target)!.checked = verb === 'enable';
          } else if (verb === 'set') {
            servers.get(target)![field] = field === 'weight' ? Number(value) : value;
          }
        }
        const deleted = sweep ? layout.retiredServers(0, new Set()) : [];
        for (const { slot, name } of deleted) servers.delete(`${slot.backend}/${name}`);
        layout.tidy(deleted);

        for (const path of [...paths, '/ab', '/a/c', '/a/b/c']) {
          const [wanted] = routes
            .filter((route) => path === route.path || path.startsWith(route.path.replace(/\/?$/, '/')))
            .sort((a, b) => b.path.length - a.path.length);
          const [key] = [...map.keys()]
            .filter((prefix) => `app.test${path}?`.startsWith(prefix))
            .sort((a, b) => b.length - a.length);
          const backend = map.get(key)?.split('|')[0];
          const found = [...servers]
            .filter(([name, { state }]) => name.startsWith(`${backend}/`) && state === 'ready')
            .map(([name, { weight, checked }]) => `${name.split('/')[1]} ${weight} ${checked}`);
          expect(backend?.split('_')[0]).toBe(wanted?.balance);
          expect(found.sort()).toEqual(wanted?.servers.map((s) => `${s.name} ${s.weight} ${s.checked}`) ?? []);
        }
      }
    }),
    { seed: 3, numRuns: 200 },
  );
});
