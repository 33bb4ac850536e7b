# Made by npm run charts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: validationwebhooks.deckhouse.io
  labels:
    app.kubernetes.io/name: fairlead
spec:
  group: deckhouse.io
  scope: Cluster
  names:
    kind: ValidationWebhook
    listKind: ValidationWebhookList
    plural: validationwebhooks
    singular: validationwebhook
    shortNames:
      - vwhc
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Webhook
          type: string
          jsonPath: .validationObject.name
          description: The name that a refusal shows.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether the spec is in force.
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          description: The cause in one word.
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          description: The cause in full.
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: The time since the object was created.
      schema:
        openAPIV3Schema:
          description: Python code that allows or refuses requests to the API server.
          type: object
          required:
            - validationObject
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            validationObject:
              description: Which requests are reviewed.
              type: object
              required:
                - name
              properties:
                name:
                  description: 'The name that a refusal shows: three or more parts, such as names.policy.example.com.'
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?){2,}$
                  maxLength: 253
                rules:
                  description: The requests to review.
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        description: The core group is "", and * is every group.
                        type: array
                        items:
                          type: string
                      apiVersions:
                        description: Such as v1, or *.
                        type: array
                        items:
                          type: string
                      operations:
                        description: What is done to the object.
                        type: array
                        items:
                          type: string
                          enum:
                            - CREATE
                            - UPDATE
                            - DELETE
                            - CONNECT
                            - '*'
                      resources:
                        description: Plural names, such as pods or pods/exec, or *.
                        type: array
                        items:
                          type: string
                      scope:
                        description: 'Default: *.'
                        type: string
                        enum:
                          - Cluster
                          - Namespaced
                          - '*'
                failurePolicy:
                  description: 'What happens if the handler gives no answer. Default: Fail.'
                  type: string
                  enum:
                    - Fail
                    - Ignore
                sideEffects:
                  description: 'What the handler changes by itself. Default: None.'
                  type: string
                  enum:
                    - None
                    - NoneOnDryRun
                timeoutSeconds:
                  description: 'How long the API server waits. Default: 10.'
                  type: integer
                  format: int64
                  minimum: 1
                  maximum: 30
                labelSelector:
                  description: Only objects with these labels.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be there.
                      type: object
                      additionalProperties:
                        type: string
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      maxItems: 256
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: The label's key.
                            type: string
                            pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            description: How the label is tested.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: At least one for In and NotIn, and otherwise none.
                            type: array
                            items:
                              type: string
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                namespace:
                  description: Only objects in these namespaces.
                  type: object
                  properties:
                    labelSelector:
                      description: The labels of the namespace.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be there.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        matchExpressions:
                          description: Requirements that must all hold.
                          type: array
                          maxItems: 256
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            properties:
                              key:
                                description: The label's key.
                                type: string
                                pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              operator:
                                description: How the label is tested.
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                description: At least one for In and NotIn, and otherwise none.
                                type: array
                                items:
                                  type: string
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                matchConditions:
                  description: Only requests for which all of these hold.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - expression
                    properties:
                      name:
                        description: Names the condition in errors.
                        type: string
                      expression:
                        description: CEL, with object, oldObject, request and authorizer.
                        type: string
                group:
                  description: The handler gets the snapshots of this group.
                  type: string
                includeSnapshotsFrom:
                  description: The names of the snapshots that the handler gets.
                  type: array
                  items:
                    type: string
            context:
              description: Live lists of the cluster's objects, which the handler gets as snapshots.
              type: array
              items:
                type: object
                required:
                  - name
                properties:
                  name:
                    description: The snapshot's name.
                    type: string
                  kubernetes:
                    description: The objects that it holds.
                    type: object
                    required:
                      - kind
                    properties:
                      kind:
                        description: A kind, its plural or its short name.
                        type: string
                      apiVersion:
                        description: 'Default: the kind''s preferred version.'
                        type: string
                      nameSelector:
                        description: Only these names.
                        type: object
                        required:
                          - matchNames
                        properties:
                          matchNames:
                            description: Any of these.
                            type: array
                            items:
                              type: string
                      labelSelector:
                        description: Only objects with these labels.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be there.
                            type: object
                            additionalProperties:
                              type: string
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          matchExpressions:
                            description: Requirements that must all hold.
                            type: array
                            maxItems: 256
                            items:
                              type: object
                              required:
                                - key
                                - operator
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                  pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                operator:
                                  description: How the label is tested.
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  description: At least one for In and NotIn, and otherwise none.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      fieldSelector:
                        description: Only objects with these fields.
                        type: object
                        required:
                          - matchExpressions
                        properties:
                          matchExpressions:
                            description: Requirements that must all hold.
                            type: array
                            items:
                              type: object
                              required:
                                - field
                                - operator
                              properties:
                                field:
                                  description: Such as status.phase.
                                  type: string
                                operator:
                                  description: Equals or NotEquals.
                                  type: string
                                value:
                                  description: What the field is compared with.
                                  type: string
                      namespace:
                        description: Only objects in these namespaces.
                        type: object
                        properties:
                          nameSelector:
                            description: Only these names.
                            type: object
                            required:
                              - matchNames
                            properties:
                              matchNames:
                                description: Any of these.
                                type: array
                                items:
                                  type: string
                          labelSelector:
                            description: The labels of the namespace.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all be there.
                                type: object
                                additionalProperties:
                                  type: string
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              matchExpressions:
                                description: Requirements that must all hold.
                                type: array
                                maxItems: 256
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      description: The label's key.
                                      type: string
                                      pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    operator:
                                      description: How the label is tested.
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                    values:
                                      description: At least one for In and NotIn, and otherwise none.
                                      type: array
                                      items:
                                        type: string
                                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      jqFilter:
                        description: Makes each object's filterResult.
                        type: string
                      keepFullObjectsInMemory:
                        description: 'If false, the snapshot has only each filterResult. Default: true.'
                        type: boolean
                      group:
                        description: The group that the snapshot belongs to.
                        type: string
                      name:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: string
                      allowFailure:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: boolean
                      executeHookOnEvent:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: array
                        items:
                          type: string
                      executeHookOnSynchronization:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: boolean
                      includeSnapshotsFrom:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: array
                        items:
                          type: string
                      mode:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: string
                      queue:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: string
                      resynchronizationPeriod:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: string
                      waitForSynchronization:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: string
                      watchEvent:
                        description: 'Accepted, with no effect: it is for hooks.'
                        type: array
                        items:
                          type: string
            handler:
              description: The code that decides.
              type: object
              properties:
                python:
                  description: A module that defines validate(ctx), which returns (message or None, allowed).
                  type: string
                cel:
                  description: Accepted, with no effect.
                  type: string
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
                inForce:
                  description: The last generation that worked, with its fields. It serves while a later one is broken.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
