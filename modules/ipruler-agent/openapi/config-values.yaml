# Made by npm run charts.
type: object
properties:
  agent-config:
    nullable: true
    type: object
    properties:
      mode:
        type: string
        pattern: ^([aA][pP][iI]|[cC][oO][nN][fF][iI][gG][bB][aA][sS][eE][dD])$
      api-port:
        anyOf:
          - type: integer
            minimum: 1
            maximum: 65535
          - type: string
            pattern: ^[0-9]+$
      config-reload-duration-seconds:
        anyOf:
          - type: integer
            minimum: 1
            maximum: 2000000
          - type: string
            pattern: ^[0-9]+$
      enable-persistence:
        anyOf:
          - type: boolean
          - type: string
            pattern: ^([tT][rR][uU][eE]|[fF][aA][lL][sS][eE]|[yY][eE][sS]|[nN][oO]|[oO][nN]|[oO][fF][fF])$
    additionalProperties: false
  resources:
    nullable: true
    type: object
    properties: {}
    additionalProperties: {}
  ipruler-config:
    nullable: true
    anyOf:
      - type: object
        properties: {}
        additionalProperties: {}
      - type: string
    additionalProperties: true
  api:
    nullable: true
    type: object
    properties:
      token:
        type: string
      existingSecret:
        type: string
      allowFrom:
        type: array
        items:
          type: string
    additionalProperties: false
  probeApiServer:
    type: boolean
  probes:
    type: array
    items:
      type: string
      pattern: ^[^,]+:[0-9]+$
  allowMainTableSync:
    type: boolean
  stateDir:
    type: string
    pattern: ^\/
  metricsPort:
    anyOf:
      - type: integer
        minimum: 1
        maximum: 65535
      - type: string
        pattern: ^[0-9]+$
    additionalProperties: true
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
