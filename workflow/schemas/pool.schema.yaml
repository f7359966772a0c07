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
      dependentRequired:
        {params: [class], grid: [class], sample: [class], steps: [class], input: [class], options: [weka]}
      properties:
        class: {type: string}
        params: {type: object}
        grid: {type: object, additionalProperties: {type: array, minItems: 1}}
        sample:
          type: object
          required: [count, from]
          additionalProperties: false
          properties:
            count: {type: integer, minimum: 1}
            seed: {type: integer, minimum: 0, maximum: 2147483647}
            from:
              type: object
              minProperties: 1
              additionalProperties:
                description: "Give a list, or a range such as {loguniform: [0.01, 10]}."
                type: [array, object]
                minItems: 1
                minProperties: 1
                maxProperties: 1
                propertyNames: {enum: [uniform, loguniform, randint]}
                additionalProperties: {type: array, items: {type: number}, minItems: 2, maxItems: 2}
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
