# Made by npm run charts.
type: object
properties:
  domain:
    type: string
    pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?)?$
  default:
    nullable: true
    type: object
    properties:
      annotations:
        type: object
        additionalProperties:
          type: string
      spec:
        type: object
        properties: {}
        additionalProperties: {}
    additionalProperties: false
  router:
    nullable: true
    type: object
    properties:
      readSecrets:
        type: boolean
      resources:
        type: object
        properties: {}
        additionalProperties: {}
    additionalProperties: false
  crds:
    nullable: true
    type: object
    properties:
      upgrade:
        type: boolean
    additionalProperties: false
  controller:
    nullable: true
    type: object
    properties:
      replicas:
        anyOf:
          - type: integer
            minimum: 0
            maximum: 9
          - type: string
            pattern: ^[0-9]+$
      priorityClassName:
        type: string
      nodeSelector:
        type: object
        additionalProperties:
          type: string
      tolerations:
        type: array
        items:
          type: object
          properties: {}
          additionalProperties: {}
      resources:
        type: object
        properties: {}
        additionalProperties: {}
    additionalProperties: false
  image:
    nullable: true
    type: object
    properties:
      repository:
        nullable: true
        type: string
      tag:
        nullable: true
        anyOf:
          - type: string
          - type: number
      pullPolicy:
        nullable: true
        type: string
        enum:
          - Always
          - IfNotPresent
          - Never
    additionalProperties: false
  imagePullSecrets:
    type: array
    items:
      type: object
      properties:
        name:
          type: string
      required:
        - name
      additionalProperties: false
  monitoring:
    nullable: true
    type: object
    properties:
      serviceMonitors:
        type: boolean
      alerts:
        type: boolean
      dashboard:
        type: boolean
      labels:
        type: object
        additionalProperties:
          type: string
    additionalProperties: false
  logLevel:
    type: string
    pattern: ^([dD][eE][bB][uU][gG]|[iI][nN][fF][oO]|[wW][aA][rR][nN]|[wW][aA][rR][nN][iI][nN][gG]|[eE][rR][rR][oO][rR])$
