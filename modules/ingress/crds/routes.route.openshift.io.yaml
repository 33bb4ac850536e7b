# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.route.openshift.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: route.openshift.io
  scope: Namespaced
  names:
    kind: Route
    listKind: RouteList
    plural: routes
    singular: route
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Host
          type: string
          jsonPath: .status.ingress[0].host
          description: On the first router.
        - name: Path
          type: string
          jsonPath: .spec.path
          description: The prefix that it serves.
        - name: Admitted
          type: string
          jsonPath: .status.ingress[0].conditions[?(@.type=="Admitted")].status
          description: By the first router.
        - name: Service
          type: string
          jsonPath: .spec.to.name
          description: The first backend.
        - name: TLS
          type: string
          jsonPath: .spec.tls.termination
          description: Where TLS ends.
        - name: Reason
          type: string
          jsonPath: .status.ingress[0].conditions[?(@.type=="Admitted")].reason
          description: Why it is refused.
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: Sends the requests for a host and path to Services.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Which requests go to which Services.
              type: object
              required:
                - to
              properties:
                host:
                  description: A DNS name in lower case. Without one, each router makes its own.
                  type: string
                  maxLength: 253
                  pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*)?$
                subdomain:
                  description: With no host, the host is this name under each router's domain.
                  type: string
                  maxLength: 253
                  pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*)?$
                path:
                  description: A literal prefix of whole path segments.
                  type: string
                  pattern: ^(/|$)
                to:
                  description: The Service that gets the requests.
                  type: object
                  required:
                    - name
                  properties:
                    kind:
                      description: Service is the only kind.
                      type: string
                      enum:
                        - Service
                        - ''
                      default: Service
                    name:
                      description: A Service in the route's namespace.
                      type: string
                      minLength: 1
                    weight:
                      description: The Service's share of requests, against the other weights. 0 keeps only clients with a cookie.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 256
                      default: 100
                alternateBackends:
                  description: More Services to share them.
                  type: array
                  maxItems: 3
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      kind:
                        description: Service is the only kind.
                        type: string
                        enum:
                          - Service
                          - ''
                        default: Service
                      name:
                        description: A Service in the route's namespace.
                        type: string
                        minLength: 1
                      weight:
                        description: >-
                          The Service's share of requests, against the other weights. 0 keeps only clients with a
                          cookie.
                        type: integer
                        format: int32
                        minimum: 0
                        maximum: 256
                        default: 100
                port:
                  description: Picks one port of the endpoints.
                  type: object
                  required:
                    - targetPort
                  properties:
                    targetPort:
                      description: The name or number of the pods' port, and never the number of the Service's.
                      x-kubernetes-int-or-string: true
                      minimum: 1
                      maximum: 65535
                      minLength: 1
                wildcardPolicy:
                  description: Subdomain also serves every host beside this one. It cannot be changed.
                  type: string
                  enum:
                    - None
                    - Subdomain
                    - ''
                  default: None
                  x-kubernetes-validations:
                    - rule: (self == 'Subdomain') == (oldSelf == 'Subdomain')
                      message: wildcardPolicy is immutable
                tls:
                  description: Serves the route over TLS.
                  type: object
                  required:
                    - termination
                  properties:
                    termination:
                      description: edge speaks plain HTTP to the pod, reencrypt TLS, and passthrough does not decrypt.
                      type: string
                      enum:
                        - edge
                        - reencrypt
                        - passthrough
                        - Edge
                        - Reencrypt
                        - Passthrough
                    insecureEdgeTerminationPolicy:
                      description: 'What plain HTTP gets: no route (None), a redirect, or the route (Allow).'
                      type: string
                      enum:
                        - None
                        - Redirect
                        - Allow
                        - ''
                    certificate:
                      description: The certificate, in PEM. Without one, the router's default is shown.
                      type: string
                    key:
                      description: The certificate's private key, in PEM.
                      type: string
                    caCertificate:
                      description: The rest of the certificate's chain, in PEM.
                      type: string
                    destinationCACertificate:
                      description: The authority that the pods' certificates must come from, in PEM.
                      type: string
                    externalCertificate:
                      description: Takes the certificate and key from a Secret, and follows it.
                      type: object
                      properties:
                        name:
                          description: A kubernetes.io/tls Secret in the route's namespace.
                          type: string
                  x-kubernetes-validations:
                    - rule: >-
                        !(has(self.destinationCACertificate) && self.destinationCACertificate != '') ||
                        (self.termination == 'reencrypt' || self.termination == 'Reencrypt')
                      message: destinationCACertificate must be left out unless termination is reencrypt
                    - rule: >-
                        !(has(self.externalCertificate) && (has(self.externalCertificate.name) &&
                        self.externalCertificate.name != '') && (has(self.certificate) && self.certificate != ''))
                      message: externalCertificate must be left out when certificate is given
                httpHeaders:
                  description: Changes to HTTP headers.
                  type: object
                  properties:
                    actions:
                      description: They are applied in order.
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
              x-kubernetes-validations:
                - rule: >-
                    !has(self.wildcardPolicy) || self.wildcardPolicy != 'Subdomain' || (has(self.host) && self.host !=
                    '')
                  message: wildcardPolicy must be None when the route has no host
                - rule: >-
                    !has(self.tls) || !(self.tls.termination == 'passthrough' || self.tls.termination == 'Passthrough')
                    || !(has(self.path) && self.path != '')
                  message: path must be left out with passthrough termination, where the router does not decrypt
                - rule: >-
                    !has(self.tls) || !(self.tls.termination == 'passthrough' || self.tls.termination == 'Passthrough')
                    || !(has(self.tls.certificate) && self.tls.certificate != '')
                  message: tls.certificate must be left out with passthrough termination, where the router does not decrypt
                - rule: >-
                    !has(self.tls) || !(self.tls.termination == 'passthrough' || self.tls.termination == 'Passthrough')
                    || !(has(self.tls.key) && self.tls.key != '')
                  message: tls.key must be left out with passthrough termination, where the router does not decrypt
                - rule: >-
                    !has(self.tls) || !(self.tls.termination == 'passthrough' || self.tls.termination == 'Passthrough')
                    || !(has(self.tls.caCertificate) && self.tls.caCertificate != '')
                  message: tls.caCertificate must be left out with passthrough termination, where the router does not decrypt
                - rule: >-
                    !has(self.tls) || !(self.tls.termination == 'passthrough' || self.tls.termination == 'Passthrough')
                    || !(has(self.tls.externalCertificate) && (has(self.tls.externalCertificate.name) &&
                    self.tls.externalCertificate.name != ''))
                  message: >-
                    tls.externalCertificate must be left out with passthrough termination, where the router does not
                    decrypt
                - rule: >-
                    !has(self.tls) || !(self.tls.termination == 'passthrough' || self.tls.termination == 'Passthrough')
                    || !((has(self.httpHeaders) && has(self.httpHeaders.actions) &&
                    has(self.httpHeaders.actions.request) && size(self.httpHeaders.actions.request) > 0) ||
                    (has(self.httpHeaders) && has(self.httpHeaders.actions) && has(self.httpHeaders.actions.response) &&
                    size(self.httpHeaders.actions.response) > 0))
                  message: httpHeaders must be left out with passthrough termination, where the router does not decrypt
                - rule: >-
                    !has(self.tls) || !(self.tls.termination == 'passthrough' || self.tls.termination == 'Passthrough')
                    || !(has(self.tls.insecureEdgeTerminationPolicy) && self.tls.insecureEdgeTerminationPolicy ==
                    'Allow')
                  message: >-
                    the insecure policy Allow must be left out with passthrough termination, where the router does not
                    decrypt
            status:
              description: What the routers made of it.
              type: object
              properties:
                ingress:
                  description: One entry for each router that selects it.
                  type: array
                  items:
                    type: object
                    properties:
                      routerName:
                        description: The router's name, which its replicas share.
                        type: string
                      host:
                        description: The host that the route has on this router.
                        type: string
                      wildcardPolicy:
                        description: The wildcard policy that it has there.
                        type: string
                      routerCanonicalHostname:
                        description: The router's own DNS name, for a CNAME record to point at.
                        type: string
                      conditions:
                        description: Whether the router serves the route.
                        type: array
                        items:
                          type: object
                          required:
                            - type
                            - status
                          properties:
                            type:
                              description: What the condition is about. Fairlead writes Admitted.
                              type: string
                            status:
                              description: True or False.
                              type: string
                            reason:
                              description: The cause of a refusal in one word, such as HostAlreadyClaimed.
                              type: string
                            message:
                              description: The cause in full.
                              type: string
                            lastTransitionTime:
                              description: When status last changed.
                              type: string
                              format: date-time
