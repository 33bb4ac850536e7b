# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: moduleconfigs.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ModuleConfig
    listKind: ModuleConfigList
    plural: moduleconfigs
    singular: moduleconfig
    shortNames:
      - mc
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Enabled
          type: boolean
          jsonPath: .spec.enabled
          description: Whether the module should be on.
        - name: Version
          type: number
          jsonPath: .spec.version
          description: The version of the settings.
        - name: Message
          type: string
          jsonPath: .status.message
          description: Why the config is ignored, or what to mend in it.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: Turns the module of this name on or off, and holds its settings. The one named global is for all.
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
              description: What you want of the module.
              type: object
              properties:
                enabled:
                  description: Turns the module on or off. If it is unset, the bundle decides.
                  type: boolean
                version:
                  description: The version of the module's schema that the settings are written for.
                  type: number
                settings:
                  description: What the module's schema describes.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                source:
                  description: The ModuleSource to download the module from.
                  type: string
                updatePolicy:
                  description: The ModuleUpdatePolicy for the module's releases.
                  type: string
                maintenance:
                  description: NoResourceReconciliation stops Helm runs and healing, so that you can edit the module's objects.
                  type: string
                  enum:
                    - NoResourceReconciliation
                    - ''
            status:
              description: What the platform makes of the config.
              type: object
              properties:
                version:
                  description: The newest version of the module's schema.
                  type: string
                message:
                  description: Why the config is ignored, or what to mend in it.
                  type: string
