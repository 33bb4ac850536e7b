x-extend:
  schema: config-values.yaml
type: object
properties:
  internal:
    type: object
    default: {}
    description: What the hooks find.
    properties:
      nodes: { type: array, default: [], items: { type: string } }
      guests: { type: array, default: [], items: { type: string } }
