$schema: https://json-schema.org/draft/2020-12/schema
description: One row of a data set sheet. Other columns are ignored.
type: object
required: [name, source]
properties:
  name:
    type: string
    pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$(?!\n)'
    description: A name becomes a folder, so use only letters, digits and . _ - in it.
  source: {type: string}
  predictions: {type: string}
  costs: {type: string}
  sha256:
    type: string
    pattern: '^[0-9a-fA-F]{64}$'
    description: Give 64 hexadecimal digits, or leave the cell empty.
  target: {type: string}
  ignore: {type: array, items: {type: string}}
  categorical: {type: array, items: {type: string}}
  text: {type: array, items: {type: string}}
  group: {type: string}
  time: {type: string}
  weight: {type: string}
  decimal: {enum: [point, comma]}
  dates: {enum: [dayfirst, monthfirst]}
  na_label: {enum: [class, missing]}
  encoding: {type: string}
  worksheet: {type: string}
