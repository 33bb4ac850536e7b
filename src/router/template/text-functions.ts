/** What templates do with the text of annotations. */
import { parsePrefix } from '../../api/ip.ts';

const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const UNIT_MS: Readonly<Record<string, number>> = { us: 0.001, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function isTrue(text: string): boolean {
  return /^(?:1|t|T|true|True|TRUE)$/.test(text);
}

export function isInteger(text: string): boolean {
  return /^[-+]?0*\d{1,19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
}

export function itemsOf(list: string): string[] {
  return list.match(/\S+/g) ?? [];
}

export function parseIpList(list: string): string {
  return itemsOf(list)
    .filter((item) => parsePrefix(item))
    .join(' ');
}

export function clipTimeout(text: string): string {
  const [, amount, unit = 'ms'] = /^([1-9]\d*)(us|ms|s|m|h|d)?$/.exec(text) ?? [];
  if (amount === undefined) return '';
  return Number(amount) * (UNIT_MS[unit] ?? 1) > MAX_TIMEOUT_MS ? `${MAX_TIMEOUT_MS}ms` : text;
}

export function escapeSingleQuotes(text: string): string {
  return text.replace(/[\r\n]/g, '').replaceAll("'", String.raw`'\''`);
}

/** For the inside of single quotes. It keeps the meaning that the annotation had when HAProxy read it unquoted. */
export function processRewriteTarget(target: string): string {
  const line = target.replace(/[\r\n]/g, '');
  const kept = /^(?:[^\\#]|\\.?)*/s.exec(line)?.[0] ?? '';
  const text = kept
    .replace(/\\.|["']/gs, (piece) => (piece.length > 1 ? piece : ''))
    .replace(/%+/g, (run) => (run.length % 2 ? run + run : run))
    .replace(/\\(.?)/gs, (_, escaped: string) => escapeSingleQuotes(escaped));
  return kept === line ? `${text}\\1` : text;
}
