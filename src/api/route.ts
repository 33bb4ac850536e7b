/** OpenShift's Route, with the structural rules that its API server checks. Hosts are left to admission. */
import * as z from 'zod';
import { checkedText, expected, integer, matching, objectMeta, oneOf, quote } from './fields.ts';
import type { FieldPath } from './problem.ts';

const RESERVED_HEADERS = ['strict-transport-security', 'proxy', 'cookie', 'set-cookie'];

const name = z.string().min(1, { error: 'must not be empty' });

/** An optional word. Go clients and chart templates write an unset one as empty text. */
function optionalWord<const Word extends string>(words: readonly [Word, ...Word[]]): z.ZodType<Word | undefined> {
  return z.preprocess((value) => (value === '' ? undefined : value), oneOf(words).optional());
}

const backend = z.strictObject({
  kind: optionalWord(['Service']).optional(),
  name,
  weight: integer(0, 256).optional(),
});

const targetPort = z.union([integer(1, 65_535), z.string().regex(/^(?![-+]?\d+$).+$/s, { abort: true })], {
  error: expected('the name of a port, or a number from 1 to 65535'),
});

const tls = z.strictObject({
  termination: oneOf(['edge', 'reencrypt', 'passthrough']),
  insecureEdgeTerminationPolicy: optionalWord(['None', 'Redirect', 'Allow']).optional(),
  certificate: z.string().optional(),
  key: z.string().optional(),
  caCertificate: z.string().optional(),
  destinationCACertificate: z.string().optional(),
  externalCertificate: z.strictObject({ name: z.string().optional() }).optional(),
});

function escapesOf(fetch: 'req' | 'res'): RegExp {
  const flags = String.raw`(?:\{[-+][QXE](?:,[-+][QXE])*\})?`;
  const sample = String.raw`(?:${fetch}\.hdr\([-0-9A-Za-z]+\)|ssl_c_der)(?:,(?:lower|base64))*`;
  return new RegExp(String.raw`%%|%${flags}\[${sample}\]`, 'g');
}

const ESCAPES = { req: escapesOf('req'), res: escapesOf('res') };

export function headerNameProblem(text: string): string | undefined {
  if (!/^[-!#$%&'*+.^_`|~0-9A-Za-z]{1,255}$/.test(text)) {
    return `must be a header name of at most 255 characters, not ${quote(text)}`;
  }
  return RESERVED_HEADERS.includes(text.toLowerCase())
    ? `must not be ${text}, which the router looks after`
    : undefined;
}

/** The messages leave the value out, since it is often a credential. */
export function headerValueProblem(text: string, fetch: 'req' | 'res'): string | undefined {
  if (text.length < 1 || text.length > 16_384) return `must have 1 to 16384 characters, not ${text.length}`;
  if (/\p{Cc}/u.test(text)) return 'must not contain control characters';
  if (!text.replace(ESCAPES[fetch], '').includes('%')) return undefined;
  return `must use % only as %%, %[${fetch}.hdr(NAME)] or %[ssl_c_der], with the converters lower and base64`;
}

/** Whether a header says where a message ends. A wrong one would corrupt a connection that other clients share. */
export function isFramingHeader(name: string): boolean {
  return /^(?:content-length|transfer-encoding|connection|upgrade)$/i.test(name);
}

interface HeaderAction {
  name: string;
  action: { type: 'Set' | 'Delete'; set?: { value: string } | undefined };
}

function headerActions(fetch: 'req' | 'res'): z.ZodType<HeaderAction[]> {
  const value = checkedText((text) => headerValueProblem(text, fetch));
  const action = z
    .strictObject({ type: oneOf(['Set', 'Delete']), set: z.strictObject({ value }).optional() })
    .check(({ value, issues }) => {
      if ((value.type === 'Set') === (value.set !== undefined)) return;
      const message = value.set ? 'must be left out when type is Delete' : 'must be given when type is Set';
      issues.push({ code: 'custom', path: ['set'], message, input: value });
    });
  return z
    .array(z.strictObject({ name: checkedText(headerNameProblem), action }))
    .max(20, { error: 'must have at most 20 actions' });
}

const specFields = z.strictObject({
  host: z.string().optional(),
  subdomain: z.string().optional(),
  path: matching(/^(?:\/|$)/, 'a path that starts with /').optional(),
  to: backend,
  alternateBackends: z.array(backend).max(3, { error: 'must have at most 3 backends' }).optional(),
  port: z.strictObject({ targetPort }).optional(),
  wildcardPolicy: optionalWord(['None', 'Subdomain']).optional(),
  tls: tls.optional(),
  httpHeaders: z
    .strictObject({
      actions: z
        .strictObject({ request: headerActions('req').optional(), response: headerActions('res').optional() })
        .optional(),
    })
    .optional(),
});

/** Fields that are each valid, but not together. */
function* contradictions(spec: z.infer<typeof specFields>): Generator<[FieldPath, string]> {
  const { tls, httpHeaders } = spec;
  if (spec.wildcardPolicy === 'Subdomain' && !spec.host) {
    yield [['wildcardPolicy'], 'must be None when the route has no host'];
  }
  if (!tls) return;
  if (tls.destinationCACertificate && tls.termination !== 'reencrypt') {
    yield [['tls', 'destinationCACertificate'], 'must be left out unless termination is reencrypt'];
  }
  if (tls.termination !== 'passthrough') {
    if (tls.externalCertificate?.name && tls.certificate) {
      yield [['tls', 'externalCertificate'], 'must be left out when certificate is given'];
    }
    return;
  }
  const unseen = 'must be left out with passthrough termination, where the router does not decrypt';
  if (spec.path) yield [['path'], unseen];
  if (httpHeaders?.actions?.request?.length || httpHeaders?.actions?.response?.length) yield [['httpHeaders'], unseen];
  for (const field of ['certificate', 'key', 'caCertificate'] as const) if (tls[field]) yield [['tls', field], unseen];
  if (tls.externalCertificate?.name) yield [['tls', 'externalCertificate'], unseen];
  if (tls.insecureEdgeTerminationPolicy === 'Allow') {
    yield [['tls', 'insecureEdgeTerminationPolicy'], 'must be None or Redirect with passthrough termination'];
  }
}

export const routeSchema = z.strictObject({
  apiVersion: z.literal('route.openshift.io/v1'),
  kind: z.literal('Route'),
  metadata: objectMeta,
  spec: specFields.check(({ value, issues }) => {
    for (const [path, message] of contradictions(value)) {
      issues.push({ code: 'custom', path: [...path], message, input: value });
    }
  }),
  status: z.unknown().optional(),
});

export type Route = z.infer<typeof routeSchema>;
