/** Parsers for the values of the router's settings, in the forms that OpenShift's operator and its users write. */
import { InvalidArgumentError } from 'commander';
import { formatIp, parseIp } from '../../api/ip.ts';
import { headerNameProblem, headerValueProblem, isFramingHeader } from '../../api/route.ts';
import type { Capture, HeaderAction } from '../../router/settings.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { duration, listOf, MAX_TIMER_MS, wholeNumber } from '../arguments.ts';

const UNIT_MS = new Map(Object.entries({ us: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }));
const TOKEN = "[-!#$%&'*+.^_`|~0-9A-Za-z]{1,255}";

export function refuse(message: string): never {
  throw new InvalidArgumentError(message);
}

export function line(text: string): string {
  return /\p{Cc}/u.test(text.trim()) ? refuse('It must be one line, with no control characters.') : text.trim();
}

export function shaped(pattern: RegExp, what: string): (text: string) => string {
  return (text) => (pattern.test(text.trim()) ? text.trim() : refuse(`It must be ${what}.`));
}

/** The text, once `check` has not thrown. */
export function checkedBy(check: (text: string) => unknown): (text: string) => string {
  return (text) => {
    try {
      check(text.trim());
      return text.trim();
    } catch (error) {
      return refuse(messageOf(error));
    }
  };
}

export function numberOr<Word extends string>(word: Word, min: number, max: number): (text: string) => number | Word {
  return (text) => {
    if (text.trim().toLowerCase() === word) return word;
    if (/^\d+$/.test(text.trim()) && Number(text) >= min && Number(text) <= max) return Number(text);
    return refuse(`It must be a whole number from ${min} to ${max}, or ${word}.`);
  };
}

/** HAProxy's format, where a bare number is milliseconds, or else Go's. It is cut to the longest that HAProxy takes. */
export function time(text: string): number {
  const [, amount, unit = 'ms'] = /^(\d+)(us|ms|s|m|h|d)?$/.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined) return duration(text.toLowerCase());
  return Math.min(Math.ceil(Number(amount) * (UNIT_MS.get(unit) ?? 1)), MAX_TIMER_MS);
}

/** To HAProxy, 0 would mean no limit at all. */
export function timeout(text: string): number {
  return time(text) || refuse('It must be at least 1ms.');
}

/** OpenShift pastes such a value into HAProxy's configuration, so it comes quoted by Go, or with `\ ` for a space. */
export function logFormat(written: string): string {
  const text = written.trim();
  if (/^'[^']*'$/.test(text)) return line(text.slice(1, -1));
  if (!/^"(?:[^"\\]|\\.)*"$/s.test(text)) return line(text.replace(/\\([ "'#\\])/g, '$1'));
  const unescaped = text.slice(1, -1).replace(/\\(x[\da-f]{2}|u[\da-f]{4}|[ "'#$\\nrt])/gi, (_, escape: string) => {
    if (escape.length > 1) return String.fromCharCode(parseInt(escape.slice(1), 16));
    return /[nrt]/.test(escape) ? ' ' : escape;
  });
  return line(unescaped);
}

/** Separated by spaces or commas. One that has a space in it is quoted. */
export function mediaTypes(text: string): string[] {
  const items = text.match(/"(?:[^"\\]|\\.)*"|(?:[^\s,\\]|\\.)+/g) ?? [];
  return items.map((item) => {
    const type = item.replace(/^"(.*)"$/, '$1').replace(/\\(.)/g, '$1');
    return /^[\w.+*-]+\/[ -~]*$/.test(type) ? type : refuse('It must be a list of media types, such as text/html.');
  });
}

export const headerName = shaped(new RegExp(`^${TOKEN}$`), 'made of header names');

export function capture(text: string): Capture {
  const [, name, length] = new RegExp(`^(${TOKEN}=?) *: *(\\d+)$`).exec(text.trim()) ?? [];
  if (name === undefined || length === undefined) refuse('It must have the form name:maxLength.');
  return { name, maxLength: wholeNumber(1, 65_535)(length) };
}

export const headerCaptures = listOf((text): Capture => {
  const { name, maxLength } = capture(text);
  return { name: headerName(name), maxLength };
});

function decoded(text: string, position: number): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    return refuse(`item ${position} is not URL-encoded: write % as %25.`);
  }
}

/** `name:value:Set` and `name:Delete`, URL-encoded part by part or as a whole. */
export function headerActions(fetch: 'req' | 'res'): (text: string) => HeaderAction[] {
  return (text) =>
    listOf(String)(text).map((item, index) => {
      const position = index + 1;
      const [, name, value] = /^([^:]*):(?:(.*):set|delete)$/is.exec(decoded(item, position)) ?? [];
      if (name === undefined) refuse(`item ${position} must be name:value:Set or name:Delete.`);
      if (/^host$/i.test(name) || isFramingHeader(name)) refuse(`item ${position} may not change ${name}.`);
      const badName = headerNameProblem(name);
      if (badName) refuse(`the name of item ${position} ${badName}.`);
      const badValue = value === undefined ? undefined : headerValueProblem(value, fetch);
      if (badValue) refuse(`the value of item ${position} ${badValue}.`);
      return { name, value };
    });
}

export function logAddress(written: string): string {
  const text = line(written);
  if (text.toLowerCase() === 'stdout') return 'stdout';
  if (text.startsWith('/')) return text;
  const ip = parseIp(text);
  if (typeof ip === 'bigint') return `[${formatIp(ip)}]:514`;
  const [, ipv6, name, port = '514'] = /^(?:\[([\w:.]+)\]|([\w.-]+))(?::(\d+))?$/.exec(text) ?? [];
  if (name === undefined && typeof parseIp(ipv6 ?? '') !== 'bigint') {
    refuse("It must be stdout, a socket's absolute path, or HOST:PORT with an IPv6 address in brackets.");
  }
  return `${name ?? `[${ipv6}]`}:${wholeNumber(1, 65_535)(port)}`;
}
