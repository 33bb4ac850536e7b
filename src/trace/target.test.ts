import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatUrl, parseTarget } from './target.ts';

test.for([
  ['Shop.Example.com', { scheme: 'http', host: 'shop.example.com', port: 80, path: '/' }],
  [' HTTPS://me:secret@shop.test:8443/a b?c#d ', { scheme: 'https', host: 'shop.test', port: 8443, path: '/a%20b?c' }],
  ['wss://bücher.test/x', { scheme: 'https', host: 'xn--bcher-kva.test', port: 443, path: '/x' }],
  ['192.0.2.1:8080', { scheme: 'http', host: '192.0.2.1', port: 8080, path: '/' }],
  ['[2001:DB8:0::1]', { address: '2001:db8::1' }],
] as const)('%s is read as a browser would', ([text, target]) => {
  expect(parseTarget(text)).toEqual(target);
});

test.for([
  ['ftp://shop.test', 'http:// or https://'],
  ['10.0.0.0/8', 'one IP address'],
  ['10.0.0', 'one IP address'],
  ['http://a;b/', 'not a DNS name'],
  ['', 'must be a URL'],
  [`shop.test/${'a'.repeat(5000)}`, '4,096'],
])('a target that is not one is refused: %#', ([text, reason]) => {
  expect(() => parseTarget(text)).toThrow(reason);
});

test('the URL that a trace shows leads to the same trace', () => {
  const urls = fc.webUrl({ withQueryParameters: true, withFragments: true, authoritySettings: { withPort: true } });
  const check = (url: string) => {
    const target = parseTarget(url);
    expect('host' in target && parseTarget(formatUrl(target))).toEqual(target);
  };
  fc.assert(fc.property(urls, check), { seed: 1 });
});
