# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: modulesources.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ModuleSource
    listKind: ModuleSourceList
    plural: modulesources
    singular: modulesource
    shortNames:
      - ms
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Count
          type: integer
          jsonPath: .status.modulesCount
          description: Its modules.
        - name: Sync
          type: date
          jsonPath: .status.syncTime
          description: When it was last read.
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
          description: A registry that offers modules.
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
                - registry
              properties:
                registry:
                  description: Where the modules are.
                  type: object
                  required:
                    - repo
                  properties:
                    repo:
                      description: A host and a path, such as registry.example.com/modules.
                      type: string
                    scheme:
                      description: 'Default: HTTPS.'
                      type: string
                      enum:
                        - HTTPS
                        - HTTP
                    dockerCfg:
                      description: Docker's config.json, in base64.
                      type: string
                    ca:
                      description: The certificate of the registry's own CA.
                      type: string
                releaseChannel:
                  description: 'Accepted, with no effect: a ModuleUpdatePolicy names the channel.'
                  type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                phase:
                  description: Terminating while a deployed release holds its deletion.
                  type: string
                  enum:
                    - Active
                    - Terminating
                syncTime:
                  description: When it was last read.
                  type: string
                  format: date-time
                modulesCount:
                  description: How many modules it offers.
                  type: integer
                  format: int64
                message:
                  description: Why it cannot be read, or deleted.
                  type: string
                modules:
                  description: What it offers.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: A tag of the source's repository.
                        type: string
                      version:
                        description: What its channel has.
                        type: string
                      checksum:
                        description: The digest of the channel's image.
                        type: string
                      policy:
                        description: Its ModuleUpdatePolicy.
                        type: string
                      error:
                        description: Why its channel cannot be followed.
                        type: string
                      overridden:
                        description: Whether it has a ModulePullOverride.
                        type: boolean
