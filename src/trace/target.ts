/** What people type for a URL or an address. */
import { requestQuestion } from '../api/findings/router.ts';
import { formatIp, parseIp } from '../api/ip.ts';
import type { Query, Request } from './model.ts';

export const DEFAULT_PORTS = { http: 80, https: 443 } as const;

/** The address that a host is, if it is one. */
export function addressIn(host: string): string | undefined {
  const ip = parseIp(host.replace(/^\[(.*)\]$/, '$1'));
  return ip === undefined ? undefined : formatIp(ip);
}

/** A URL is read as a browser would send it, and one with no scheme as HTTP. It throws what is wrong. */
export function parseTarget(text: string): Query['target'] {
  const given = text.trim();
  const address = addressIn(given);
  if (address !== undefined) return { address };
  if (/^[\d.]+(\/\d+)?$/.test(given)) throw new Error('It must be a URL, or one IP address.');
  const spelt = (given.includes('://') ? given : `http://${given}`).replace(/^ws(s?):/i, 'http$1:');
  if (!URL.canParse(spelt))
    throw new Error('It must be a URL, such as https://shop.example.com/cart, or an IP address.');
  const { protocol, hostname, pathname, search, port } = new URL(spelt);
  const { data, error } = requestQuestion.safeParse({
    scheme: protocol.slice(0, -1),
    host: hostname,
    path: pathname + search,
  });
  if (data) return { ...data, port: port === '' ? DEFAULT_PORTS[data.scheme] : Number(port) };
  const problems = { scheme: 'It must start with http:// or https://.', host: 'Its host is not a DNS name.' };
  const field = error.issues[0]?.path[0];
  throw new Error(
    field === 'scheme' || field === 'host' ? problems[field] : 'Its path may have at most 4,096 characters.',
  );
}

export function formatUrl({ scheme, host, port, path }: Request): string {
  return `${scheme}://${host}${port === DEFAULT_PORTS[scheme] ? '' : `:${port}`}${path}`;
}
