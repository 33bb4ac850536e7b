/** Parsers for the values of flags and variables. */
import { InvalidArgumentError } from 'commander';
import { parseDuration } from '../api/duration.ts';
import { formatIp, parseIp, parsePrefix, type Prefix } from '../api/ip.ts';
import { PROTOCOLS } from '../netlink/entries.ts';
import { nameIn } from '../node/describe.ts';

export const MAX_TIMER_MS = 2 ** 31 - 1;

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

/** Go's format, in milliseconds. */
export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined && ms <= MAX_TIMER_MS) return Math.round(ms);
  throw new InvalidArgumentError('It must be a time with a unit, such as 30s, 5m or 1m30s, of at most 596h.');
}

/** For a flag that may be repeated, and whose value may be a comma-separated list. */
export function listOf<T>(parse: (text: string) => T): (text: string, earlier?: readonly T[]) => T[] {
  return (text, earlier = []) => [
    ...earlier,
    ...text.split(',').flatMap((item) => (item.trim() === '' ? [] : [parse(item.trim())])),
  ];
}

export function ownerId(text: string): number {
  const id = wholeNumber(PROTOCOLS.static + 1, 255)(text);
  if (!Object.values<number>(PROTOCOLS).includes(id)) return id;
  throw new InvalidArgumentError(
    `That is the protocol number of ${nameIn(PROTOCOLS, id)}, whose routes would be taken for ours.`,
  );
}

/** `key=value` sets a label, and `key-` removes it. */
export function labelEdit(text: string): readonly [string, string | undefined] {
  const [, key, value] = /^([\w./-]*\w)(?:=([\w.-]*)|-)$/.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError('It must be key=value, or key- to remove a label.');
  return [key, value];
}

export function notEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It may not be empty.');
  return text;
}

export function ipAddress(text: string): string {
  const ip = parseIp(text.trim().replace(/^\[(.*)\]$/, '$1'));
  if (ip === undefined) throw new InvalidArgumentError('It must be an IP address.');
  return formatIp(ip);
}

export function prefix(text: string): Prefix {
  const parsed = parsePrefix(text);
  if (!parsed) throw new InvalidArgumentError('It must be a list of addresses or prefixes, such as 10.0.0.0/8.');
  return parsed;
}

/** The host may be empty, as in `:9302`. */
export function listenAddress(text: string): { host: string; port: number } {
  const [, ipv6, host = '', port] = /^(?:\[([\w:.%-]+)\]|([\w.-]*)):(\d+)$/.exec(text.trim()) ?? [];
  if (port === undefined) throw new InvalidArgumentError('It must be HOST:PORT, with an IPv6 address in brackets.');
  return { host: ipv6 ?? host, port: wholeNumber(1, 65535)(port) };
}

export function hostAndPort(text: string): { host: string; port: number } {
  const address = listenAddress(text);
  if (address.host === '') throw new InvalidArgumentError('It needs a host before the port.');
  return address;
}

export function truth(text: string): boolean {
  if (/^(1|t|true|y|yes|on)$/i.test(text.trim())) return true;
  if (/^(0|f|false|n|no|off)$/i.test(text.trim())) return false;
  throw new InvalidArgumentError('It must be true or false.');
}

/** One of some words, in any letter case. */
export function wordOf<const Word extends string>(words: readonly Word[]): (text: string) => Word {
  return (text) => {
    const word = words.find((each) => each.toLowerCase() === text.trim().toLowerCase());
    if (word === undefined) throw new InvalidArgumentError(`It must be one of ${words.join(', ')}.`);
    return word;
  };
}
