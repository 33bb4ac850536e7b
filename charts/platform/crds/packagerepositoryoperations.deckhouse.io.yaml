# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: packagerepositoryoperations.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: PackageRepositoryOperation
    listKind: PackageRepositoryOperationList
    plural: packagerepositoryoperations
    singular: packagerepositoryoperation
    shortNames:
      - pro
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Repository
          type: string
          jsonPath: .spec.packageRepositoryName
          description: What it scans.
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
          description: One scan of a PackageRepository. Create one to scan now.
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
                - type
              properties:
                packageRepositoryName:
                  description: The repository to scan.
                  type: string
                type:
                  description: Update scans it.
                  type: string
                  enum:
                    - Update
                update:
                  description: How to scan.
                  type: object
                  properties:
                    fullScan:
                      description: Reads the versions that are known again too.
                      type: boolean
                    timeout:
                      description: 'Default: 5m.'
                      type: string
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                phase:
                  description: How far it is.
                  type: string
                  enum:
                    - Pending
                    - Processing
                    - Completed
                    - Failed
                message:
                  description: Why it has failed.
                  type: string
                startTime:
                  description: When it began.
                  type: string
                  format: date-time
                completionTime:
                  description: When it ended.
                  type: string
                  format: date-time
                packages:
                  description: What it found.
                  type: object
                  properties:
                    discovered:
                      description: The repository's tags.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The package's name.
                            type: string
                    processed:
                      description: Those that could be read.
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
                    failed:
                      description: Those that could not, in whole or in part.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: The package's name.
                            type: string
                          error:
                            description: The cause.
                            type: string
                    total:
                      description: How many were discovered.
                      type: integer
                      format: int64
