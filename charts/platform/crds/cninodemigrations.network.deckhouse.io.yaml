# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cninodemigrations.network.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: network.deckhouse.io
  scope: Cluster
  names:
    kind: CNINodeMigration
    listKind: CNINodeMigrationList
    plural: cninodemigrations
    singular: cninodemigration
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
          description: Where it is in its life.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: The part of the node of this name in a CNIMigration. The node's agent writes it.
          type: object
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
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                phase:
                  description: PodsAnnotating, NodeCleaning, RestartingPods or Completed; or Aborting.
                  type: string
                conditions:
                  description: One for each phase so far, with the reason InProgress, Error or Success.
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
