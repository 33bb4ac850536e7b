# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: packagerepositories.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: PackageRepository
    listKind: PackageRepositoryList
    plural: packagerepositories
    singular: packagerepository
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
        - name: Count
          type: integer
          jsonPath: .status.packagesCount
          description: Its packages.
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
          description: A registry that offers packages.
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
                  description: Where the packages are.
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
                    login:
                      description: In place of dockerCfg.
                      type: string
                    password:
                      description: Of the login.
                      type: string
                scanInterval:
                  description: 'How often it is scanned. Default: 6h.'
                  type: string
                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                phase:
                  description: Active once a scan has succeeded, and Error while the last has failed.
                  type: string
                syncTime:
                  description: When a scan last succeeded.
                  type: string
                  format: date-time
                message:
                  description: What the last scan could not read.
                  type: string
                packagesCount:
                  description: How many packages it has.
                  type: integer
                  format: int64
                packages:
                  description: Its packages.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: The package's name.
                        type: string
                      type:
                        description: Application or Module.
                        type: string
