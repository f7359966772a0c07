$schema: https://json-schema.org/draft/2020-12/schema
description: A pool of learners.
type: object
required: [learners]
additionalProperties: false
properties:
  learners:
    type: object
    minProperties: 1
    propertyNames:
      type: string
      pattern: '^\w[\w.+-]{0,99}$'
      description: Use letters, digits and . _ + - in names.
    additionalProperties:
      type: object
      additionalProperties: false
      oneOf: [{required: [class]}, {required: [weka]}]
      description: Give each learner either `class` or `weka`.
      dependentRequired: {params: [class], steps: [class], input: [class], options: [weka]}
      properties:
        class: {type: string}
        params: {type: object}
        steps:
          type: array
          items:
            type: object
            required: [class]
            additionalProperties: false
            properties: {class: {type: string}, params: {type: object}}
        input: {enum: [scaled, unit, binned, raw]}
        weka: {type: string}
        options: {type: string}
        family: {type: string}
        max_rows: {type: integer, minimum: 1}
        max_classes: {type: integer, minimum: 2}
