# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeuplinks.fairlead.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: fairlead.io
  scope: Cluster
  names:
    kind: NodeUplink
    listKind: NodeUplinkList
    plural: nodeuplinks
    singular: nodeuplink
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
        - name: uplinkName
          type: string
          jsonPath: .metadata.ownerReferences[0].name
          description: The object that this one was made from.
        - name: Interface
          type: string
          jsonPath: .spec.interface
          description: The interface that the network is on, or that carries its VLAN.
        - name: VLAN
          type: integer
          jsonPath: .spec.vlan.id
          description: The 802.1Q tag.
        - name: Addresses
          type: string
          jsonPath: .status.addresses
          description: The addresses that the node answers on.
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          description: Why the node is not ready, or a warning.
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: 'An Uplink as one node gets it. The controller writes it: edit the Uplink instead.'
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
              description: The network that the node's agent is to answer on.
              type: object
              required:
                - ipRoutingTableID
                - interface
                - gateways
                - nodeName
              properties:
                ipRoutingTableID:
                  description: The kernel's number for the uplink's table.
                  type: integer
                  format: int64
                  minimum: 1
                  maximum: 4294967295
                interface:
                  description: The interface that the network is on, or that carries its VLAN.
                  type: string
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
                  items:
                    type: string
                addresses:
                  description: The node's addresses. Without them, it answers on those that its interface has.
                  type: array
                  minItems: 1
                  maxItems: 16
                  items:
                    type: string
                nodeName:
                  description: The node that this object is for. It cannot be changed.
                  type: string
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed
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
                addresses:
                  description: The addresses that the node answers on.
                  type: array
                  items:
                    type: string
                appliedSpec:
                  description: The last spec that was applied in full.
                  type: object
                  required:
                    - ipRoutingTableID
                    - interface
                    - gateways
                  properties:
                    ipRoutingTableID:
                      description: The kernel's number for the uplink's table.
                      type: integer
                      format: int64
                      minimum: 1
                      maximum: 4294967295
                    interface:
                      description: The interface that the network is on, or that carries its VLAN.
                      type: string
                    vlan:
                      description: >-
                        A VLAN on the interface. One that is already there is used; otherwise it is made as
                        INTERFACE.ID.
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
                      items:
                        type: string
                    addresses:
                      description: The node's addresses. Without them, it answers on those that its interface has.
                      type: array
                      minItems: 1
                      maxItems: 16
                      items:
                        type: string
                observedRollout:
                  description: The value of the annotation fairlead.io/rollout that this status answers. Fairlead's addition.
                  type: string
