import { expect, test } from 'vitest';
import { Cache } from './cache.ts';

const at = (version: number) => ({ metadata: { name: 'a', uid: 'u', resourceVersion: String(version) } });

function syncedCache() {
  const seen = [];
  const cache = new Cache((now) => seen.push(now?.metadata.resourceVersion));
  cache.replace(new Map(), 5n);
  return { cache, seen };
}

test('a watch that lags behind an own write does not undo it', () => {
  const { cache, seen } = syncedCache();
  cache.observe(at(10));
  cache.update('a', 8n, () => at(8));
  cache.delete('a', 9n);
  cache.update('a', 10n, () => at(10));
  cache.bookmark(11n);
  expect(seen).toEqual(['10']);
});

test('a late answer does not bring back a deleted object', () => {
  const { cache, seen } = syncedCache();
  cache.update('a', 6n, () => at(6));
  cache.delete('a', 8n);
  cache.observe(at(7));
  expect(seen).toEqual(['6', undefined]);
});

test('a list keeps a write that was made after its snapshot', () => {
  const { cache, seen } = syncedCache();
  cache.beginList();
  cache.observe(at(10));
  cache.replace(new Map(), 9n);
  expect(seen).toEqual(['10']);
});

test('a list from a restored etcd overrules later versions', () => {
  const { cache, seen } = syncedCache();
  cache.observe(at(10));
  cache.beginList();
  cache.replace(new Map([['a', { version: 2n, object: at(2) }]]), 3n);
  expect(seen).toEqual(['10', '2']);
});

test('an own write outside the selection leaves at the next bookmark', () => {
  const { cache, seen } = syncedCache();
  cache.observe(at(10));
  cache.bookmark(10n);
  expect(seen).toEqual(['10', undefined]);
});
