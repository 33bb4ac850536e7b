/** What a router is asked, and what it answers. A later release may only add optional fields. */
import * as z from 'zod';
import { bareAddress } from './kernel.ts';

export const requestQuestion = z.object({
  scheme: z.enum(['http', 'https']),
  /** In lower case, with no port. An IPv6 address is in brackets. */
  host: z.string().regex(/^([-a-z0-9._]{1,254}|\[[0-9a-f:.]{2,45}\])$/),
  /** As it goes on the wire, with its query. */
  path: z.string().regex(/^\/[!-~]{0,4095}$/),
  client: bareAddress.optional(),
});

const identity = z.object({
  name: z.string(),
  uplink: z.string().optional(),
  /** Those that its ports are open on. `0.0.0.0` and `::` each stand for a whole family. */
  addresses: z.array(z.string()),
  /** A port that is not open is absent. */
  ports: z.object({ http: z.int().optional(), https: z.int().optional() }),
  proxyProtocol: z.boolean(),
  /** Its selectors in words, if it has any. */
  selects: z.string().optional(),
  unready: z.string().optional(),
  /** From files: `fingerprintOf` the objects that it follows. */
  input: z.string().optional(),
});

const place = z.object({
  kind: z.enum(['Route', 'Ingress']),
  namespace: z.string(),
  name: z.string(),
  /** A host, `*.` and a parent, or empty for any. */
  host: z.string(),
  path: z.string(),
});

const certificate = z.object({
  /** `namespace/name` of the route that brings it. Absent for the default certificate. */
  route: z.string().optional(),
  names: z.array(z.string()),
  issuer: z.string(),
  selfSigned: z.boolean(),
  notBefore: z.iso.datetime(),
  notAfter: z.iso.datetime(),
});

const outcome = z.discriminatedUnion('is', [
  z.object({ is: z.literal('forward') }),
  z.object({ is: z.literal('redirect'), status: z.int(), location: z.string() }),
  /** By the allowlist. */
  z.object({ is: z.literal('denied') }),
  z.object({ is: z.literal('no-route'), status: z.int() }),
  z.object({ is: z.literal('no-handshake'), message: z.string() }),
  z.object({ is: z.literal('no-proxy'), message: z.string() }),
]);

const nearMiss = place.extend({
  cause: z.enum(['claimed', 'refused', 'other-shard', 'less-specific', 'other-path', 'other-scheme', 'other-host']),
  /** Whether it would have had this request, but for that cause. */
  wouldWin: z.boolean(),
  /** Reads on from the route's name: "is refused: …", "has a shorter path". */
  message: z.string(),
});

const service = z.object({
  name: z.string(),
  weight: z.int(),
  fault: z
    .object({ code: z.enum(['no-service', 'no-ready-endpoint', 'wrong-target-port']), message: z.string() })
    .optional(),
});

const endpoint = z.object({
  address: z.string(),
  port: z.int(),
  service: z.string(),
  pod: z.string().optional(),
  /** Of new requests, from 0 to 1. */
  share: z.number(),
  health: z.enum(['up', 'down', 'unchecked', 'draining']),
  /** Why its last check failed. */
  check: z.object({ refused: z.boolean(), message: z.string() }).optional(),
});

export const requestFinding = z.object({
  router: identity,
  /** For HTTPS that the router terminates. */
  certificate: certificate
    .extend({ coversHost: z.boolean(), clientCertificate: z.enum(['required', 'optional']).optional() })
    .optional(),
  route: place
    .extend({
      match: z.enum(['exact', 'prefix', 'fallback']),
      termination: z.enum(['edge', 'reencrypt', 'passthrough']).optional(),
      balance: z.string(),
      allowlist: z.array(z.string()).optional(),
      /** The path and query that the pod gets, if they are rewritten. */
      rewritten: z.string().optional(),
    })
    .optional(),
  nearMisses: z.array(nearMiss),
  outcome,
  services: z.array(service),
  endpoints: z.array(endpoint),
  /** Where the running proxy differs from the router's objects, or cannot be asked. */
  differences: z.array(z.string()),
});

const trouble = place.extend({ reason: z.string(), message: z.string() });

export const routerSummary = z.object({
  router: identity,
  counts: z.object({
    served: z.int(),
    refused: z.int(),
    withoutEndpoints: z.int(),
    outside: z.int(),
    pending: z.int(),
  }),
  /** Each list holds at most 100. */
  refused: z.array(trouble),
  withoutEndpoints: z.array(trouble),
  /** The first to expire come first. */
  certificates: z.array(certificate),
});

export type RequestQuestion = z.infer<typeof requestQuestion>;
export type RequestFinding = z.infer<typeof requestFinding>;
export type RouterSummary = z.infer<typeof routerSummary>;
