# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: uplinks.fairlead.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: fairlead.io
  scope: Cluster
  names:
    kind: Uplink
    listKind: UplinkList
    plural: uplinks
    singular: uplink
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Interface
          type: string
          jsonPath: .spec.interface
          description: The interface that the network is on, or that carries its VLAN.
        - name: VLAN
          type: integer
          jsonPath: .spec.vlan.id
          description: The 802.1Q tag.
        - name: Table
          type: integer
          jsonPath: .status.ipRoutingTableID
          description: The kernel's number for the table, from the spec or picked by the controller.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether the spec is in force.
        - name: readyNodes
          type: integer
          jsonPath: .status.readyNodeUplinks
          description: How many of the selected nodes have this generation in force.
        - name: desiredNodes
          type: integer
          jsonPath: .status.affectedNodeUplinks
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
          description: A network that nodes answer on. Replies from its addresses leave by its gateways.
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
              description: The network, and the nodes that are on it.
              type: object
              required:
                - nodeSelector
                - interface
                - gateways
              properties:
                nodeSelector:
                  description: The labels that a node must have, all of them. {} selects every node.
                  type: object
                  additionalProperties:
                    type: string
                interface:
                  description: The interface that the network is on, or that carries its VLAN.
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
                vlan:
                  description: A VLAN on the interface. One that is already there is used; otherwise it is made as INTERFACE.ID.
                  type: object
                  required:
                    - id
                  properties:
                    id:
                      description: The 802.1Q tag.
                      type: integer
                      format: int64
                      minimum: 1
                      maximum: 4094
                gateways:
                  description: 'The network''s routers: at most one for IPv4, and one for IPv6.'
                  type: array
                  minItems: 1
                  maxItems: 2
                  items:
                    type: string
                    maxLength: 45
                    anyOf:
                      - format: ipv4
                        pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                      - format: ipv6
                  x-kubernetes-validations:
                    - rule: size(self) < 2 || self[0].contains(':') != self[1].contains(':')
                      message: may have at most one gateway of each family
                addresses:
                  description: >-
                    Each node's addresses with their subnets' lengths, by the node's name. A node that is left out
                    answers on those that its interface has.
                  type: object
                  maxProperties: 5000
                  additionalProperties:
                    type: array
                    minItems: 1
                    maxItems: 16
                    items:
                      type: string
                      maxLength: 43
                      x-kubernetes-validations:
                        - rule: isCIDR(self)
                          message: must be an address with its subnet's length, such as 198.51.100.11/24
                ipRoutingTableID:
                  description: The kernel's number for the uplink's table. Without it, the controller picks a free one.
                  type: integer
                  format: int64
                  minimum: 1
                  maximum: 4294967295
                  x-kubernetes-validations:
                    - rule: self < 253 || self > 255
                      message: cannot be one of the kernel's own tables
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
                ipRoutingTableID:
                  description: The kernel's number for the table, from the spec or picked by the controller.
                  type: integer
                  format: int64
                readyNodeUplinks:
                  description: How many of the selected nodes have this generation in force.
                  type: integer
                  format: int64
                affectedNodeUplinks:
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
                nodes:
                  description: The selected nodes, up to 1,000. NodeUplinks have the rest.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - ready
                    properties:
                      name:
                        description: The node's name.
                        type: string
                      ready:
                        description: Whether this generation is in force on the node.
                        type: boolean
                      addresses:
                        description: The addresses that the node answers on.
                        type: array
                        items:
                          type: string
                      message:
                        description: Why the node is not ready, or a warning such as a strict rp_filter.
                        type: string
