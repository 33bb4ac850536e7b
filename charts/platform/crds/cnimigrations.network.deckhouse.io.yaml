# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cnimigrations.network.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: network.deckhouse.io
  scope: Cluster
  names:
    kind: CNIMigration
    listKind: CNIMigrationList
    plural: cnimigrations
    singular: cnimigration
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: From
          type: string
          jsonPath: .status.currentCNI
          description: The old plugin.
        - name: To
          type: string
          jsonPath: .spec.targetCNI
          description: The new plugin.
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
          description: A change of the cluster's network plugin.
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
                - targetCNI
              properties:
                targetCNI:
                  description: The plugin to change to.
                  type: string
                  enum:
                    - cilium
                    - flannel
                    - simple-bridge
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: 'the target cannot change: abort, and begin anew'
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                currentCNI:
                  description: The plugin that ran when it began.
                  type: string
                  enum:
                    - cilium
                    - flannel
                    - simple-bridge
                phase:
                  description: >-
                    Preparing, WaitingForAgents, EnablingTargetCNI, DisablingCurrentCNI, CleaningNodes,
                    WaitingTargetCNI, RestartingPods, Completed; or Aborting and Aborted.
                  type: string
                nodesTotal:
                  description: The cluster's nodes.
                  type: integer
                  format: int64
                nodesSucceeded:
                  description: Those that have done their part so far.
                  type: integer
                  format: int64
                nodesFailed:
                  description: Those whose agent has an error.
                  type: integer
                  format: int64
                failedSummary:
                  description: Their errors.
                  type: array
                  items:
                    type: object
                    required:
                      - node
                      - reason
                    properties:
                      node:
                        description: Its name.
                        type: string
                      reason:
                        description: What its agent says.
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
