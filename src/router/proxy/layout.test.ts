import fc from 'fast-check';
import { expect, test } from 'vitest';
import { certificateNamed, served, serverNamed } from '../../../test/router/served-routes.ts';
import { parsePrefix } from '../../api/ip.ts';
import { DEFAULT_SETTINGS } from '../settings.ts';
import { Layout } from './layout.ts';

const DIALECT = { settings: { ...DEFAULT_SETTINGS, workDir: '' }, branch: 206 };

function layoutOf(routes: object) {
  const layout = new Layout(DIALECT, certificateNamed('fallback'), new Map(Object.entries(routes)));
  return Object.assign(layout, { files: layout.renderFiles() });
}

const change = (layout: Layout, routes: object, now = 0) => layout.apply(new Map(Object.entries(routes)), now);
const lines = (commands) => commands.map(({ words }) => words.join(' ').replace(/ 10\.0\.0\.1.*/, ''));

/** What a sweep does when every vacated slot is idle. */
function sweep(layout: Layout) {
  const idle = new Set(layout.vacated);
  const cleared = layout.clear(idle, Infinity, 0);
  const due = layout.deletions(idle, Infinity);
  layout.tidy(due, idle);
  return [...cleared, ...due.map(({ command }) => command), ...layout.tlsStore.flush().deletions];
}

test('a route moves by filling its new slot and then pointing the maps at it, and its old servers stay', () => {
  const layout = layoutOf({ r: served() });
  expect(lines(change(layout, { r: served({}, { balance: 'roundrobin' }) }))).toEqual([
    'add server slot_roundrobin_0/a',
    'set server slot_roundrobin_0/a state ready',
    'set server slot_roundrobin_0/a health up',
    'set map plain.map app.test/ slot_roundrobin_0|c',
    'set map routes.map app.test/ slot_roundrobin_0|c',
  ]);
});

test('a new weight is one command, and no change is none', () => {
  const layout = layoutOf({ r: served() });
  const weighted = served({ servers: [serverNamed('a', { weight: 7 })] });
  expect(lines(change(layout, { r: weighted }))).toEqual(['set server slot_random_0/a weight 7']);
  expect(change(layout, { r: weighted })).toEqual([]);
});

test('a slot is not free until it is idle and HAProxy has deleted its last server', () => {
  const layout = layoutOf({ old: served({ servers: [serverNamed('a'), serverNamed('b')] }) });
  const slotOfNew = (key: string) => change(layout, { [key]: served({ path: `/${key}` }) })[0].words[2];
  change(layout, { old: undefined }, 100);
  expect(layout.clear(new Set(), 99, 100)).toEqual([]);
  const idle = new Set(layout.vacated);
  layout.clear(idle, 99, 100);
  const [a, b] = layout.deletions(idle, 99);
  layout.tidy([a], idle);
  expect(slotOfNew('x')).toBe('slot_random_1/a');
  layout.tidy([b], new Set());
  expect(slotOfNew('y')).toBe('slot_random_2/a');
  layout.tidy([], idle);
  expect(slotOfNew('z')).toBe('slot_random_0/a');
  expect(layout.isTidy).toBe(true);
});

test('a pool starts with room to spare, and only the changes that do not fit are held back', () => {
  const routes = (from: number, to: number) =>
    Array.from({ length: to - from }, (_, i) => [`r${from + i}`, served({ path: `/${from + i}` })] as const);
  const layout = layoutOf(Object.fromEntries(routes(0, 300)));
  expect(layout.pools.sizeOf('random')).toBe(400);
  expect([...layout.obstacles(new Map(routes(0, 400)))]).toEqual([]);
  expect([...layout.obstacles(new Map(routes(0, 401)))]).toEqual([['r400', { reason: 'pool', shape: 'random' }]]);
  expect(layout.pools.doubling(['random']).get('random')).toBe(800);
});

test('a renewal keeps the entries of its hosts, unless one of them stays with the old certificate', () => {
  const showing = (host: string, name: string) =>
    served({
      host,
      termination: 'edge',
      presents: { certificate: certificateNamed(name), age: { created: 0, uid: '' } },
    });
  const layout = layoutOf({ a: showing('a.test', 'one'), b: showing('b.test', 'one') });
  const verbs = (changes) => change(layout, changes).map(({ words }) => `${words[0]} ${words[2]}`);
  expect(verbs({ a: showing('a.test', 'two'), b: showing('b.test', 'two') })).toEqual([
    'set cert',
    'commit cert',
    'abort cert',
  ]);
  expect(verbs({ a: showing('a.test', 'one') })).toContain('new cert');
});

test('HAProxy 2.6 is due for a reload once it has lost the memory of 2,500 certificates', () => {
  const layout = layoutOf({});
  const presents = { certificate: certificateNamed('one'), age: { created: 0, uid: '' } };
  for (let n = 0; n <= 2500; n++) {
    expect(layout.hasLeaked).toBe(false);
    change(layout, { a: served({ host: `h${n}.test`, termination: 'edge', presents }) });
  }
  expect(layout.hasLeaked).toBe(true);
});

test('header actions and an oversized certificate need a new process', () => {
  const huge = { certificate: { ...certificateNamed('huge'), pem: 'x'.repeat(40_000) }, age: { created: 0, uid: '' } };
  const obstacles = layoutOf({}).obstacles(
    new Map([
      ['headers', served({}, { requestHeaders: [{ name: 'X-A', value: 'b' }] })],
      ['huge', served({ termination: 'edge', presents: huge })],
    ]),
  );
  expect([...obstacles.values()].map(({ reason }) => reason)).toEqual(['shape', 'large-file']);
});

/** Holds what HAProxy would, and refuses the commands that it would. */
class Model {
  maps = new Map<string, Map<string, string>>();
  lists = new Map<string, Map<number, string>>();
  counts = new Map<string, number>();
  stored = new Map<string, string>();
  servers = new Map<string, { options: string; weight: string; checked: boolean; state: string }>();

  constructor(layout: ReturnType<typeof layoutOf>) {
    for (const [file, text] of layout.files) {
      const rows = text.split('\n').filter(Boolean);
      if (file.endsWith('.map')) this.maps.set(file, new Map(rows.map((row) => row.split(' '))));
      else if (file.endsWith('.list')) this.lists.set(file, new Map(rows.map((row, i) => [i + 1, row])));
      else this.stored.set(file, text);
      this.counts.set(file, rows.length);
    }
    for (const slot of layout.pools.slots) {
      const states = slot.states(() => false);
      for (const [i, line] of slot.declarations().entries()) {
        const [, name, ...options] = line.split(' ');
        this.add(`${slot.backend}/${name}`, options, { state: 'ready', checked: states[i].health !== 'unchecked' });
      }
    }
  }

  add(server: string, words: string[], state: object) {
    const [, weight, options] = / weight (\d+) (.*)/.exec(words.join(' '))!;
    expect(this.servers.has(server)).toBe(false);
    for (const [file] of options.matchAll(/keys\/\S+/g)) expect(this.stored.has(file)).toBe(true);
    this.servers.set(server, { options, weight, ...state });
  }

  run({ words, payload }) {
    const [verb, noun, target, key, value] = words;
    if (noun === 'map') {
      const map = this.maps.get(target)!;
      expect(map.has(key), words.join(' ')).toBe(verb !== 'add');
      if (verb === 'del') map.delete(key);
      else map.set(key, value);
    } else if (target === 'crt-list' && verb === 'add') {
      expect(this.stored.has(payload.split(' ')[0])).toBe(true);
      this.counts.set(key, this.counts.get(key)! + 1);
      this.lists.get(key)!.set(this.counts.get(key)!, payload);
    } else if (target === 'crt-list') {
      const [file, line] = value.split(':');
      expect(this.lists.get(key)!.get(Number(line))).toContain(file);
      this.lists.get(key)!.delete(Number(line));
    } else if (noun === 'ssl') {
      expect(this.stored.has(key)).toBe(verb !== 'new');
      if (verb === 'del') expect(JSON.stringify([[...this.servers], this.listed()])).not.toContain(key);
      if (verb === 'del') this.stored.delete(key);
      else if (verb === 'new' || verb === 'set') this.stored.set(key, payload);
    } else if (verb === 'add') this.add(target, words.slice(3), { state: 'maint', checked: false });
    else if (verb === 'del')
      expect(this.servers.get(target)!.state === 'maint' && this.servers.delete(target)).toBe(true);
    else if (noun === 'health') this.servers.get(target)!.checked = verb === 'enable';
    else if (key !== 'health') this.servers.get(target)![key] = value;
  }

  listed = () => [...this.lists].map(([name, list]) => [name, [...list.values()].sort()]);

  /** With each slot's servers in place of its number, and each file's content in place of its name. */
  meaning() {
    const contents = (slot: string, shape: string) => {
      const ready = [...this.servers].filter(([name, { state }]) => name.startsWith(`${slot}/`) && state === 'ready');
      const described = ready.map(([name, { weight, checked, options }]) => [name.at(-1), weight, checked, options]);
      return `${shape}(${described.sort().join(';')})`;
    };
    const maps = [...this.maps].map(([file, map]) => [
      file,
      [...map].map(([key, value]) => `${key} ${value.replace(/^slot_(\w+)_\d+/, contents)}`).sort(),
    ]);
    const lists = this.listed().map(([, rows]) =>
      rows.map((row) => row.replace(/^\S+/, (file) => this.stored.get(file))).sort(),
    );
    return { maps, lists, stored: [...this.stored.values()].sort() };
  }
}

const anyRoute = fc
  .record({
    host: fc.constantFrom('a.test', 'b.test', '*.test'),
    path: fc.constantFrom('/', '/a', '/a/'),
    termination: fc.constantFrom(undefined, 'edge', 'reencrypt'),
    http: fc.constantFrom('forward', 'redirect', 'ignore'),
    certificate: fc.constantFrom(undefined, 'one', 'two', 'fallback'),
    authority: fc.constantFrom('ca1', 'ca2'),
    pods: fc.subarray(['s', 't', 'u']),
    weight: fc.nat(2),
    checked: fc.boolean(),
    balance: fc.constantFrom('random', 'roundrobin'),
    allowed: fc.constantFrom(undefined, '10.0.0.0/9', '::1/128'),
  })
  .map(({ certificate, authority, pods, weight, checked, balance, allowed, ...rest }) => {
    const age = { created: rest.path.length, uid: '' };
    const presents = rest.termination && certificate && { certificate: certificateNamed(certificate), age };
    const trust = rest.termination === 'reencrypt' ? { authority: certificateNamed(authority) } : undefined;
    const servers = pods.map((name) => serverNamed(name, { weight, checked, trust }));
    return served({ ...rest, presents, servers }, { balance, allowlist: allowed && [parsePrefix(allowed)] });
  });

test('any changes, in commands that HAProxy would take, end in what a fresh start has', () => {
  const keys = ['r0', 'r1', 'r2', 'r3'];
  const state = fc.uniqueArray(anyRoute, { selector: ({ host, path }) => host + path, maxLength: keys.length });
  fc.assert(
    fc.property(state, fc.array(fc.tuple(state, fc.boolean()), { maxLength: 10 }), (first, steps) => {
      const keyed = (routes) => Object.fromEntries(routes.map((route, i) => [keys[i], route]));
      const layout = layoutOf(keyed(first));
      const model = new Model(layout);
      for (const [routes, sweeps] of steps) {
        const changes = Object.fromEntries(keys.map((key, i) => [key, routes[i]]));
        for (const command of change(layout, changes)) model.run(command);
        if (sweeps) for (const command of sweep(layout)) model.run(command);
      }
      for (const command of sweep(layout)) model.run(command);
      expect(layout.isTidy).toBe(true);
      expect(model.meaning()).toEqual(new Model(layoutOf(keyed(steps.at(-1)?.[0] ?? first))).meaning());
    }),
    { seed: 3, numRuns: 200 },
  );
});
