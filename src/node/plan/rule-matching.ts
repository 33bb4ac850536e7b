/** How rules relate to each other, as the kernel sees it. */
import { contains } from '../../api/ip.ts';
import type { Prefix, Range, Rule } from '../../netlink/entries.ts';
import { describeSelectors } from '../describe.ts';

/** All of a rule but its priority and its owner. */
export function ruleKey(rule: Rule): string {
  return `${rule.family} ${describeSelectors(rule)} ${rule.action} ${rule.table} ${rule.suppressPrefixLength ?? ''}`;
}

/** True unless both are given and fail the test. */
function compatible<T>(a: T | undefined, b: T | undefined, test: (a: T, b: T) => boolean = Object.is): boolean {
  return a === undefined || b === undefined || test(a, b);
}

function prefixesMeet(a: Prefix, b: Prefix): boolean {
  return contains(a, b.address) || contains(b, a.address);
}

function rangesMeet(a: Range, b: Range): boolean {
  return a.start <= b.end && b.start <= a.end;
}

/** Whether some packet could match both and be sent to different tables, so that their order matters. */
export function compete(a: Rule, b: Rule): boolean {
  if (a.table === b.table) return false;
  if (a.not || b.not) return true;
  return (
    compatible(a.from, b.from, prefixesMeet) &&
    compatible(a.to, b.to, prefixesMeet) &&
    compatible(a.mark, b.mark, (x, y) => ((x.value ^ y.value) & x.mask & y.mask) === 0) &&
    compatible(a.tos, b.tos) &&
    compatible(a.iif, b.iif) &&
    compatible(a.oif, b.oif) &&
    compatible(a.ipProto, b.ipProto) &&
    compatible(a.sport, b.sport, rangesMeet) &&
    compatible(a.dport, b.dport, rangesMeet) &&
    compatible(a.uid, b.uid, rangesMeet)
  );
}

/** True if it is not given, or if the other has the same. */
function covers<T>(given: T | undefined, other: T | undefined, same: (a: T, b: T) => boolean = Object.is): boolean {
  return given === undefined || (other !== undefined && same(given, other));
}

function samePrefix(a: Prefix, b: Prefix): boolean {
  return a.address === b.address && a.length === b.length;
}

function sameRange(a: Range, b: Range): boolean {
  return a.start === b.start && a.end === b.end;
}

/**
 * Whether the request to delete `target` fits `other`, a rule of the same priority, as well. The kernel takes what
 * the request leaves out or sets to zero as "any", and never looks at `not`.
 */
export function deleteAlsoFits(target: Rule, other: Rule): boolean {
  return (
    target.table === other.table &&
    covers(target.from, other.from, samePrefix) &&
    covers(target.to, other.to, samePrefix) &&
    target.action === other.action &&
    covers(target.protocol || undefined, other.protocol) &&
    covers(target.mark?.value || undefined, other.mark?.value) &&
    covers(target.mark?.mask || undefined, other.mark?.mask) &&
    covers(target.suppressPrefixLength, other.suppressPrefixLength) &&
    covers(target.tos, other.tos) &&
    covers(target.iif, other.iif) &&
    covers(target.oif, other.oif) &&
    covers(target.ipProto, other.ipProto) &&
    covers(target.sport, other.sport, sameRange) &&
    covers(target.dport, other.dport, sameRange) &&
    covers(target.uid, other.uid, sameRange)
  );
}
