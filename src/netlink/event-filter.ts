/** A socket filter that drops uninteresting route events inside the kernel, before they can fill the socket. */
import { SCOPES } from './entries.ts';
import { HEADER_SIZE, Writer, type Ip } from './message.ts';

export interface RouteInterest {
  /** Events that this socket's own requests caused are dropped, of every kind. */
  readonly ignorePortId: number;
  /** Routes with this protocol pass, in any table. */
  readonly protocol: number;
  /** Routes in these tables pass: all of them, or those whose destination starts like one of the addresses. */
  readonly tables: ReadonlyMap<number, readonly Ip[] | 'all'>;
}

const [LOAD_WORD, LOAD_HALF, LOAD_BYTE, JUMP_IF_EQUAL, RETURN] = [0x20, 0x28, 0x30, 0x15, 0x06];
const [RTM_NEWROUTE, RTM_DELROUTE, PASS, DROP] = [24, 25, 0xffff_ffff, 0];
/** In a route event the first attribute is the table, and the second the destination unless its length is 0. */
const AT = { type: 4, portId: 12, length: HEADER_SIZE + 1, protocol: HEADER_SIZE + 5, scope: HEADER_SIZE + 6 };
const [TABLE_AT, DESTINATION_AT] = [HEADER_SIZE + 16, HEADER_SIZE + 24];
/** A jump reaches 255 instructions, and the whole program has to fit in the socket's option memory. */
export const MAX_FILTER_ADDRESSES = 100;
const MAX_INSTRUCTIONS = 1000;

type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, value: number];

/** BPF loads in network order, so a number in the host's order has to be compared as its bytes. */
function asLoaded(value: number, size: 2 | 4 = 4): number {
  const writer = new Writer();
  return (size === 2 ? writer.u16(value) : writer.u32(value)).take().readUIntBE(0, size);
}

function returnIf(value: number, verdict: number): Instruction[] {
  return [
    [JUMP_IF_EQUAL, 0, 1, value],
    [RETURN, 0, 0, verdict],
  ];
}

function tableTest(table: number, addresses: readonly Ip[] | 'all'): Instruction[] {
  if (addresses === 'all' || addresses.length > MAX_FILTER_ADDRESSES) return returnIf(asLoaded(table), PASS);
  const words = new Set(addresses.map((address) => (typeof address === 'number' ? address : Number(address >> 96n))));
  const body: Instruction[] = [
    [LOAD_BYTE, 0, 0, AT.length],
    ...returnIf(0, PASS),
    [LOAD_WORD, 0, 0, DESTINATION_AT],
    ...[...words].flatMap((word) => returnIf(word, PASS)),
    [RETURN, 0, 0, DROP],
  ];
  return [[JUMP_IF_EQUAL, 0, body.length, asLoaded(table)], ...body];
}

/** Link-scope routes always pass, since one may be what makes a gateway reachable. */
export function compileEventFilter({ ignorePortId, protocol, tables }: RouteInterest): Buffer {
  const exact = [...tables].flatMap(([table, addresses]) => tableTest(table, addresses));
  const byTable = exact.length <= MAX_INSTRUCTIONS ? exact : [...tables.keys()].flatMap((id) => tableTest(id, 'all'));
  const fits = byTable.length <= MAX_INSTRUCTIONS;
  const program: Instruction[] = [
    [LOAD_WORD, 0, 0, AT.portId],
    ...returnIf(asLoaded(ignorePortId), DROP),
    [LOAD_HALF, 0, 0, AT.type],
    [JUMP_IF_EQUAL, 2, 0, asLoaded(RTM_NEWROUTE, 2)],
    [JUMP_IF_EQUAL, 1, 0, asLoaded(RTM_DELROUTE, 2)],
    [RETURN, 0, 0, PASS],
    [LOAD_BYTE, 0, 0, AT.protocol],
    ...returnIf(protocol, PASS),
    [LOAD_BYTE, 0, 0, AT.scope],
    ...returnIf(SCOPES.link, PASS),
    [LOAD_WORD, 0, 0, TABLE_AT],
    ...(fits ? byTable : []),
    [RETURN, 0, 0, fits ? DROP : PASS],
  ];
  const writer = new Writer();
  for (const [code, ifTrue, ifFalse, value] of program) writer.u16(code).u8(ifTrue).u8(ifFalse).u32(value);
  return writer.take();
}
