# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: iprulesets.network.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: network.deckhouse.io
  scope: Cluster
  names:
    kind: IPRuleSet
    listKind: IPRuleSetList
    plural: iprulesets
    singular: ipruleset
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
        - name: readyNodes
          type: integer
          jsonPath: .status.readyNodeIPRuleSets
          description: How many of the selected nodes have this generation in force.
        - name: desiredNodes
          type: integer
          jsonPath: .status.affectedNodeIPRuleSets
          description: How many nodes are selected.
        - name: Rollout
          type: string
          jsonPath: .status.rollout.state
          description: How far the latest change has come.
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: Policy routing rules, which pick the routing table for a packet, on every node that the selector matches.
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
              description: The rules, and the nodes that get them.
              type: object
              required:
                - nodeSelector
                - rules
              properties:
                nodeSelector:
                  description: The labels that a node must have, all of them. {} selects every node.
                  type: object
                  additionalProperties:
                    type: string
                rules:
                  description: The rules, from 1 to 1000.
                  type: array
                  minItems: 1
                  maxItems: 1000
                  items:
                    description: 'One rule: the packets that it selects are routed by its table.'
                    type: object
                    required:
                      - priority
                      - selectors
                      - actions
                    properties:
                      priority:
                        description: Lower priorities are tried first. The main table's rule has 32766.
                        type: integer
                        format: int64
                        minimum: 0
                        maximum: 4294967295
                      selectors:
                        description: >-
                          What a packet must match: all that is given, and at least one field besides not. One kernel
                          rule is made for each pair of a from and a to of the same family.
                        type: object
                        properties:
                          not:
                            description: Inverts the match. It cannot be used with several prefixes in from or in to.
                            type: boolean
                            default: false
                          from:
                            description: Up to 200 prefixes, one of which must hold the source address. Absent means any.
                            type: array
                            maxItems: 200
                            items:
                              description: An IPv4 or IPv6 prefix with no host bits set.
                              type: string
                              maxLength: 43
                              x-kubernetes-validations:
                                - rule: cidr(self) == cidr(self).masked()
                                  message: >-
                                    must be a prefix with no host bits set, such as 192.0.2.0/24, 0.0.0.0/0 or
                                    2001:db8::/32
                          to:
                            description: Up to 200 prefixes, one of which must hold the destination address. Absent means any.
                            type: array
                            maxItems: 200
                            items:
                              description: An IPv4 or IPv6 prefix with no host bits set.
                              type: string
                              maxLength: 43
                              x-kubernetes-validations:
                                - rule: cidr(self) == cidr(self).masked()
                                  message: >-
                                    must be a prefix with no host bits set, such as 192.0.2.0/24, 0.0.0.0/0 or
                                    2001:db8::/32
                          tos:
                            description: The type of service in hexadecimal, within the bits 0x1c for IPv4 and 0xfc for IPv6.
                            type: string
                            pattern: ^0[xX][0-9a-fA-F]{1,2}$
                            maxLength: 4
                          fwMark:
                            description: 'The firewall mark in hexadecimal, with an optional mask: 0x2a or 0x2a/0xff.'
                            type: string
                            pattern: ^0[xX][0-9a-fA-F]{1,8}(\/0[xX][0-9a-fA-F]{1,8})?$
                          iif:
                            description: >-
                              The interface that the packet came in on, which need not exist yet. lo means the node's
                              own packets.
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
                          oif:
                            description: The interface that the sending socket is bound to, which need not exist yet.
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
                          ipProto:
                            description: The IP protocol number, such as 6 for TCP or 17 for UDP.
                            type: integer
                            format: int64
                            minimum: 0
                            maximum: 255
                          sportRange:
                            description: The source ports to match. The kernel takes 1 to 65534, and a wider range is cut to fit.
                            type: object
                            required:
                              - start
                            properties:
                              start:
                                description: The first value of the range.
                                type: integer
                                format: int64
                                minimum: 0
                                maximum: 65535
                              end:
                                description: The last value of the range. Without it, only start matches.
                                type: integer
                                format: int64
                                minimum: 0
                                maximum: 65535
                            x-kubernetes-validations:
                              - rule: '!has(self.end) || self.start <= self.end'
                                message: must not be below start
                                fieldPath: .end
                              - rule: 'self.start <= 65534 && (has(self.end) ? self.end : self.start) >= 1'
                                message: 'cannot be matched: the kernel takes 1 to 65534'
                          dportRange:
                            description: >-
                              The destination ports to match. The kernel takes 1 to 65534, and a wider range is cut to
                              fit.
                            type: object
                            required:
                              - start
                            properties:
                              start:
                                description: The first value of the range.
                                type: integer
                                format: int64
                                minimum: 0
                                maximum: 65535
                              end:
                                description: The last value of the range. Without it, only start matches.
                                type: integer
                                format: int64
                                minimum: 0
                                maximum: 65535
                            x-kubernetes-validations:
                              - rule: '!has(self.end) || self.start <= self.end'
                                message: must not be below start
                                fieldPath: .end
                              - rule: 'self.start <= 65534 && (has(self.end) ? self.end : self.start) >= 1'
                                message: 'cannot be matched: the kernel takes 1 to 65534'
                          uidRange:
                            description: >-
                              The user IDs of local senders to match. The kernel takes 0 to 4294967294, and a wider
                              range is cut to fit.
                            type: object
                            required:
                              - start
                            properties:
                              start:
                                description: The first value of the range.
                                type: integer
                                format: int64
                                minimum: 0
                                maximum: 4294967295
                              end:
                                description: The last value of the range. Without it, only start matches.
                                type: integer
                                format: int64
                                minimum: 0
                                maximum: 4294967295
                            x-kubernetes-validations:
                              - rule: '!has(self.end) || self.start <= self.end'
                                message: must not be below start
                                fieldPath: .end
                              - rule: 'self.start <= 4294967294 && (has(self.end) ? self.end : self.start) >= 0'
                                message: 'cannot be matched: the kernel takes 0 to 4294967294'
                        x-kubernetes-validations:
                          - rule: >-
                              (has(self.from) ? size(self.from) : 0) + (has(self.to) ? size(self.to) : 0) > 0 ||
                              has(self.tos) || has(self.fwMark) || has(self.iif) || has(self.oif) || has(self.ipProto)
                              || has(self.sportRange) || has(self.dportRange) || has(self.uidRange)
                            message: needs at least one selector besides not
                          - rule: >-
                              !(has(self.not) && self.not) || (has(self.from) ? size(self.from) : 0) <= 1 &&
                              (has(self.to) ? size(self.to) : 0) <= 1
                            message: >-
                              cannot be used with several prefixes: each would get its own rule, and together they match
                              everything
                            fieldPath: .not
                          - rule: '(has(self.from) ? size(self.from) : 0) * (has(self.to) ? size(self.to) : 0) <= 10000'
                            message: 'makes one rule for each pair of from and to: the limit is 10000'
                          - rule: >-
                              (has(self.from) ? size(self.from) : 0) * (has(self.to) ? size(self.to) : 0) == 0 ||
                              self.from.exists(p, !p.contains(':')) == self.to.exists(p, !p.contains(':'))
                            message: from and to must both have an IPv4 prefix, or neither
                          - rule: >-
                              (has(self.from) ? size(self.from) : 0) * (has(self.to) ? size(self.to) : 0) == 0 ||
                              self.from.exists(p, p.contains(':')) == self.to.exists(p, p.contains(':'))
                            message: from and to must both have an IPv6 prefix, or neither
                          - rule: >-
                              !has(self.tos) || self.tos.matches('[048cC]$') && (self.tos.matches('[xX][01]?.$') ||
                              (has(self.from) ? size(self.from) : 0) + (has(self.to) ? size(self.to) : 0) > 0 &&
                              (!has(self.from) || self.from.all(p, p.contains(':'))) && (!has(self.to) || self.to.all(p,
                              p.contains(':'))))
                            message: 'cannot be matched: an IPv4 rule may use only the bits 0x1c, and an IPv6 rule 0xfc'
                            fieldPath: .tos
                      actions:
                        description: What to do with a packet that matches.
                        type: object
                        required:
                          - lookup
                        properties:
                          lookup:
                            description: The table to route by. Where it has no route for the packet, the next rule is tried.
                            type: object
                            properties:
                              ipRoutingTableID:
                                description: The kernel's number for the table. 254 is the main table.
                                type: integer
                                format: int64
                                minimum: 1
                                maximum: 4294967295
                              routingTableName:
                                description: The name of a RoutingTable, in place of ipRoutingTableID.
                                type: string
                            x-kubernetes-validations:
                              - rule: has(self.ipRoutingTableID) != has(self.routingTableName)
                                message: needs exactly one of ipRoutingTableID and routingTableName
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
                readyNodeIPRuleSets:
                  description: How many of the selected nodes have this generation in force.
                  type: integer
                  format: int64
                affectedNodeIPRuleSets:
                  description: How many nodes are selected.
                  type: integer
                  format: int64
                rollout:
                  description: The progress of the latest change across the nodes. Fairlead's addition.
                  type: object
                  required:
                    - id
                    - state
                    - wave
                  properties:
                    id:
                      description: Changes with each edit and each retry.
                      type: string
                    state:
                      description: How far the rollout has come.
                      type: string
                      enum:
                        - Progressing
                        - Halted
                        - Complete
                    wave:
                      description: The number of the latest wave. Wave 1 has one node, and each has twice the one before.
                      type: integer
                      format: int64
                    rolledBackBy:
                      description: The node whose rollback halted the rollout.
                      type: string
                    silentNode:
                      description: The node whose silence halted the rollout.
                      type: string
                    retry:
                      description: The last value of the annotation fairlead.io/retry.
                      type: string
                    lastGood:
                      description: The last rollout that completed. Nodes that join during a halt get its spec.
                      type: object
                      required:
                        - id
                        - revision
                        - nodeSelector
                      properties:
                        id:
                          description: The ID that it had.
                          type: string
                        revision:
                          description: A hash of the nodes' spec.
                          type: string
                        nodeSelector:
                          description: The nodes that it was for.
                          type: object
                          additionalProperties:
                            type: string
