# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ingresscontrollers.operator.openshift.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: operator.openshift.io
  scope: Namespaced
  names:
    kind: IngressController
    listKind: IngressControllerList
    plural: ingresscontrollers
    singular: ingresscontroller
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.availableReplicas
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Domain
          type: string
          jsonPath: .status.domain
          description: The domain in force.
        - name: Strategy
          type: string
          jsonPath: .status.endpointPublishingStrategy.type
          description: How clients reach the routers.
        - name: Routers
          type: integer
          jsonPath: .status.availableReplicas
          description: The routers that are available.
        - name: Available
          type: string
          jsonPath: .status.conditions[?(@.type=="Available")].status
          description: Whether it serves.
        - name: Degraded
          type: string
          jsonPath: .status.conditions[?(@.type=="Degraded")].status
          description: Whether it needs attention.
        - name: Uplink
          type: string
          jsonPath: .metadata.annotations.fairlead\.io/uplink
          description: The one it asks for.
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Degraded")].message
          description: Why it is degraded.
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: A shard of routers. Only those in the namespace openshift-ingress-operator count.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: The routers, and what they serve.
              type: object
              properties:
                domain:
                  description: What its routes' hosts end in. It is unique, and fixed once it is in status.
                  type: string
                  maxLength: 253
                replicas:
                  description: 'Default: 2, or 1 in a cluster of one node.'
                  type: integer
                  format: int64
                  minimum: 0
                  maximum: 2147483647
                endpointPublishingStrategy:
                  description: 'How clients reach the routers. Default: HostNetwork.'
                  type: object
                  required:
                    - type
                  properties:
                    type:
                      description: It is fixed once it is in status.
                      type: string
                      enum:
                        - HostNetwork
                        - NodePortService
                        - Private
                        - LoadBalancerService
                    hostNetwork:
                      description: For HostNetwork, which listens on the nodes' own addresses.
                      type: object
                      properties:
                        httpPort:
                          description: 'Default: 80.'
                          type: integer
                          format: int64
                          minimum: 0
                          maximum: 65535
                        httpsPort:
                          description: 'Default: 443.'
                          type: integer
                          format: int64
                          minimum: 0
                          maximum: 65535
                        statsPort:
                          description: 'For health and metrics. Default: 1936, or on an uplink a free port.'
                          type: integer
                          format: int64
                          minimum: 0
                          maximum: 65535
                        protocol:
                          description: PROXY demands the PROXY protocol of every client.
                          type: string
                          enum:
                            - TCP
                            - PROXY
                            - ''
                      x-kubernetes-validations:
                        - rule: >-
                            (has(self.httpPort) && self.httpPort != 0 ? self.httpPort : 80) != (has(self.httpsPort) &&
                            self.httpsPort != 0 ? self.httpsPort : 443) && !((has(self.statsPort) && self.statsPort != 0
                            ? self.statsPort : 0) in [(has(self.httpPort) && self.httpPort != 0 ? self.httpPort : 80),
                            (has(self.httpsPort) && self.httpsPort != 0 ? self.httpsPort : 443)])
                          message: httpPort, httpsPort and statsPort must differ
                    nodePort:
                      description: For NodePortService.
                      type: object
                      properties:
                        protocol:
                          description: PROXY demands the PROXY protocol of every client.
                          type: string
                          enum:
                            - TCP
                            - PROXY
                            - ''
                    private:
                      description: For Private, which has only the internal Service.
                      type: object
                      properties:
                        protocol:
                          description: PROXY demands the PROXY protocol of every client.
                          type: string
                          enum:
                            - TCP
                            - PROXY
                            - ''
                    loadBalancer:
                      description: For LoadBalancerService.
                      type: object
                      properties:
                        scope:
                          description: 'Which kind of address to ask for. Default: External.'
                          type: string
                          enum:
                            - External
                            - Internal
                        allowedSourceRanges:
                          description: 'The prefixes that clients may come from. Default: all.'
                          type: array
                          items:
                            type: string
                        dnsManagementPolicy:
                          description: Fairlead manages no DNS records either way.
                          type: string
                          enum:
                            - Managed
                            - Unmanaged
                        providerParameters:
                          description: 'Accepted, with no effect: a cloud''s settings.'
                          type: object
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                nodePlacement:
                  description: Where the routers run.
                  type: object
                  properties:
                    nodeSelector:
                      description: 'Default: Linux nodes, and of those the workers if there are any.'
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be there.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        matchExpressions:
                          description: Requirements that must all hold.
                          type: array
                          maxItems: 256
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            properties:
                              key:
                                description: The label's key.
                                type: string
                                pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              operator:
                                description: How the label is tested.
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                description: At least one for In and NotIn, and otherwise none.
                                type: array
                                items:
                                  type: string
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            x-kubernetes-validations:
                              - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                message: values must be given with In and NotIn, and only then
                    tolerations:
                      description: The taints that the pods tolerate.
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            description: The taint's key. Empty, with Exists, means every taint.
                            type: string
                          operator:
                            description: 'Default: Equal.'
                            type: string
                            enum:
                              - Equal
                              - Exists
                              - ''
                          value:
                            description: The taint's value, for Equal.
                            type: string
                          effect:
                            description: 'Default: every effect.'
                            type: string
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              - ''
                          tolerationSeconds:
                            description: 'How long a pod stays under NoExecute. Default: for ever.'
                            type: integer
                            format: int64
                routeSelector:
                  description: 'The Routes and Ingresses to serve. Default: all.'
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be there.
                      type: object
                      additionalProperties:
                        type: string
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      maxItems: 256
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: The label's key.
                            type: string
                            pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            description: How the label is tested.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: At least one for In and NotIn, and otherwise none.
                            type: array
                            items:
                              type: string
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: values must be given with In and NotIn, and only then
                namespaceSelector:
                  description: 'The namespaces to serve. Default: all.'
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be there.
                      type: object
                      additionalProperties:
                        type: string
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      maxItems: 256
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: The label's key.
                            type: string
                            pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            description: How the label is tested.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: At least one for In and NotIn, and otherwise none.
                            type: array
                            items:
                              type: string
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: values must be given with In and NotIn, and only then
                routeAdmission:
                  description: Which claims of a host are admitted.
                  type: object
                  properties:
                    namespaceOwnership:
                      description: 'Whether namespaces may share a host. Default: Strict.'
                      type: string
                      enum:
                        - Strict
                        - InterNamespaceAllowed
                        - ''
                    wildcardPolicy:
                      description: 'Default: WildcardsDisallowed.'
                      type: string
                      enum:
                        - WildcardsDisallowed
                        - WildcardsAllowed
                        - ''
                defaultCertificate:
                  description: 'A TLS Secret in openshift-ingress. Default: a generated wildcard.'
                  type: object
                  properties:
                    name:
                      description: Its name. Empty means none.
                      type: string
                      maxLength: 253
                tlsSecurityProfile:
                  description: The protocols and ciphers that clients are offered.
                  type: object
                  properties:
                    type:
                      description: 'Default: Intermediate.'
                      type: string
                      enum:
                        - Intermediate
                        - Modern
                        - Old
                        - Custom
                        - ''
                    intermediate:
                      description: It has no settings.
                      type: object
                    modern:
                      description: It has no settings.
                      type: object
                    old:
                      description: It has no settings.
                      type: object
                    custom:
                      description: For Custom.
                      type: object
                      properties:
                        ciphers:
                          description: OpenSSL's names, for TLS 1.3 too.
                          type: array
                          items:
                            type: string
                        minTLSVersion:
                          description: The oldest protocol. VersionTLS10 is run as 1.1.
                          type: string
                          enum:
                            - VersionTLS10
                            - VersionTLS11
                            - VersionTLS12
                            - VersionTLS13
                        groups:
                          description: Accepted, with no effect.
                          type: array
                          items:
                            type: string
                  x-kubernetes-validations:
                    - rule: '!has(self.type) || self.type != ''Custom'' || has(self.custom)'
                      message: custom must be given when type is Custom
                clientTLS:
                  description: Client certificates.
                  type: object
                  properties:
                    clientCertificatePolicy:
                      description: Empty means that none is asked for.
                      type: string
                      enum:
                        - Required
                        - Optional
                        - ''
                    clientCA:
                      description: A ConfigMap with ca-bundle.pem, in openshift-ingress or openshift-config.
                      type: object
                      properties:
                        name:
                          description: Its name. Empty means none.
                          type: string
                          maxLength: 253
                    allowedSubjectPatterns:
                      description: PCRE patterns, one of which the subject must match.
                      type: array
                      items:
                        type: string
                  x-kubernetes-validations:
                    - rule: >-
                        !has(self.clientCertificatePolicy) || self.clientCertificatePolicy == '' || (has(self.clientCA)
                        && has(self.clientCA.name) && self.clientCA.name != '')
                      message: clientCA.name must be given with a clientCertificatePolicy
                logging:
                  description: What is logged.
                  type: object
                  properties:
                    access:
                      description: 'A line for each request. Default: none.'
                      type: object
                      required:
                        - destination
                      properties:
                        destination:
                          description: Where the lines go.
                          type: object
                          required:
                            - type
                          properties:
                            type:
                              description: A sidecar named logs, or a syslog server.
                              type: string
                              enum:
                                - Container
                                - Syslog
                            container:
                              description: For Container.
                              type: object
                              properties:
                                maxLength:
                                  description: 'Longer lines are cut. Default: 1024.'
                                  type: integer
                                  format: int64
                                  minimum: 0
                                  maximum: 65535
                            syslog:
                              description: For Syslog.
                              type: object
                              required:
                                - address
                                - port
                              properties:
                                address:
                                  description: The server's IP address.
                                  type: string
                                port:
                                  description: Its UDP port.
                                  type: integer
                                  format: int64
                                  minimum: 1
                                  maximum: 65535
                                facility:
                                  description: 'Default: local1.'
                                  type: string
                                maxLength:
                                  description: 'Longer lines are cut. Default: 1024.'
                                  type: integer
                                  format: int64
                                  minimum: 0
                                  maximum: 65535
                          x-kubernetes-validations:
                            - rule: self.type != 'Syslog' || has(self.syslog)
                              message: syslog must be given when type is Syslog
                        httpLogFormat:
                          description: A HAProxy log format for HTTP requests.
                          type: string
                        httpCaptureHeaders:
                          description: Headers to log.
                          type: object
                          properties:
                            request:
                              description: Of requests.
                              type: array
                              items:
                                type: object
                                required:
                                  - name
                                  - maxLength
                                properties:
                                  name:
                                    description: The header's name.
                                    type: string
                                    pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                                  maxLength:
                                    description: Longer values are cut.
                                    type: integer
                                    format: int64
                                    minimum: 1
                            response:
                              description: Of responses.
                              type: array
                              items:
                                type: object
                                required:
                                  - name
                                  - maxLength
                                properties:
                                  name:
                                    description: The header's name.
                                    type: string
                                    pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                                  maxLength:
                                    description: Longer values are cut.
                                    type: integer
                                    format: int64
                                    minimum: 1
                        httpCaptureCookies:
                          description: A cookie to log.
                          type: array
                          maxItems: 1
                          items:
                            type: object
                            required:
                              - matchType
                              - maxLength
                            properties:
                              matchType:
                                description: Whether name or namePrefix picks the cookie.
                                type: string
                                enum:
                                  - Exact
                                  - Prefix
                              name:
                                description: For Exact.
                                type: string
                                pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]*$
                              namePrefix:
                                description: For Prefix.
                                type: string
                                pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]*$
                              maxLength:
                                description: Of the name and the value together.
                                type: integer
                                format: int64
                                minimum: 1
                                maximum: 1024
                        logEmptyRequests:
                          description: 'For connections with no request. Default: Log.'
                          type: string
                          enum:
                            - Log
                            - Ignore
                            - ''
                httpHeaders:
                  description: Changes to HTTP headers.
                  type: object
                  properties:
                    forwardedHeaderPolicy:
                      description: 'What becomes of Forwarded and X-Forwarded-*. Default: Append.'
                      type: string
                      enum:
                        - Append
                        - Replace
                        - IfNone
                        - Never
                        - ''
                    uniqueId:
                      description: A request header that gets a unique ID.
                      type: object
                      properties:
                        name:
                          description: The header's name. Empty means none.
                          type: string
                          pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]*$
                        format:
                          description: A HAProxy log format.
                          type: string
                          maxLength: 1024
                    headerNameCaseAdjustments:
                      description: Header names, in the letter case that HTTP/1 clients get.
                      type: array
                      items:
                        type: string
                        pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]*$
                    actions:
                      type: object
                      properties:
                        request:
                          description: On the way to the pod.
                          type: array
                          maxItems: 20
                          items:
                            type: object
                            required:
                              - name
                              - action
                            properties:
                              name:
                                description: The header's name, in any letter case.
                                type: string
                                maxLength: 255
                                pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                                x-kubernetes-validations:
                                  - rule: >-
                                      !(self.lowerAscii() in
                                      ["strict-transport-security","proxy","cookie","set-cookie"])
                                    message: >-
                                      must not be one that the router looks after: strict-transport-security, proxy,
                                      cookie, set-cookie
                              action:
                                description: What to do with the header.
                                type: object
                                required:
                                  - type
                                properties:
                                  type:
                                    description: Set replaces the header, and Delete removes it.
                                    type: string
                                    enum:
                                      - Set
                                      - Delete
                                  set:
                                    description: What Set writes.
                                    type: object
                                    required:
                                      - value
                                    properties:
                                      value:
                                        description: >-
                                          Text, with %% for a percent sign. %[req.hdr(NAME)] and %[ssl_c_der] take lower
                                          and base64.
                                        type: string
                                        minLength: 1
                                        maxLength: 16384
                                        pattern: ^([^%\p{Cc}]|%%|%(\{[-+][QXE](,[-+][QXE])*\})?\[(req\.hdr\([-0-9A-Za-z]+\)|ssl_c_der)(,(lower|base64))*\])+$
                                x-kubernetes-validations:
                                  - rule: (self.type == 'Set') == has(self.set)
                                    message: set must be given when type is Set, and only then
                        response:
                          description: On the way to the client.
                          type: array
                          maxItems: 20
                          items:
                            type: object
                            required:
                              - name
                              - action
                            properties:
                              name:
                                description: The header's name, in any letter case.
                                type: string
                                maxLength: 255
                                pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                                x-kubernetes-validations:
                                  - rule: >-
                                      !(self.lowerAscii() in
                                      ["strict-transport-security","proxy","cookie","set-cookie"])
                                    message: >-
                                      must not be one that the router looks after: strict-transport-security, proxy,
                                      cookie, set-cookie
                              action:
                                description: What to do with the header.
                                type: object
                                required:
                                  - type
                                properties:
                                  type:
                                    description: Set replaces the header, and Delete removes it.
                                    type: string
                                    enum:
                                      - Set
                                      - Delete
                                  set:
                                    description: What Set writes.
                                    type: object
                                    required:
                                      - value
                                    properties:
                                      value:
                                        description: >-
                                          Text, with %% for a percent sign. %[res.hdr(NAME)] and %[ssl_c_der] take lower
                                          and base64.
                                        type: string
                                        minLength: 1
                                        maxLength: 16384
                                        pattern: ^([^%\p{Cc}]|%%|%(\{[-+][QXE](,[-+][QXE])*\})?\[(res\.hdr\([-0-9A-Za-z]+\)|ssl_c_der)(,(lower|base64))*\])+$
                                x-kubernetes-validations:
                                  - rule: (self.type == 'Set') == has(self.set)
                                    message: set must be given when type is Set, and only then
                      description: They are applied in order.
                tuningOptions:
                  description: HAProxy's limits and timeouts. 0 means the default.
                  type: object
                  properties:
                    threadCount:
                      description: 'HAProxy''s threads. Default: 4.'
                      type: integer
                      format: int64
                      minimum: 0
                      maximum: 64
                    maxConnections:
                      description: '2000 to 2000000, or -1 for what the file limit allows. Default: 50000.'
                      type: integer
                      format: int64
                      x-kubernetes-validations:
                        - rule: self in [-1, 0] || (self >= 2000 && self <= 2000000)
                          message: must be from 2000 to 2000000, or -1
                    reloadInterval:
                      description: The least time between reloads, from 1s to 120s. Most changes take no reload.
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    headerBufferBytes:
                      description: 'For a message''s headers; at least 16384. Default: 32768.'
                      type: integer
                      format: int64
                      minimum: 0
                      x-kubernetes-validations:
                        - rule: self == 0 || self >= 16384
                          message: must be at least 16384
                    headerBufferMaxRewriteBytes:
                      description: 'Of those, for added headers; at least 4096. Default: 8192.'
                      type: integer
                      format: int64
                      minimum: 0
                      x-kubernetes-validations:
                        - rule: self == 0 || self >= 4096
                          message: must be at least 4096
                    clientTimeout:
                      description: 'A client''s silence. Default: 30s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    clientFinTimeout:
                      description: 'The same, on a half-closed connection. Default: 1s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    serverTimeout:
                      description: 'A pod''s silence. Default: 30s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    serverFinTimeout:
                      description: 'The same, on a half-closed connection. Default: 1s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    tunnelTimeout:
                      description: 'Silence on a websocket or a passthrough connection. Default: 1h.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    connectTimeout:
                      description: 'Connecting to a pod. Default: 5s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    httpKeepAliveTimeout:
                      description: 'The wait for the next request. Default: 300s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    tlsInspectDelay:
                      description: 'The wait for a TLS hello. Default: 5s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    healthCheckInterval:
                      description: 'The time between checks of a pod; at least 1s. Default: 5s.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|μs|ms|s|m|h))+)?$
                    configurationManagement:
                      description: 'Accepted, with no effect: changes always go to the running HAProxy.'
                      type: string
                httpErrorCodePages:
                  description: >-
                    A ConfigMap with error-page-503.http or error-page-404.http, in openshift-ingress or
                    openshift-config.
                  type: object
                  properties:
                    name:
                      description: Its name. Empty means none.
                      type: string
                      maxLength: 253
                httpCompression:
                  description: Compression of responses with gzip.
                  type: object
                  properties:
                    mimeTypes:
                      description: 'The media types to compress. Default: none.'
                      type: array
                      items:
                        type: string
                httpEmptyRequestsPolicy:
                  description: 'Whether a connection with no request is answered and logged. Default: Respond.'
                  type: string
                  enum:
                    - Respond
                    - Ignore
                    - ''
                idleConnectionTerminationPolicy:
                  description: With Deferred, a reload closes an idle connection only after one more response.
                  type: string
                  enum:
                    - Immediate
                    - Deferred
                    - ''
                closedClientConnectionPolicy:
                  description: With Abort, a request whose client has closed its side is dropped.
                  type: string
                  enum:
                    - Continue
                    - Abort
                    - ''
                haproxyVersion:
                  description: 'Accepted, with no effect: the routers run the image''s HAProxy.'
                  type: string
                unsupportedConfigOverrides:
                  description: Accepted, with no effect.
                  type: object
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status is about.
                  type: integer
                  format: int64
                conditions:
                  description: Whether the spec is in force, and if not, why.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                    properties:
                      type:
                        description: What the condition is about, such as Ready.
                        type: string
                      status:
                        description: True or False.
                        type: string
                      reason:
                        description: The cause in one word, such as ReconciliationSucceed, Pending or RolledBack.
                        type: string
                      message:
                        description: The cause in full. A failure names the node and what the kernel said.
                        type: string
                      lastHeartbeatTime:
                        description: When the condition was last written.
                        type: string
                        format: date-time
                      lastTransitionTime:
                        description: When status last changed.
                        type: string
                        format: date-time
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                availableReplicas:
                  description: The routers that are available.
                  type: integer
                  format: int64
                selector:
                  description: The label selector of the routers' pods.
                  type: string
                domain:
                  description: The domain in force.
                  type: string
                endpointPublishingStrategy:
                  description: The strategy in force, with its ports.
                  type: object
                  required:
                    - type
                  properties:
                    type:
                      description: It is fixed once it is in status.
                      type: string
                      enum:
                        - HostNetwork
                        - NodePortService
                        - Private
                        - LoadBalancerService
                    hostNetwork:
                      description: For HostNetwork, which listens on the nodes' own addresses.
                      type: object
                      properties:
                        httpPort:
                          description: 'Default: 80.'
                          type: integer
                          format: int64
                          minimum: 0
                          maximum: 65535
                        httpsPort:
                          description: 'Default: 443.'
                          type: integer
                          format: int64
                          minimum: 0
                          maximum: 65535
                        statsPort:
                          description: 'For health and metrics. Default: 1936, or on an uplink a free port.'
                          type: integer
                          format: int64
                          minimum: 0
                          maximum: 65535
                        protocol:
                          description: PROXY demands the PROXY protocol of every client.
                          type: string
                          enum:
                            - TCP
                            - PROXY
                            - ''
                      x-kubernetes-validations:
                        - rule: >-
                            (has(self.httpPort) && self.httpPort != 0 ? self.httpPort : 80) != (has(self.httpsPort) &&
                            self.httpsPort != 0 ? self.httpsPort : 443) && !((has(self.statsPort) && self.statsPort != 0
                            ? self.statsPort : 0) in [(has(self.httpPort) && self.httpPort != 0 ? self.httpPort : 80),
                            (has(self.httpsPort) && self.httpsPort != 0 ? self.httpsPort : 443)])
                          message: httpPort, httpsPort and statsPort must differ
                    nodePort:
                      description: For NodePortService.
                      type: object
                      properties:
                        protocol:
                          description: PROXY demands the PROXY protocol of every client.
                          type: string
                          enum:
                            - TCP
                            - PROXY
                            - ''
                    private:
                      description: For Private, which has only the internal Service.
                      type: object
                      properties:
                        protocol:
                          description: PROXY demands the PROXY protocol of every client.
                          type: string
                          enum:
                            - TCP
                            - PROXY
                            - ''
                    loadBalancer:
                      description: For LoadBalancerService.
                      type: object
                      properties:
                        scope:
                          description: 'Which kind of address to ask for. Default: External.'
                          type: string
                          enum:
                            - External
                            - Internal
                        allowedSourceRanges:
                          description: 'The prefixes that clients may come from. Default: all.'
                          type: array
                          items:
                            type: string
                        dnsManagementPolicy:
                          description: Fairlead manages no DNS records either way.
                          type: string
                          enum:
                            - Managed
                            - Unmanaged
                        providerParameters:
                          description: 'Accepted, with no effect: a cloud''s settings.'
                          type: object
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                tlsProfile:
                  description: The protocols and ciphers in force.
                  type: object
                  properties:
                    ciphers:
                      description: OpenSSL's names, for TLS 1.3 too.
                      type: array
                      items:
                        type: string
                    minTLSVersion:
                      description: The oldest protocol. VersionTLS10 is run as 1.1.
                      type: string
                      enum:
                        - VersionTLS10
                        - VersionTLS11
                        - VersionTLS12
                        - VersionTLS13
                    groups:
                      description: Accepted, with no effect.
                      type: array
                      items:
                        type: string
                routeSelector:
                  description: The selector of routes in force.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be there.
                      type: object
                      additionalProperties:
                        type: string
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      maxItems: 256
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: The label's key.
                            type: string
                            pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            description: How the label is tested.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: At least one for In and NotIn, and otherwise none.
                            type: array
                            items:
                              type: string
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: values must be given with In and NotIn, and only then
                namespaceSelector:
                  description: The selector of namespaces in force.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be there.
                      type: object
                      additionalProperties:
                        type: string
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      maxItems: 256
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: The label's key.
                            type: string
                            pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            description: How the label is tested.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: At least one for In and NotIn, and otherwise none.
                            type: array
                            items:
                              type: string
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: values must be given with In and NotIn, and only then
