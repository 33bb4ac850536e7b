# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: moduleupdatepolicies.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ModuleUpdatePolicy
    listKind: ModuleUpdatePolicyList
    plural: moduleupdatepolicies
    singular: moduleupdatepolicy
    shortNames:
      - mup
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Channel
          type: string
          jsonPath: .spec.releaseChannel
          description: The channel.
        - name: Mode
          type: string
          jsonPath: .spec.update.mode
          description: What needs an approval.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: The channel that modules follow, and when they are updated.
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
                - update
              properties:
                releaseChannel:
                  description: 'Default: Stable.'
                  type: string
                  enum:
                    - Alpha
                    - Beta
                    - EarlyAccess
                    - Stable
                    - RockSolid
                    - LTS
                update:
                  description: When its modules are updated.
                  type: object
                  properties:
                    mode:
                      description: 'Default: Auto. Ignore follows no channel.'
                      type: string
                      enum:
                        - AutoPatch
                        - Auto
                        - Manual
                        - Ignore
                    windows:
                      description: 'When releases may be deployed. Default: always.'
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            description: When it opens, in UTC, such as 22:00.
                            type: string
                            pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                          to:
                            description: When it closes. A time that is not after from is on the next day.
                            type: string
                            pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                          days:
                            description: 'The days on which it opens. Default: all.'
                            type: array
                            items:
                              type: string
                              enum:
                                - Sun
                                - Mon
                                - Tue
                                - Wed
                                - Thu
                                - Fri
                                - Sat
                moduleReleaseSelector:
                  description: The modules that follow it although their ModuleConfig names no policy.
                  type: object
                  required:
                    - labelSelector
                  properties:
                    labelSelector:
                      description: Of the labels module and source.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all match.
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          description: Requirements that must all hold.
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            properties:
                              key:
                                description: module or source.
                                type: string
                              operator:
                                description: How the label is compared.
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                description: For In and NotIn.
                                type: array
                                items:
                                  type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
    - name: v1alpha1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Channel
          type: string
          jsonPath: .spec.releaseChannel
          description: The channel.
        - name: Mode
          type: string
          jsonPath: .spec.update.mode
          description: What needs an approval.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: The channel that modules follow, and when they are updated.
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
                - update
              properties:
                releaseChannel:
                  description: 'Default: Stable.'
                  type: string
                  enum:
                    - Alpha
                    - Beta
                    - EarlyAccess
                    - Stable
                    - RockSolid
                    - LTS
                update:
                  description: When its modules are updated.
                  type: object
                  properties:
                    mode:
                      description: 'Default: Auto. Ignore follows no channel.'
                      type: string
                      enum:
                        - AutoPatch
                        - Auto
                        - Manual
                        - Ignore
                    windows:
                      description: 'When releases may be deployed. Default: always.'
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            description: When it opens, in UTC, such as 22:00.
                            type: string
                            pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                          to:
                            description: When it closes. A time that is not after from is on the next day.
                            type: string
                            pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                          days:
                            description: 'The days on which it opens. Default: all.'
                            type: array
                            items:
                              type: string
                              enum:
                                - Sun
                                - Mon
                                - Tue
                                - Wed
                                - Thu
                                - Fri
                                - Sat
                moduleReleaseSelector:
                  description: The modules that follow it although their ModuleConfig names no policy.
                  type: object
                  required:
                    - labelSelector
                  properties:
                    labelSelector:
                      description: Of the labels module and source.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all match.
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          description: Requirements that must all hold.
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            properties:
                              key:
                                description: module or source.
                                type: string
                              operator:
                                description: How the label is compared.
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                description: For In and NotIn.
                                type: array
                                items:
                                  type: string
            status:
              description: What is in force. Only Fairlead writes it.
              type: object
