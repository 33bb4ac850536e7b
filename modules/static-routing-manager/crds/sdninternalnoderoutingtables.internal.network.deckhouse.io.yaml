# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sdninternalnoderoutingtables.internal.network.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: internal.network.deckhouse.io
  scope: Cluster
  names:
    kind: SDNInternalNodeRoutingTable
    listKind: SDNInternalNodeRoutingTableList
    plural: sdninternalnoderoutingtables
    singular: sdninternalnoderoutingtable
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether the spec is in force.
        - name: nodeName
          type: string
          jsonPath: .spec.nodeName
          description: The node that this object is for. It cannot be changed.
        - name: routingTableName
          type: string
          jsonPath: .metadata.ownerReferences[0].name
          description: The object that this one was made from.
        - name: routingTableID
          type: integer
          jsonPath: .spec.ipRoutingTableID
          description: The kernel's number for the table. It cannot be changed.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: 'A RoutingTable as one node gets it. The controller writes it: edit the RoutingTable instead.'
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
              description: The routes that the node's agent is to install.
              type: object
              required:
                - nodeName
                - ipRoutingTableID
                - routes
              properties:
                nodeName:
                  description: The node that this object is for. It cannot be changed.
                  type: string
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed
                ipRoutingTableID:
                  description: The kernel's number for the table. It cannot be changed.
                  type: integer
                  format: int64
                  minimum: 1
                  maximum: 4294967295
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed
                routes:
                  description: The routes of the table, from 1 to 10000. Two for one destination and metric must not differ.
                  type: array
                  minItems: 1
                  maxItems: 10000
                  items:
                    description: One route. A unicast route needs a gateway, a dev, both, or nextHops.
                    type: object
                    anyOf:
                      - properties:
                          destination:
                            pattern: ^[^:]*$
                          nextHops:
                            items:
                              properties:
                                gateway:
                                  pattern: ^[^:]*$
                      - properties:
                          destination:
                            pattern: ':'
                          nextHops:
                            items:
                              properties:
                                gateway:
                                  pattern: ':'
                    required:
                      - destination
                    properties:
                      destination:
                        description: >-
                          An IPv4 or IPv6 prefix with no host bits set, such as 192.0.2.0/24. 0.0.0.0/0 is the default
                          route.
                        type: string
                        maxLength: 49
                        x-kubernetes-validations:
                          - rule: >-
                              isCIDR(self.lowerAscii().replace('ffff:', '7fff:')) &&
                              cidr(self.lowerAscii().replace('ffff:', '7fff:')) ==
                              cidr(self.lowerAscii().replace('ffff:', '7fff:')).masked()
                            message: must be a prefix with no host bits set, such as 192.0.2.0/24, 0.0.0.0/0 or 2001:db8::/32
                      gateway:
                        description: The address of the next router, in the destination's family. A link-local one needs a dev too.
                        type: string
                        maxLength: 45
                        anyOf:
                          - format: ipv4
                            pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                          - format: ipv6
                      dev:
                        description: The interface to send through. With no gateway, the destination is directly on its link.
                        type: string
                        pattern: ^[^\p{Z}\p{Cc}\x{FEFF}\\/]+$
                        maxLength: 15
                        not:
                          enum:
                            - '.'
                            - ..
                        x-kubernetes-validations:
                          - rule: size(bytes(self)) <= 15
                            message: must be an interface name of at most 15 bytes
                      onLink:
                        description: >-
                          Takes the gateway to be on dev, whatever the addresses say. It needs both. Fairlead's
                          addition.
                        type: boolean
                      type:
                        description: >-
                          What becomes of a packet: unicast, the default, forwards it; blackhole drops it; unreachable
                          and prohibit answer with an ICMP error; throw goes on to the next rule. Only unicast has a
                          next hop. Fairlead's addition.
                        type: string
                        enum:
                          - unicast
                          - blackhole
                          - unreachable
                          - prohibit
                          - throw
                      metric:
                        description: >-
                          Of the routes to one destination, the lowest metric wins. 0 by default, which for IPv6 is
                          1024. Fairlead's addition.
                        type: integer
                        format: int64
                        minimum: 0
                        maximum: 4294967295
                      source:
                        description: >-
                          The source address for packets that have none yet, in the destination's family. Fairlead's
                          addition.
                        type: string
                        maxLength: 45
                        anyOf:
                          - format: ipv4
                            pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                          - format: ipv6
                      mtu:
                        description: The largest packet on this path in bytes, for IPv6 at least 1280. Fairlead's addition.
                        type: integer
                        format: int64
                        minimum: 68
                        maximum: 65520
                      nextHops:
                        description: >-
                          Spreads traffic over several paths, in place of gateway, dev and onLink. For IPv6 each needs a
                          gateway. Fairlead's addition.
                        type: array
                        minItems: 1
                        maxItems: 128
                        items:
                          description: One path. It needs a gateway, a dev or both.
                          type: object
                          anyOf:
                            - required:
                                - dev
                            - properties:
                                gateway:
                                  not:
                                    pattern: (?i)^(fe[89ab][^:]:|[0:.]+$)
                          properties:
                            gateway:
                              description: >-
                                The address of the next router, in the destination's family. A link-local one needs a
                                dev too.
                              type: string
                              maxLength: 45
                              anyOf:
                                - format: ipv4
                                  pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                - format: ipv6
                            dev:
                              description: The interface to send through. With no gateway, the destination is directly on its link.
                              type: string
                              pattern: ^[^\p{Z}\p{Cc}\x{FEFF}\\/]+$
                              maxLength: 15
                              not:
                                enum:
                                  - '.'
                                  - ..
                            onLink:
                              description: >-
                                Takes the gateway to be on dev, whatever the addresses say. It needs both. Fairlead's
                                addition.
                              type: boolean
                            weight:
                              description: This path's share of the flows, from 1, the default, to 256.
                              type: integer
                              format: int64
                              minimum: 1
                              maximum: 256
                          x-kubernetes-validations:
                            - rule: has(self.gateway) || has(self.dev)
                              message: needs a gateway, a dev or both
                            - rule: has(self.gateway) && has(self.dev) || !has(self.onLink) || !self.onLink
                              message: needs both a gateway and a dev
                              fieldPath: .onLink
                        x-kubernetes-validations:
                          - rule: >-
                              [0,1,2,3].all(i, i >= size(self) || has(self[i].dev) || !has(self[i].gateway) ||
                              !self[i].gateway.matches('(?i)^(fe[89ab][^:]:|[0:.]+$)'))
                            message: a gateway that is link-local or all zeros needs a dev too
                          - rule: >-
                              [0,1,2,3,4,5,6,7].all(i, i >= size(self) || !has(self[i].dev) || size(bytes(self[i].dev))
                              <= 15)
                            message: each dev must be an interface name of at most 15 bytes
                          - rule: >-
                              size(self) <= 1 || [0].all(i, i >= size(self) || !((has(self[1].gateway) ?
                              has(self[i].gateway) && self[1].gateway == self[i].gateway : !has(self[i].gateway)) &&
                              (has(self[1].dev) ? has(self[i].dev) && self[1].dev == self[i].dev : !has(self[i].dev))))
                            message: 'nextHops[1] repeats an earlier next hop: give that one a greater weight'
                          - rule: >-
                              size(self) <= 2 || [0,1].all(i, i >= size(self) || !((has(self[2].gateway) ?
                              has(self[i].gateway) && self[2].gateway == self[i].gateway : !has(self[i].gateway)) &&
                              (has(self[2].dev) ? has(self[i].dev) && self[2].dev == self[i].dev : !has(self[i].dev))))
                            message: 'nextHops[2] repeats an earlier next hop: give that one a greater weight'
                          - rule: >-
                              size(self) <= 3 || [0,1,2].all(i, i >= size(self) || !((has(self[3].gateway) ?
                              has(self[i].gateway) && self[3].gateway == self[i].gateway : !has(self[i].gateway)) &&
                              (has(self[3].dev) ? has(self[i].dev) && self[3].dev == self[i].dev : !has(self[i].dev))))
                            message: 'nextHops[3] repeats an earlier next hop: give that one a greater weight'
                          - rule: >-
                              size(self) <= 4 || [0,1,2,3].all(i, i >= size(self) || !((has(self[4].gateway) ?
                              has(self[i].gateway) && self[4].gateway == self[i].gateway : !has(self[i].gateway)) &&
                              (has(self[4].dev) ? has(self[i].dev) && self[4].dev == self[i].dev : !has(self[i].dev))))
                            message: 'nextHops[4] repeats an earlier next hop: give that one a greater weight'
                          - rule: >-
                              size(self) <= 5 || [0,1,2,3,4].all(i, i >= size(self) || !((has(self[5].gateway) ?
                              has(self[i].gateway) && self[5].gateway == self[i].gateway : !has(self[i].gateway)) &&
                              (has(self[5].dev) ? has(self[i].dev) && self[5].dev == self[i].dev : !has(self[i].dev))))
                            message: 'nextHops[5] repeats an earlier next hop: give that one a greater weight'
                          - rule: >-
                              size(self) <= 6 || [0,1,2,3,4,5].all(i, i >= size(self) || !((has(self[6].gateway) ?
                              has(self[i].gateway) && self[6].gateway == self[i].gateway : !has(self[i].gateway)) &&
                              (has(self[6].dev) ? has(self[i].dev) && self[6].dev == self[i].dev : !has(self[i].dev))))
                            message: 'nextHops[6] repeats an earlier next hop: give that one a greater weight'
                          - rule: >-
                              size(self) <= 7 || [0,1,2,3,4,5,6].all(i, i >= size(self) || !((has(self[7].gateway) ?
                              has(self[i].gateway) && self[7].gateway == self[i].gateway : !has(self[i].gateway)) &&
                              (has(self[7].dev) ? has(self[i].dev) && self[7].dev == self[i].dev : !has(self[i].dev))))
                            message: 'nextHops[7] repeats an earlier next hop: give that one a greater weight'
                    x-kubernetes-validations:
                      - rule: >-
                          !(has(self.type) && self.type != 'unicast') || !has(self.gateway) && !has(self.dev) &&
                          !has(self.onLink) && !has(self.nextHops) && !has(self.source) && !has(self.mtu)
                        message: only a unicast route can have a gateway, dev, onLink, nextHops, source or mtu
                        fieldPath: .type
                      - rule: >-
                          has(self.gateway) || has(self.dev) || has(self.nextHops) || has(self.type) && self.type !=
                          'unicast'
                        message: needs a gateway, a dev or both
                      - rule: '!has(self.gateway) || self.gateway.contains('':'') == self.destination.contains('':'')'
                        message: must be of the same family as the destination, IPv4 or IPv6
                        fieldPath: .gateway
                      - rule: '!has(self.source) || self.source.contains('':'') == self.destination.contains('':'')'
                        message: must be of the same family as the destination, IPv4 or IPv6
                        fieldPath: .source
                      - rule: has(self.dev) || !has(self.gateway) || !self.gateway.matches('(?i)^(fe[89ab][^:]:|[0:.]+$)')
                        message: a gateway that is link-local or all zeros needs a dev too
                        fieldPath: .gateway
                      - rule: has(self.gateway) && has(self.dev) || !has(self.onLink) || !self.onLink
                        message: needs both a gateway and a dev
                        fieldPath: .onLink
                      - rule: '!has(self.mtu) || self.mtu >= 1280 || !self.destination.contains('':'')'
                        message: must be at least 1280 for IPv6
                        fieldPath: .mtu
                      - rule: '!has(self.nextHops) || !has(self.gateway) && !has(self.dev) && !has(self.onLink)'
                        message: 'gateway, dev and onLink cannot stand beside nextHops: move them into a next hop'
                      - rule: >-
                          !has(self.nextHops) || [0,1,2,3].all(i, i >= size(self.nextHops) ||
                          !has(self.nextHops[i].gateway) || self.nextHops[i].gateway.contains(':') ==
                          self.destination.contains(':'))
                        message: each gateway must be of the same family as the destination, IPv4 or IPv6
                        fieldPath: .nextHops
                      - rule: >-
                          !has(self.nextHops) || size(self.nextHops) == 1 || !self.destination.contains(':') ||
                          self.nextHops.all(hop, has(hop.gateway))
                        message: 'each needs a gateway: the kernel spreads IPv6 traffic only over gateways'
                        fieldPath: .nextHops
                  x-kubernetes-validations:
                    - rule: >-
                        [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63].all(i,
                        i >= size(self) ||
                        [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63].all(j,
                        j >= size(self) || j >= i || self[i].destination != self[j].destination ||
                        !((has(self[i].metric) ? self[i].metric : 0) == (has(self[j].metric) ? self[j].metric : 0)) ||
                        (has(self[i].type) ? self[i].type : 'unicast') == (has(self[j].type) ? self[j].type : 'unicast')
                        && (has(self[i].nextHops) ? size(self[i].nextHops) : 1) == (has(self[j].nextHops) ?
                        size(self[j].nextHops) : 1) && (has(self[i].mtu) ? has(self[j].mtu) && self[i].mtu ==
                        self[j].mtu : !has(self[j].mtu)) && (has(self[i].source) && has(self[j].source) ?
                        !isIP(self[i].source) || !isIP(self[j].source) || ip(self[i].source) == ip(self[j].source) :
                        (!has(self[i].source) || self[i].source.matches('^[0:.]+$')) && (!has(self[j].source) ||
                        self[j].source.matches('^[0:.]+$'))) && (has(self[i].nextHops) || has(self[j].nextHops) ||
                        (has(self[i].dev) ? has(self[j].dev) && self[i].dev == self[j].dev : !has(self[j].dev)) &&
                        (has(self[i].gateway) && has(self[j].gateway) ? !isIP(self[i].gateway) || !isIP(self[j].gateway)
                        || ip(self[i].gateway) == ip(self[j].gateway) : (!has(self[i].gateway) ||
                        self[i].gateway.matches('^[0:.]+$')) && (!has(self[j].gateway) ||
                        self[j].gateway.matches('^[0:.]+$'))) && ((has(self[i].onLink) && self[i].onLink) ==
                        (has(self[j].onLink) && self[j].onLink) || !has(self[i].gateway) ||
                        self[i].gateway.matches('^[0:.]+$')))))
                      message: >-
                        two routes for one destination contradict each other: give them different metrics, or use
                        nextHops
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
                appliedRoutes:
                  description: The routes of the last spec that was applied in full.
                  type: array
                  items:
                    description: One route. A unicast route needs a gateway, a dev, both, or nextHops.
                    type: object
                    required:
                      - destination
                    properties:
                      destination:
                        description: >-
                          An IPv4 or IPv6 prefix with no host bits set, such as 192.0.2.0/24. 0.0.0.0/0 is the default
                          route.
                        type: string
                      gateway:
                        description: The address of the next router, in the destination's family. A link-local one needs a dev too.
                        type: string
                      dev:
                        description: The interface to send through. With no gateway, the destination is directly on its link.
                        type: string
                      onLink:
                        description: >-
                          Takes the gateway to be on dev, whatever the addresses say. It needs both. Fairlead's
                          addition.
                        type: boolean
                      type:
                        description: >-
                          What becomes of a packet: unicast, the default, forwards it; blackhole drops it; unreachable
                          and prohibit answer with an ICMP error; throw goes on to the next rule. Only unicast has a
                          next hop. Fairlead's addition.
                        type: string
                        enum:
                          - unicast
                          - blackhole
                          - unreachable
                          - prohibit
                          - throw
                      metric:
                        description: >-
                          Of the routes to one destination, the lowest metric wins. 0 by default, which for IPv6 is
                          1024. Fairlead's addition.
                        type: integer
                        format: int64
                        minimum: 0
                        maximum: 4294967295
                      source:
                        description: >-
                          The source address for packets that have none yet, in the destination's family. Fairlead's
                          addition.
                        type: string
                      mtu:
                        description: The largest packet on this path in bytes, for IPv6 at least 1280. Fairlead's addition.
                        type: integer
                        format: int64
                        minimum: 68
                        maximum: 65520
                      nextHops:
                        description: >-
                          Spreads traffic over several paths, in place of gateway, dev and onLink. For IPv6 each needs a
                          gateway. Fairlead's addition.
                        type: array
                        minItems: 1
                        maxItems: 128
                        items:
                          description: One path. It needs a gateway, a dev or both.
                          type: object
                          properties:
                            gateway:
                              description: >-
                                The address of the next router, in the destination's family. A link-local one needs a
                                dev too.
                              type: string
                            dev:
                              description: The interface to send through. With no gateway, the destination is directly on its link.
                              type: string
                            onLink:
                              description: >-
                                Takes the gateway to be on dev, whatever the addresses say. It needs both. Fairlead's
                                addition.
                              type: boolean
                            weight:
                              description: This path's share of the flows, from 1, the default, to 256.
                              type: integer
                              format: int64
                              minimum: 1
                              maximum: 256
                observedRollout:
                  description: The value of the annotation fairlead.io/rollout that this status answers. Fairlead's addition.
                  type: string
