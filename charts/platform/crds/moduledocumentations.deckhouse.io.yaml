# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: moduledocumentations.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ModuleDocumentation
    listKind: ModuleDocumentationList
    plural: moduledocumentations
    singular: moduledocumentation
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Version
          type: string
          jsonPath: .spec.version
          description: The module's.
        - name: Result
          type: string
          jsonPath: .status.result
          description: Whether the builders have it.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: The documentation of the module of this name, which each builder gets.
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
                - version
              properties:
                version:
                  description: The module's version.
                  type: string
                checksum:
                  description: The digest of the module's image.
                  type: string
                path:
                  description: Its folder, within that of the downloaded modules.
                  type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                result:
                  description: Whether all builders have it, some, or none.
                  type: string
                  enum:
                    - Rendered
                    - Partially
                    - Error
                conditions:
                  description: One for each builder.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - address
                    properties:
                      type:
                        description: What came of it.
                        type: string
                        enum:
                          - Rendered
                          - Error
                      address:
                        description: The builder.
                        type: string
                      version:
                        description: The version that it got.
                        type: string
                      checksum:
                        description: The checksum that it got.
                        type: string
                      message:
                        description: The error.
                        type: string
                      lastTransitionTime:
                        description: When this last changed.
                        type: string
                        format: date-time
