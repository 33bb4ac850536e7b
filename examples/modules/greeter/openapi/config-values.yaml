type: object
x-config-version: 2
properties:
  greeting:
    type: object
    default: {}
    properties:
      text:
        type: string
        default: Hello
        maxLength: 60
        description: What everyone is told.
  maxGuests:
    type: integer
    default: 10
    description: Further guests are not greeted.
    x-deckhouse-validations:
      - expression: self > 0
        message: must leave room for a guest
