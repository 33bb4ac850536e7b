# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: modulepulloverrides.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ModulePullOverride
    listKind: ModulePullOverrideList
    plural: modulepulloverrides
    singular: modulepulloverride
    shortNames:
      - mpo
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Tag
          type: string
          jsonPath: .spec.imageTag
          description: The tag.
        - name: Updated
          type: date
          jsonPath: .status.updatedAt
          description: When it last changed.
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
          description: Runs a tag of the module of this name in place of its releases, and follows that tag.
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
                - imageTag
              properties:
                imageTag:
                  description: The tag of the module's image to run.
                  type: string
                  pattern: ^\w[\w.-]{0,127}$
                scanInterval:
                  description: 'How often the tag is looked at. Default: 15s.'
                  type: string
                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
                rollback:
                  description: 'Whether deleting this brings the deployed release back. Default: false.'
                  type: boolean
                source:
                  description: 'The ModuleSource. Default: the module''s own.'
                  type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                imageDigest:
                  description: What runs.
                  type: string
                updatedAt:
                  description: When that last changed.
                  type: string
                  format: date-time
                message:
                  description: Ready, or the obstacle.
                  type: string
    - name: v1alpha1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Tag
          type: string
          jsonPath: .spec.imageTag
          description: The tag.
        - name: Updated
          type: date
          jsonPath: .status.updatedAt
          description: When it last changed.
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
          description: Runs a tag of the module of this name in place of its releases, and follows that tag.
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
                - imageTag
              properties:
                imageTag:
                  description: The tag of the module's image to run.
                  type: string
                  pattern: ^\w[\w.-]{0,127}$
                scanInterval:
                  description: 'How often the tag is looked at. Default: 15s.'
                  type: string
                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
                rollback:
                  description: 'Whether deleting this brings the deployed release back. Default: false.'
                  type: boolean
                source:
                  description: 'The ModuleSource. Default: the module''s own.'
                  type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
              properties:
                imageDigest:
                  description: What runs.
                  type: string
                updatedAt:
                  description: When that last changed.
                  type: string
                  format: date-time
                message:
                  description: Ready, or the obstacle.
                  type: string
