# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: modules.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: Module
    listKind: ModuleList
    plural: modules
    singular: module
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Weight
          type: integer
          jsonPath: .properties.weight
          description: Critical modules start in this order.
          priority: 1
        - name: Stage
          type: string
          jsonPath: .properties.stage
          description: How mature it is.
        - name: Source
          type: string
          jsonPath: .properties.source
          description: Where it came from.
        - name: Phase
          type: string
          jsonPath: .status.phase
          description: Where it is in its life.
        - name: Enabled
          type: string
          jsonPath: .status.conditions[?(@.type=="EnabledByModuleManager")].status
          description: Whether it is on.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="IsReady")].status
          description: Whether it is installed as configured.
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="IsReady")].message
          description: Why it is not ready.
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: A module that the platform has found, and its state. A ModuleConfig of the same name changes it.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            properties:
              description: What the module says of itself.
              type: object
              properties:
                weight:
                  description: Critical modules start in this order.
                  type: integer
                  format: int64
                critical:
                  description: Whether it starts before the other modules.
                  type: boolean
                source:
                  description: Embedded, or the ModuleSource that it came from.
                  type: string
                version:
                  description: The module's version. A built-in module has the platform's.
                  type: string
                stage:
                  description: Experimental, Preview, General Availability or Deprecated.
                  type: string
                namespace:
                  description: Where its objects are.
                  type: string
                releaseChannel:
                  description: The channel that its releases come from.
                  type: string
                updatePolicy:
                  description: The ModuleUpdatePolicy for its releases.
                  type: string
                exclusiveGroup:
                  description: At most one module of a group is on.
                  type: string
                availableSources:
                  description: The ModuleSources that offer it.
                  type: array
                  items:
                    type: string
                subsystems:
                  description: The parts of the platform that it belongs to.
                  type: array
                  items:
                    type: string
                requirements:
                  description: What it needs in order to be on.
                  type: object
                  properties:
                    deckhouse:
                      description: A range of the platform's versions.
                      type: string
                    kubernetes:
                      description: A range of Kubernetes versions.
                      type: string
                    bootstrapped:
                      description: If true, the cluster must have been set up.
                      type: string
                    modules:
                      description: A range of versions, by module.
                      type: object
                      additionalProperties:
                        type: string
                disableOptions:
                  description: What guards it from being turned off.
                  type: object
                  properties:
                    confirmation:
                      description: Whether turning it off needs the annotation modules.deckhouse.io/allow-disabling.
                      type: boolean
                    message:
                      description: What turning it off does.
                      type: string
                accessibility:
                  description: The editions and bundles that have it.
                  type: object
                  properties:
                    editions:
                      description: By edition, or _default.
                      type: object
                      additionalProperties:
                        type: object
                        properties:
                          available:
                            description: Whether the edition has the module.
                            type: boolean
                          enabledInBundles:
                            description: The bundles that turn it on.
                            type: array
                            items:
                              type: string
            status:
              description: What is in force.
              type: object
              properties:
                phase:
                  description: Where the module is in its life.
                  type: string
                  enum:
                    - Unavailable
                    - Available
                    - Downloading
                    - DownloadingError
                    - Downloaded
                    - Installing
                    - Reconciling
                    - WaitSyncTasks
                    - HooksDisabled
                    - Conflict
                    - Ready
                    - Error
                hooksState:
                  description: A line for each hook, with its error if it has one.
                  type: string
                conditions:
                  description: EnabledByModuleConfig, EnabledByModuleManager, IsReady and IsOverridden.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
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
                      lastProbeTime:
                        description: When the module's readiness hook last wrote it.
                        type: string
                        format: date-time
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
