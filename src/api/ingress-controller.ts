/** OpenShift's IngressController. What the router takes as text is judged by the router's own parsers, not here. */
import * as z from 'zod';
import { labelSelector, maybe, publishingStrategy, tlsProfile, wordOrDefault } from './ingress-publishing.ts';

export const INGRESS_CONTROLLER_API_VERSION = 'operator.openshift.io/v1';

const headerName = z.string().regex(/^[-!#$%&'*+.^_`|~0-9A-Za-z]+$/);
const nameOrNone = z.string().regex(/^[-!#$%&'*+.^_`|~0-9A-Za-z]*$/);
const duration = z.string().regex(/^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$/);
const reference = z.object({ name: maybe(z.string().max(253), 'Its name. Empty means none.') });
const lineLength = maybe(z.int().min(0).max(65_535), 'Longer lines are cut. Default: 1024.');
const unused = maybe(z.object({}), 'It has no settings.');

const toleration = z.object({
  key: maybe(z.string(), "The taint's key. Empty, with Exists, means every taint."),
  operator: maybe(wordOrDefault(['Equal', 'Exists']), 'Default: Equal.'),
  value: maybe(z.string(), "The taint's value, for Equal."),
  effect: maybe(wordOrDefault(['NoSchedule', 'PreferNoSchedule', 'NoExecute']), 'Default: every effect.'),
  tolerationSeconds: maybe(z.int(), 'How long a pod stays under NoExecute. Default: for ever.'),
});

const captures = z.array(
  z.object({
    name: headerName.describe("The header's name."),
    maxLength: z.int().min(1).describe('Longer values are cut.'),
  }),
);

const cookieCapture = z.object({
  matchType: z.enum(['Exact', 'Prefix']).describe('Whether name or namePrefix picks the cookie.'),
  name: maybe(nameOrNone, 'For Exact.'),
  namePrefix: maybe(nameOrNone, 'For Prefix.'),
  maxLength: z.int().min(1).max(1024).describe('Of the name and the value together.'),
});

const accessLog = z.object({
  destination: z
    .object({
      type: z.enum(['Container', 'Syslog']).describe('A sidecar named logs, or a syslog server.'),
      container: maybe(z.object({ maxLength: lineLength }), 'For Container.'),
      syslog: maybe(
        z.object({
          address: z.string().describe("The server's IP address."),
          port: z.int().min(1).max(65_535).describe('Its UDP port.'),
          facility: maybe(z.string(), 'Default: local1.'),
          maxLength: lineLength,
        }),
        'For Syslog.',
      ),
    })
    .describe('Where the lines go.'),
  httpLogFormat: maybe(z.string(), 'A HAProxy log format for HTTP requests.'),
  httpCaptureHeaders: maybe(
    z.object({ request: maybe(captures, 'Of requests.'), response: maybe(captures, 'Of responses.') }),
    'Headers to log.',
  ),
  httpCaptureCookies: maybe(z.array(cookieCapture).max(1), 'A cookie to log.'),
  logEmptyRequests: maybe(wordOrDefault(['Log', 'Ignore']), 'For connections with no request. Default: Log.'),
});

const headerActions = z.array(
  z.object({ name: z.string(), action: z.object({ set: z.object({ value: z.string() }).optional() }) }),
);

const httpHeaders = z.object({
  forwardedHeaderPolicy: maybe(
    wordOrDefault(['Append', 'Replace', 'IfNone', 'Never']),
    'What becomes of Forwarded and X-Forwarded-*. Default: Append.',
  ),
  uniqueId: maybe(
    z.object({
      name: maybe(nameOrNone, "The header's name. Empty means none."),
      format: maybe(z.string().max(1024), 'A HAProxy log format.'),
    }),
    'A request header that gets a unique ID.',
  ),
  headerNameCaseAdjustments: maybe(z.array(nameOrNone), 'Header names, in the letter case that HTTP/1 clients get.'),
  actions: z.object({ request: headerActions.optional(), response: headerActions.optional() }).optional(),
});

const tuningOptions = z.object({
  threadCount: maybe(z.int().min(0).max(64), "HAProxy's threads. Default: 4."),
  maxConnections: maybe(z.int(), '2000 to 2000000, or -1 for what the file limit allows. Default: 50000.'),
  reloadInterval: maybe(duration, 'The least time between reloads, from 1s to 120s. Most changes take no reload.'),
  headerBufferBytes: maybe(z.int().min(0), "For a message's headers; at least 16384. Default: 32768."),
  headerBufferMaxRewriteBytes: maybe(z.int().min(0), 'Of those, for added headers; at least 4096. Default: 8192.'),
  clientTimeout: maybe(duration, "A client's silence. Default: 30s."),
  clientFinTimeout: maybe(duration, 'The same, on a half-closed connection. Default: 1s.'),
  serverTimeout: maybe(duration, "A pod's silence. Default: 30s."),
  serverFinTimeout: maybe(duration, 'The same, on a half-closed connection. Default: 1s.'),
  tunnelTimeout: maybe(duration, 'Silence on a websocket or a passthrough connection. Default: 1h.'),
  connectTimeout: maybe(duration, 'Connecting to a pod. Default: 5s.'),
  httpKeepAliveTimeout: maybe(duration, 'The wait for the next request. Default: 300s.'),
  tlsInspectDelay: maybe(duration, 'The wait for a TLS hello. Default: 5s.'),
  healthCheckInterval: maybe(duration, 'The time between checks of a pod; at least 1s. Default: 5s.'),
  configurationManagement: maybe(z.string(), 'Accepted, with no effect: changes always go to the running HAProxy.'),
});

export const ingressControllerSpec = z.object({
  domain: maybe(z.string().max(253), "What its routes' hosts end in. It is unique, and fixed once it is in status."),
  replicas: maybe(z.int().min(0).max(0x7fff_ffff), 'Default: 2, or 1 in a cluster of one node.'),
  endpointPublishingStrategy: maybe(publishingStrategy, 'How clients reach the routers. Default: HostNetwork.'),
  nodePlacement: maybe(
    z.object({
      nodeSelector: maybe(labelSelector, 'Default: Linux nodes, and of those the workers if there are any.'),
      tolerations: maybe(z.array(toleration), 'The taints that the pods tolerate.'),
    }),
    'Where the routers run.',
  ),
  routeSelector: maybe(labelSelector, 'The Routes and Ingresses to serve. Default: all.'),
  namespaceSelector: maybe(labelSelector, 'The namespaces to serve. Default: all.'),
  routeAdmission: maybe(
    z.object({
      namespaceOwnership: maybe(
        wordOrDefault(['Strict', 'InterNamespaceAllowed']),
        'Whether namespaces may share a host. Default: Strict.',
      ),
      wildcardPolicy: maybe(
        wordOrDefault(['WildcardsDisallowed', 'WildcardsAllowed']),
        'Default: WildcardsDisallowed.',
      ),
    }),
    'Which claims of a host are admitted.',
  ),
  defaultCertificate: maybe(reference, 'A TLS Secret in openshift-ingress. Default: a generated wildcard.'),
  tlsSecurityProfile: maybe(
    z.object({
      type: maybe(wordOrDefault(['Intermediate', 'Modern', 'Old', 'Custom']), 'Default: Intermediate.'),
      intermediate: unused,
      modern: unused,
      old: unused,
      custom: maybe(tlsProfile, 'For Custom.'),
    }),
    'The protocols and ciphers that clients are offered.',
  ),
  clientTLS: maybe(
    z.object({
      clientCertificatePolicy: maybe(wordOrDefault(['Required', 'Optional']), 'Empty means that none is asked for.'),
      clientCA: maybe(reference, 'A ConfigMap with ca-bundle.pem, in openshift-ingress or openshift-config.'),
      allowedSubjectPatterns: maybe(z.array(z.string()), 'PCRE patterns, one of which the subject must match.'),
    }),
    'Client certificates.',
  ),
  logging: maybe(z.object({ access: maybe(accessLog, 'A line for each request. Default: none.') }), 'What is logged.'),
  httpHeaders: maybe(httpHeaders, 'Changes to HTTP headers.'),
  tuningOptions: maybe(tuningOptions, "HAProxy's limits and timeouts. 0 means the default."),
  httpErrorCodePages: maybe(
    reference,
    'A ConfigMap with error-page-503.http or error-page-404.http, in openshift-ingress or openshift-config.',
  ),
  httpCompression: maybe(
    z.object({ mimeTypes: maybe(z.array(z.string()), 'The media types to compress. Default: none.') }),
    'Compression of responses with gzip.',
  ),
  httpEmptyRequestsPolicy: maybe(
    wordOrDefault(['Respond', 'Ignore']),
    'Whether a connection with no request is answered and logged. Default: Respond.',
  ),
  idleConnectionTerminationPolicy: maybe(
    wordOrDefault(['Immediate', 'Deferred']),
    'With Deferred, a reload closes an idle connection only after one more response.',
  ),
  closedClientConnectionPolicy: maybe(
    wordOrDefault(['Continue', 'Abort']),
    'With Abort, a request whose client has closed its side is dropped.',
  ),
  haproxyVersion: maybe(z.string(), "Accepted, with no effect: the routers run the image's HAProxy."),
  unsupportedConfigOverrides: maybe(z.object({}), 'Accepted, with no effect.'),
});

export const ingressControllerStatus = z.object({
  availableReplicas: maybe(z.int(), 'The routers that are available.'),
  selector: maybe(z.string(), "The label selector of the routers' pods."),
  domain: maybe(z.string(), 'The domain in force.'),
  endpointPublishingStrategy: maybe(publishingStrategy, 'The strategy in force, with its ports.'),
  tlsProfile: maybe(tlsProfile, 'The protocols and ciphers in force.'),
  routeSelector: maybe(labelSelector, 'The selector of routes in force.'),
  namespaceSelector: maybe(labelSelector, 'The selector of namespaces in force.'),
});

export type IngressControllerSpec = z.infer<typeof ingressControllerSpec>;
export type Toleration = z.infer<typeof toleration>;
