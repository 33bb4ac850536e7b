import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseErrorPage } from './error-page.ts';

const parse = (text: string) => parseErrorPage(Buffer.from(text), 1000).toString();

test('line ends, a BOM and a wrong length make no difference, and the body stays as it is', () => {
  const property = fc.property(
    fc.constantFrom('\n', '\r\n'),
    fc.boolean(),
    fc.nat(),
    fc.string({ unit: 'binary' }),
    (end, bom, length, body) => {
      const head = ['HTTP/1.0 503 Away', `content-length: ${length}`, 'X-A:b ', '', ''].join(end);
      expect(parse((bom ? '\ufeff' : '') + head + body)).toBe(
        `HTTP/1.1 503 Away\r\nX-A: b\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
      );
    },
  );
  fc.assert(property, { seed: 5 });
});

test('a page with CR line ends is read too', () => {
  expect(parse('HTTP/1.0 503 Away\rX-A: b\r\rbody')).toBe(
    'HTTP/1.1 503 Away\r\nX-A: b\r\nContent-Length: 4\r\n\r\nbody',
  );
});

test.for([
  ['', 'a whole HTTP response'],
  ['<html>away</html>', 'a whole HTTP response'],
  ['HTTP/1.0 503 Away\nX-A: b\n<html>', 'line 3 is no header'],
  ['HTTP/1.0 503 Away\nX-A: b', 'breaks off'],
  ['HTTP/1.0 204 None\n\nbody', 'can have no body'],
  [`HTTP/1.0 503 Away\n\n${'x'.repeat(1000)}`, 'raise ROUTER_BUF_SIZE'],
])('page %# is refused', ([text, message]) => {
  expect(() => parse(text)).toThrow(message);
});
