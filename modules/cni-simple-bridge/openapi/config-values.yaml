# Made by npm run charts.
type: object
properties:
  mtu:
    anyOf:
      - type: integer
        minimum: 576
        maximum: 65535
      - type: string
        pattern: ^[0-9]+$
    additionalProperties: true
  configDir:
    type: string
    pattern: ^\/
  binDir:
    type: string
    pattern: ^\/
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
