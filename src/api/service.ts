/** The parts of Kubernetes' Service, EndpointSlice and Endpoints that the router reads. Other fields are ignored. */
import * as z from 'zod';
import { boolean, integer, ipAddress, objectMeta, oneOf, quote } from './fields.ts';
import { familyOf, parseIp } from './ip.ts';
import { openObject } from './open-object.ts';

const portNumber = integer(1, 65_535);

const portFields = {
  name: z.string().optional(),
  port: portNumber,
  protocol: oneOf(['TCP', 'UDP', 'SCTP']).optional(),
  appProtocol: z.string().optional(),
};
const port = openObject(portFields);

const targetRef = z.object({ kind: z.string().optional(), name: z.string().optional() });

export const serviceSchema = z.object({
  apiVersion: z.literal('v1'),
  kind: z.literal('Service'),
  metadata: objectMeta,
  spec: z.object({ clusterIP: z.string().optional(), ports: z.array(port).optional() }).optional(),
});

const sliceEndpoint = openObject({
  addresses: z.array(z.string()),
  conditions: openObject({
    ready: boolean().optional(),
    serving: boolean().optional(),
    terminating: boolean().optional(),
  }).optional(),
  targetRef: targetRef.optional(),
});

export const endpointSliceSchema = openObject({
  apiVersion: z.literal('discovery.k8s.io/v1'),
  kind: z.literal('EndpointSlice'),
  metadata: objectMeta,
  addressType: oneOf(['IPv4', 'IPv6', 'FQDN']),
  // An API server sends null for an empty list here.
  endpoints: z.preprocess((value) => value ?? undefined, z.array(sliceEndpoint).optional()).optional(),
  ports: z
    .preprocess(
      (value) => value ?? undefined,
      z.array(openObject({ ...portFields, port: portNumber.optional() })).optional(),
    )
    .optional(),
}).check(({ value: { addressType, endpoints = [] }, issues }) => {
  if (addressType === 'FQDN') return;
  for (const [i, { addresses }] of endpoints.entries()) {
    for (const [j, text] of addresses.entries()) {
      const address = parseIp(text);
      if (address !== undefined && `IPv${familyOf(address)}` === addressType) continue;
      const message = `must be an ${addressType} address, as addressType says, not ${quote(text)}`;
      issues.push({ code: 'custom', path: ['endpoints', i, 'addresses', j], message, input: text });
    }
  }
});

export const endpointsSchema = openObject({
  apiVersion: z.literal('v1'),
  kind: z.literal('Endpoints'),
  metadata: objectMeta,
  subsets: z
    .array(
      openObject({
        addresses: z.array(z.object({ ip: ipAddress(), targetRef: targetRef.optional() })).optional(),
        /** They are only counted, so nothing in them may spoil the object. */
        notReadyAddresses: z.array(z.unknown()).optional().catch(undefined),
        ports: z.array(port).optional(),
      }),
    )
    .optional(),
});

export type Service = z.infer<typeof serviceSchema>;
export type EndpointSlice = z.infer<typeof endpointSliceSchema>;
export type Endpoints = z.infer<typeof endpointsSchema>;
