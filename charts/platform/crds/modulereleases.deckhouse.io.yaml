# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: modulereleases.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ModuleRelease
    listKind: ModuleReleaseList
    plural: modulereleases
    singular: modulerelease
    shortNames:
      - mr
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
          description: A version of a module from a ModuleSource.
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
                - moduleName
                - version
              properties:
                moduleName:
                  description: The module.
                  type: string
                version:
                  description: Such as v1.2.3.
                  type: string
                applyAfter:
                  description: It is not deployed by itself before this time.
                  type: string
                  format: date-time
                changelog:
                  description: What has changed.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                weight:
                  description: The module's weight.
                  type: integer
                  format: int64
                requirements:
                  description: What it needs in order to be deployed.
                  type: object
                  properties:
                    deckhouse:
                      description: A range of the platform's versions.
                      type: string
                    kubernetes:
                      description: A range of Kubernetes versions.
                      type: string
                    modules:
                      description: A range of versions, by module.
                      type: object
                      additionalProperties:
                        type: string
                update:
                  description: Which minor versions it may jump over.
                  type: object
                  properties:
                    versions:
                      description: The jumps.
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            description: The lowest version to come from, such as 1.2.
                            type: string
                          to:
                            description: The release's own, such as 1.9.
                            type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                phase:
                  description: Where it is in its life.
                  type: string
                  enum:
                    - Pending
                    - Deployed
                    - Superseded
                    - Skipped
                    - Suspended
                message:
                  description: What it waits for, and until when.
                  type: string
                transitionTime:
                  description: When the phase last changed.
                  type: string
                  format: date-time
                approved:
                  description: Whether it has an approval, or needs none.
                  type: boolean
                size:
                  description: The module's bytes, unpacked.
                  type: integer
                  format: int64
                pullDuration:
                  description: How long its download took.
                  type: string
