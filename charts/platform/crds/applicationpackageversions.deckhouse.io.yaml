# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationpackageversions.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ApplicationPackageVersion
    listKind: ApplicationPackageVersionList
    plural: applicationpackageversions
    singular: applicationpackageversion
    shortNames:
      - apv
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Package
          type: string
          jsonPath: .spec.packageName
          description: Its name.
        - name: Version
          type: string
          jsonPath: .spec.packageVersion
          description: Its tag.
        - name: Used
          type: integer
          jsonPath: .status.usedByCount
          description: How many Applications use it.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: One version of a package of the type Application, in one repository.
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
                - packageRepositoryName
                - packageName
                - packageVersion
              properties:
                packageRepositoryName:
                  description: The repository that has it.
                  type: string
                packageName:
                  description: The package's name.
                  type: string
                packageVersion:
                  description: Its tag.
                  type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                packageMetadata:
                  description: From its package.yaml.
                  type: object
                  properties:
                    description:
                      description: By language.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    category:
                      description: What sort of software it is.
                      type: string
                    stage:
                      description: How mature it is.
                      type: string
                    requirements:
                      description: What it needs of the cluster.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                packageSchemas:
                  description: From its openapi folder.
                  type: object
                  properties:
                    settingsSchema:
                      description: Of its settings.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    valuesSchema:
                      description: Of its values.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                usedBy:
                  description: The Applications that use it.
                  type: array
                  items:
                    type: object
                    required:
                      - namespace
                      - name
                    properties:
                      namespace:
                        description: The Application's.
                        type: string
                      name:
                        description: The Application's.
                        type: string
                usedByCount:
                  description: How many those are.
                  type: integer
                  format: int64
