/** A trace, as `-o json` prints it. */
import type { KernelFinding, KernelQuestion, NodeAddress, Way } from '../api/findings/kernel.ts';
import type { RequestFinding, RequestQuestion } from '../api/findings/router.ts';

export interface Request extends Omit<RequestQuestion, 'client'> {
  readonly port: number;
}

/** What to trace: a request, or with `address` the kernel's part alone. */
export interface Query {
  readonly target: Request | { readonly address: string };
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}

export type AskKernel = (question: KernelQuestion) => Promise<KernelFinding>;

export type Step = 'listener' | 'shard' | 'certificate' | 'route' | 'endpoints' | 'way' | 'back' | 'sent';

export type Code =
  | NonNullable<Way['fault']>['code']
  | NonNullable<RequestFinding['services'][number]['fault']>['code']
  | 'no-router'
  | 'not-asked'
  | 'no-listener'
  | 'uplink-down'
  | 'unready'
  | 'no-handshake'
  | 'expired-certificate'
  | 'doubtful-certificate'
  | 'host-claimed'
  | 'route-refused'
  | 'no-shard'
  | 'other-shard'
  | 'no-http-route'
  | 'allowlist'
  | 'no-healthy-endpoint'
  | 'wrong-return-uplink'
  | 'not-sent'
  | 'send-failed';

export interface Remark {
  /** A fault fails the request, or sends its reply the wrong way. */
  readonly level: 'fault' | 'warning';
  readonly code: Code;
  readonly step: Step;
  readonly message: string;
  /** A manifest that would mend it. */
  readonly mend?: string | undefined;
}

export interface Sent {
  readonly status?: number | undefined;
  readonly error?: string;
  readonly milliseconds: number;
}

/** The way through one node. */
export interface Path {
  readonly node: string;
  readonly pod?: string | undefined;
  /** Where the request comes in. Only its address is known if the node's kernel could not be asked. */
  readonly listener?: (Partial<NodeAddress> & { readonly address: string; readonly port?: number }) | undefined;
  readonly request?: RequestFinding | undefined;
  /** To the endpoints, or to the address that is traced. */
  readonly ways: readonly Way[];
  /** `anyClient`: no client was given, so this is the way of the default route. */
  readonly back?: (Way & { readonly anyClient: boolean }) | undefined;
  readonly sent?: Sent;
  /** Between what is declared and what is in force. */
  readonly differences: readonly string[];
  readonly remarks: readonly Remark[];
}

export interface Findings {
  readonly paths: readonly Path[];
  /** Those that belong to no path. */
  readonly remarks: readonly Remark[];
}

export function fault(step: Step, code: Code, message: string): Remark {
  return { level: 'fault', code, step, message };
}

export function warning(step: Step, code: Code, message: string): Remark {
  return { level: 'warning', code, step, message };
}

export function lesser(remark: Remark): Remark {
  return { ...remark, level: 'warning' };
}

export function isFault({ level }: Remark): boolean {
  return level === 'fault';
}
