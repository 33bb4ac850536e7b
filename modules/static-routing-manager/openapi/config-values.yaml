# Made by npm run charts.
type: object
properties:
  namespace:
    type: string
    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
  routingTableIDMin:
    anyOf:
      - type: integer
        minimum: 256
        maximum: 4294967295
      - type: string
        pattern: ^[0-9]+$
    additionalProperties: true
  routingTableIDMax:
    anyOf:
      - type: integer
        minimum: 256
        maximum: 4294967295
      - type: string
        pattern: ^[0-9]+$
    additionalProperties: true
  waveTimeout:
    type: string
    pattern: ^([0-9.]+(ms|s|m|h))+$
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
  agent:
    nullable: true
    type: object
    properties:
      probes:
        type: array
        items:
          type: string
          pattern: ^[^,]+:[0-9]+$
      stateDir:
        type: string
        pattern: ^\/
      healthPort:
        anyOf:
          - type: integer
            minimum: 1
            maximum: 65535
          - type: string
            pattern: ^[0-9]+$
      trace:
        type: boolean
      metricsPort:
        anyOf:
          - type: integer
            minimum: 1
            maximum: 65535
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
