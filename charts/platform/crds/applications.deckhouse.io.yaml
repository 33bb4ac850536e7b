# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applications.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Namespaced
  names:
    kind: Application
    listKind: ApplicationList
    plural: applications
    singular: application
    shortNames:
      - app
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
          description: What it installs.
        - name: Version
          type: string
          jsonPath: .status.version
          description: What is installed.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether the spec is in force.
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          description: Why it is not ready.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: A package, installed in this namespace.
          type: object
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 24
              message: the name may have at most 24 characters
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
                - packageName
              properties:
                packageName:
                  description: The package's name.
                  type: string
                packageVersion:
                  description: The version to install.
                  type: string
                packageRepositoryName:
                  description: Needed only if several repositories have the version.
                  type: string
                releaseChannel:
                  description: 'Accepted, with no effect: packageVersion decides.'
                  type: string
                settings:
                  description: What the package's schema describes.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                version:
                  description: An earlier name of packageVersion.
                  type: string
                packageRepository:
                  description: An earlier name of packageRepositoryName.
                  type: string
              x-kubernetes-validations:
                - rule: has(self.packageVersion) || has(self.version)
                  message: packageVersion is required
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status is about.
                  type: integer
                  format: int64
                conditions:
                  description: Whether the spec is in force, and if not, why.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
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
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                version:
                  type: string
                  description: The version that is installed.
