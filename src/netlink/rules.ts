/** Policy rules, to and from their messages. */
import { isDeepStrictEqual } from 'node:util';
import type { Rule } from './entries.ts';
import { ERRNO, KernelError } from './libc.ts';
import { AF, NLM_F, type Family, type Reader, type Writer } from './message.ts';
import type { NetlinkSocket } from './socket.ts';

export const [RTM_NEWRULE, RTM_DELRULE, RTM_GETRULE] = [32, 33, 34];
// prettier-ignore
const FRA = {
  DST: 1, SRC: 2, IIF: 3, GOTO: 4, PRIORITY: 6, FWMARK: 10, SUPPRESS_PREFIXLEN: 14, TABLE: 15, FWMASK: 16, OIF: 17, PAD: 18,
  UID_RANGE: 20, PROTOCOL: 21, IP_PROTO: 22, SPORT_RANGE: 23, DPORT_RANGE: 24, SPORT_MASK: 28, DPORT_MASK: 29,
} as const;
const [RULE_HEADER_SIZE, FIB_RULE_INVERT, DUMP_ATTEMPTS] = [12, 2, 10];

/** Values that the kernel reports although nobody set them. */
function isDefault(reader: Reader, at: number): boolean {
  const type = reader.type(at);
  if (type === FRA.SPORT_MASK || type === FRA.DPORT_MASK) return reader.u16(at + 4) === 0xffff;
  return type === FRA.PAD || (type === FRA.SUPPRESS_PREFIXLEN && reader.u32(at + 4) === 0xffff_ffff);
}

export function decodeRule(reader: Reader, start: number, end: number): Rule | undefined {
  const family = reader.u8(start);
  if (family !== AF[4] && family !== AF[6]) return undefined;
  const rule: { -readonly [Field in keyof Rule]: Rule[Field] } = {
    family: family === AF[4] ? 4 : 6,
    priority: 0,
    action: reader.u8(start + 7),
    table: reader.u8(start + 4),
    protocol: 0,
  };
  if (reader.u32(start + 8) & FIB_RULE_INVERT) rule.not = true;
  if (reader.u8(start + 3) !== 0) rule.tos = reader.u8(start + 3);
  for (let at = start + RULE_HEADER_SIZE; at < end; at = reader.next(at)) {
    const [type, value] = [reader.type(at), at + 4];
    if (type === FRA.TABLE) rule.table = reader.u32(value);
    else if (type === FRA.PRIORITY) rule.priority = reader.u32(value);
    else if (type === FRA.PROTOCOL) rule.protocol = reader.u8(value);
    else if (type === FRA.SRC) rule.from = { address: reader.ip(value, family), length: reader.u8(start + 2) };
    else if (type === FRA.DST) rule.to = { address: reader.ip(value, family), length: reader.u8(start + 1) };
    else if (type === FRA.IIF) rule.iif = reader.text(at);
    else if (type === FRA.OIF) rule.oif = reader.text(at);
    else if (type === FRA.FWMARK) rule.mark = { value: reader.u32(value), mask: rule.mark?.mask ?? 0 };
    else if (type === FRA.FWMASK) rule.mark = { value: rule.mark?.value ?? 0, mask: reader.u32(value) };
    else if (type === FRA.IP_PROTO) rule.ipProto = reader.u8(value);
    else if (type === FRA.SPORT_RANGE) rule.sport = { start: reader.u16(value), end: reader.u16(value + 2) };
    else if (type === FRA.DPORT_RANGE) rule.dport = { start: reader.u16(value), end: reader.u16(value + 2) };
    else if (type === FRA.UID_RANGE) rule.uid = { start: reader.u32(value), end: reader.u32(value + 4) };
    else if (type === FRA.GOTO) rule.goto = reader.u32(value);
    else if (isDefault(reader, at)) continue;
    else if (type === FRA.SUPPRESS_PREFIXLEN) rule.suppressPrefixLength = reader.u32(value);
    else rule.extra = (rule.extra ?? '') + reader.hex(at);
  }
  return rule;
}

/**
 * An add goes behind the rules of the same priority, even behind an equal one. A delete takes the first rule that has
 * every selector given, whatever else that rule has.
 */
export function writeRule(writer: Writer, operation: 'add' | 'delete', rule: Rule): void {
  if (operation === 'add') writer.begin(RTM_NEWRULE, NLM_F.CREATE);
  else writer.begin(RTM_DELRULE, 0);
  writer
    .u8(AF[rule.family])
    .u8(rule.to?.length ?? 0)
    .u8(rule.from?.length ?? 0)
    .u8(rule.tos ?? 0);
  writer
    .u16(0)
    .u8(0)
    .u8(rule.action)
    .u32(rule.not ? FIB_RULE_INVERT : 0);
  writer
    .u32Attribute(FRA.PRIORITY, rule.priority)
    .u32Attribute(FRA.TABLE, rule.table)
    .u8Attribute(FRA.PROTOCOL, rule.protocol)
    .ipAttribute(FRA.SRC, rule.from?.address)
    .ipAttribute(FRA.DST, rule.to?.address)
    .textAttribute(FRA.IIF, rule.iif)
    .textAttribute(FRA.OIF, rule.oif)
    .u32Attribute(FRA.FWMARK, rule.mark?.value)
    .u32Attribute(FRA.FWMASK, rule.mark?.mask)
    .u8Attribute(FRA.IP_PROTO, rule.ipProto)
    .u32Attribute(FRA.GOTO, rule.goto)
    .u32Attribute(FRA.SUPPRESS_PREFIXLEN, rule.suppressPrefixLength)
    .hex(rule.extra);
  if (rule.sport) writer.u16(8).u16(FRA.SPORT_RANGE).u16(rule.sport.start).u16(rule.sport.end);
  if (rule.dport) writer.u16(8).u16(FRA.DPORT_RANGE).u16(rule.dport.start).u16(rule.dport.end);
  if (rule.uid) writer.u16(12).u16(FRA.UID_RANGE).u32(rule.uid.start).u32(rule.uid.end);
}

/**
 * The rules in the kernel's order, or nothing if the kernel lacks the family. A dump resumes by position, so another
 * writer can make it skip or repeat a rule with no sign of it: only two equal dumps in a row are trusted.
 */
export async function dumpRules(socket: NetlinkSocket, family: Family): Promise<Rule[] | undefined> {
  let previous: Rule[] | undefined;
  for (let attempt = 0; attempt < DUMP_ATTEMPTS; attempt++) {
    try {
      const rules = await socket.dump(RTM_GETRULE, (out) => out.u8(AF[family]).u8(0).u16(0).u32(0).u32(0), decodeRule);
      if (isDeepStrictEqual(rules, previous)) return rules;
      previous = rules;
    } catch (error) {
      if (error instanceof KernelError && error.errno === ERRNO.EAFNOSUPPORT) return undefined;
      throw error;
    }
  }
  throw new KernelError(ERRNO.EINTR, `the rules changed each of the ${DUMP_ATTEMPTS} times that they were read`);
}
