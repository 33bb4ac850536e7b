# Made by npm run charts.
type: object
properties:
  persistentVolumeClaim:
    type: string
  node:
    type: string
  dataDir:
    type: string
    pattern: ^\/
  containerdHostsDir:
    type: string
    pattern: ^(\/|$)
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
