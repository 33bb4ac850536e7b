import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { newListWatchServiceLookup, type ServicesGetter } from './service-lookup.ts';
import type { EventType, Service } from './types.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const service = (name: string, clusterIP: string, namespace = 'shop') => ({
  metadata: { namespace, name },
  spec: { clusterIP },
});

/** A lookup over a server that the test plays. */
function follow(resyncMs: number, replaced: Partial<ServicesGetter> = {}) {
  const server = { items: [service('web', '10.0.0.1')], lists: [] as string[], fault: '' };
  const watches: {
    version: string;
    send: (type: EventType, object: Service) => void;
    end: () => void;
    signal: AbortSignal;
  }[] = [];
  const getter: ServicesGetter = {
    async list(namespace) {
      server.lists.push(namespace);
      if (server.fault) throw new Error(server.fault);
      return { metadata: { resourceVersion: `v${server.lists.length}` }, items: server.items };
    },
    watch: (_, version, send, signal) =>
      new Promise((end, fail) => {
        watches.push({ version, send, end, signal });
        signal.addEventListener('abort', () => fail(new Error('aborted')));
      }),
    ...replaced,
  };
  const warnings: string[] = [];
  const lookup = newListWatchServiceLookup(getter, resyncMs, 'shop', { warn: (message) => warnings.push(message) });
  onTestFinished(() => lookup.stop());
  const addressOf = (name: string, namespace = 'shop') =>
    lookup.lookupService({ metadata: { namespace, name } })?.spec?.clusterIP;
  return { server, watches, warnings, lookup, addressOf };
}

test('it has the list, and then follows the watch from the version of that', async () => {
  const { server, watches, lookup, addressOf } = follow(0);
  await lookup.synced;
  expect([addressOf('web'), addressOf('web', 'other'), addressOf('api')]).toEqual(['10.0.0.1', undefined, undefined]);
  watches[0]!.send('ADDED', service('api', '10.0.0.2'));
  watches[0]!.send('MODIFIED', service('api', '10.0.0.3'));
  watches[0]!.send('DELETED', service('web', '10.0.0.1'));
  await vi.advanceTimersByTimeAsync(86_400_000);
  expect([addressOf('web'), addressOf('api')]).toEqual([undefined, '10.0.0.3']);
  expect([server.lists, watches[0]!.version]).toEqual([['shop'], 'v1']);
});

test('a resync puts right what the watch missed, and ends that watch with no warning', async () => {
  const { server, watches, warnings, addressOf } = follow(60_000);
  await vi.advanceTimersByTimeAsync(59_000);
  server.items = [service('api', '10.0.0.2')];
  expect(addressOf('web')).toBe('10.0.0.1');
  await vi.advanceTimersByTimeAsync(2000);
  watches[0]!.send('ADDED', service('web', '10.0.0.9'));
  expect([addressOf('web'), addressOf('api')]).toEqual([undefined, '10.0.0.2']);
  expect([watches.map(({ signal }) => signal.aborted), warnings]).toEqual([[true, false], []]);
});

test('a getter with no watch is asked once a resync', async () => {
  const { server } = follow(10_000, { watch: undefined });
  await vi.advanceTimersByTimeAsync(35_000);
  expect(server.lists).toHaveLength(4);
});

test('watches that end at once cause one list a second', async () => {
  const { server } = follow(0, { watch: async () => {} });
  await vi.advanceTimersByTimeAsync(4500);
  expect(server.lists).toHaveLength(5);
});

test('an outage is logged once, and what is known stays until it is over', async () => {
  const { server, watches, warnings, lookup, addressOf } = follow(0);
  await lookup.synced;
  Object.assign(server, { fault: 'no route to host', items: [] });
  watches[0]!.end();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(warnings).toEqual(['cannot watch services, and will keep trying: no route to host']);
  expect(addressOf('web')).toBe('10.0.0.1');
  server.fault = '';
  await vi.advanceTimersByTimeAsync(5000);
  expect(addressOf('web')).toBeUndefined();
});

test('it stops even if the getter never answers, and leaves no timer', async () => {
  const [stuck, working] = [follow(1000, { list: () => new Promise(() => {}) }), follow(1000)];
  await vi.advanceTimersByTimeAsync(1);
  await Promise.all([stuck.lookup.stop(), working.lookup.stop()]);
  await expect(stuck.lookup.synced).rejects.toThrow('stopped before its first list');
  expect([vi.getTimerCount(), working.addressOf('web')]).toEqual([0, '10.0.0.1']);
});

test.each([-1, NaN])('a resync of %d is refused', (resyncMs) => {
  expect(() => follow(resyncMs)).toThrow('resyncMs must be 0 or more');
});
