# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: objectkeepers.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ObjectKeeper
    listKind: ObjectKeeperList
    plural: objectkeepers
    singular: objectkeeper
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .spec.mode
          description: When it goes.
        - name: Phase
          type: string
          jsonPath: .status.phase
          description: Where it is in its life.
        - name: Message
          type: string
          jsonPath: .status.message
          description: What it waits for, or what is wrong.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: An owner for other objects. It deletes itself, and garbage collection takes them.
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
              description: What is wanted.
              type: object
              required:
                - mode
              properties:
                mode:
                  description: It goes after a time, with an object, or a time after that object.
                  type: string
                  enum:
                    - TTL
                    - FollowObject
                    - FollowObjectWithTTL
                followObjectRef:
                  description: The object to follow.
                  type: object
                  required:
                    - apiVersion
                    - kind
                    - namespace
                    - name
                    - uid
                  properties:
                    apiVersion:
                      description: Such as v1.
                      type: string
                    kind:
                      description: Such as ConfigMap.
                      type: string
                    namespace:
                      description: Empty for an object of the whole cluster.
                      type: string
                    name:
                      description: The object's name.
                      type: string
                    uid:
                      description: Another object of that name does not count.
                      type: string
                ttl:
                  description: Such as 24h.
                  type: string
                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
              x-kubernetes-validations:
                - rule: has(self.ttl) == (self.mode != 'FollowObject')
                  message: ttl is for the modes TTL and FollowObjectWithTTL, which need it
                - rule: has(self.followObjectRef) == (self.mode != 'TTL')
                  message: followObjectRef is for the modes FollowObject and FollowObjectWithTTL, which need it
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                phase:
                  description: Pending while its spec cannot be followed.
                  type: string
                  enum:
                    - Pending
                    - Tracking
                    - Expiring
                message:
                  description: What it waits for.
                  type: string
                lostAt:
                  description: When the object was found to be gone.
                  type: string
                  format: date-time
                conditions:
                  description: Active is true while it keeps its dependants.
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
