# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: deckhousereleases.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: DeckhouseRelease
    listKind: DeckhouseReleaseList
    plural: deckhousereleases
    singular: deckhouserelease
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
          description: A version of the platform.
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
                requirements:
                  description: 'What the cluster must have: k8s, autoK8sVersion, migratedModules.'
                  type: object
                  additionalProperties:
                    type: string
                disruptions:
                  description: The changes that may interrupt workloads.
                  type: array
                  items:
                    type: string
                changelogLink:
                  description: Where the changes are described.
                  type: string
            approved:
              type: boolean
              default: false
              description: Set it to approve the release.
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
