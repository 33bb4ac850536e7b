/** The parts of an IngressController that its status repeats. As in OpenShift, an empty text or 0 means the default. */
import * as z from 'zod';

const LABEL_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const labelKey = z.string().regex(new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${LABEL_NAME}$`));
const labelValue = z.string().regex(new RegExp(`^(${LABEL_NAME})?$`));

/** A field that may be left out, with its description. */
export function maybe<T extends z.ZodType>(schema: T, description: string): z.ZodOptional<T> {
  return schema.optional().describe(description);
}

export function wordOrDefault<const Word extends string>(words: Word[]): z.ZodType<Word | ''> {
  return z.enum([...words, '']);
}

const requirement = z.object({
  key: labelKey.describe("The label's key."),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label is tested.'),
  values: maybe(z.array(labelValue), 'At least one for In and NotIn, and otherwise none.'),
});

export const labelSelector = z.object({
  matchLabels: maybe(z.record(labelKey, labelValue), 'Labels that must all be there.'),
  matchExpressions: maybe(z.array(requirement).max(256), 'Requirements that must all hold.'),
});

const protocol = maybe(wordOrDefault(['TCP', 'PROXY']), 'PROXY demands the PROXY protocol of every client.');
const port = z.int().min(0).max(65_535);

export const publishingStrategy = z.object({
  type: z
    .enum(['HostNetwork', 'NodePortService', 'Private', 'LoadBalancerService'])
    .describe('It is fixed once it is in status.'),
  hostNetwork: maybe(
    z.object({
      httpPort: maybe(port, 'Default: 80.'),
      httpsPort: maybe(port, 'Default: 443.'),
      statsPort: maybe(port, 'For health and metrics. Default: 1936, or on an uplink a free port.'),
      protocol,
    }),
    "For HostNetwork, which listens on the nodes' own addresses.",
  ),
  nodePort: maybe(z.object({ protocol }), 'For NodePortService.'),
  private: maybe(z.object({ protocol }), 'For Private, which has only the internal Service.'),
  loadBalancer: maybe(
    z.object({
      scope: maybe(z.enum(['External', 'Internal']), 'Which kind of address to ask for. Default: External.'),
      allowedSourceRanges: maybe(z.array(z.string()), 'The prefixes that clients may come from. Default: all.'),
      dnsManagementPolicy: maybe(z.enum(['Managed', 'Unmanaged']), 'Fairlead manages no DNS records either way.'),
      providerParameters: maybe(z.object({}), "Accepted, with no effect: a cloud's settings."),
    }),
    'For LoadBalancerService.',
  ),
});

export const tlsProfile = z.object({
  ciphers: maybe(z.array(z.string()), "OpenSSL's names, for TLS 1.3 too."),
  minTLSVersion: maybe(
    z.enum(['VersionTLS10', 'VersionTLS11', 'VersionTLS12', 'VersionTLS13']),
    'The oldest protocol. VersionTLS10 is run as 1.1.',
  ),
  groups: maybe(z.array(z.string()), 'Accepted, with no effect.'),
});

export type LabelSelector = z.infer<typeof labelSelector>;
export type Requirement = z.infer<typeof requirement>;
export type PublishingStrategy = z.infer<typeof publishingStrategy>;
export type TlsProfile = z.infer<typeof tlsProfile>;
