# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: modulepackages.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ModulePackage
    listKind: ModulePackageList
    plural: modulepackages
    singular: modulepackage
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Repositories
          type: string
          jsonPath: .status.availableRepositories
          description: Those that have it.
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
          description: A package of the type Module that a scan has found.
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
                availableRepositories:
                  description: The repositories that have it.
                  type: array
                  items:
                    type: string
                usedByCount:
                  description: How many Applications use it.
                  type: integer
                  format: int64
