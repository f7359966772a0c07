$schema: https://json-schema.org/draft/2020-12/schema
description: A study's settings. quintet/settings.py has the defaults, and config/README.md explains each.
type: object
additionalProperties: false
properties:
  results:
    type: string
    pattern: '^[^{}\n]+$'
    description: Give a folder without braces in its name.

  # Data
  datasets: {type: string}
  data: {type: [string, "null"]}
  name:
    type: [string, "null"]
    pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$(?!\n)'
    description: A name becomes a folder, so use only letters, digits and . _ - in it.
  predictions: {type: [string, "null"]}
  costs: {type: [string, "null"]}
  target: {type: [string, "null"]}
  ignore: {type: array, items: {type: string}}
  categorical: {type: array, items: {type: string}}
  text: {type: array, items: {type: string}}
  group: {type: [string, "null"]}
  time: {type: [string, "null"]}
  decimal: {enum: [point, comma, null]}
  dates: {enum: [dayfirst, monthfirst, null]}
  na_label: {enum: [class, missing, null]}
  encoding: {type: [string, "null"]}
  worksheet: {type: [string, "null"]}
  mirror: {type: [string, "null"]}
  downloads: {type: [string, "null"]}
  openml_server: {type: string}
  download_timeout: {type: number, exclusiveMinimum: 0}
  download_retries: {type: integer, minimum: 0, maximum: 10}
  on_failure: {enum: [stop, skip]}

  # Training
  pools: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  weka_jar: {type: [string, "null"]}
  folds: {type: integer, minimum: 2, maximum: 1000}
  repeats: {type: integer, minimum: 1, maximum: 100}
  validation: {enum: [nested, pooled, resubstitution]}
  inner_folds: {type: integer, minimum: 2, maximum: 100}
  folds_per_job: {type: integer, minimum: 1}
  seed: {type: integer, minimum: 0, maximum: 2147483647}
  time_limit: {type: number, exclusiveMinimum: 0}
  memory_limit_mb: {type: integer, minimum: 100}

  # Selection and evaluation
  size: {type: integer, minimum: 2, maximum: 101}
  selectors:
    type: array
    items: {type: string}
    minItems: 1
    uniqueItems: true
  combiners:
    type: array
    items: {type: string}
    minItems: 1
    uniqueItems: true
  weka_meta_learners:
    type: array
    items: {enum: [stack_tree, stack_bayes, stack_mlp]}
  alpha: {type: number, minimum: 0, maximum: 1}
  k: {type: integer, minimum: 1, maximum: 100000}
  first_combinations: {type: [integer, "null"], minimum: 1, maximum: 100000}
  shortlist: {type: integer, minimum: 1, maximum: 1000}
  search_budget: {type: integer, minimum: 1, maximum: 1000000000000000}
  metric: {type: string}
  positive: {type: [string, "null"]}
  fit_threshold: {type: [boolean, "null"]}
  metric_shortlist: {type: integer, minimum: 1, maximum: 10000}
  wad_weight: {type: number, minimum: 0, maximum: 1}
  greedy_rounds: {type: integer, minimum: 1, maximum: 1000}

  # Cost, and the model to take away
  cost_time: {enum: [fit, predict, both]}
  cost_members: {enum: [slowest, sum]}
  budget: {type: [number, "null"], exclusiveMinimum: 0}
  frugal_tolerance: {type: [number, "null"], minimum: 0}
  recommend: {type: boolean}
  model_selector: {type: [string, "null"]}
  model_combiner: {type: string}

  # The target `fit`
  time_budget: {type: number, exclusiveMinimum: 0, maximum: 1000000}
  max_members: {type: integer, minimum: 1, maximum: 20}
  prefer: {enum: [best, fast]}
  latency_ms: {type: [number, "null"], exclusiveMinimum: 0}
  fit_pools: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  fit_threads: {type: integer, minimum: 1}

  # Further studies
  sweep:
    type: object
    additionalProperties: false
    properties:
      size: {type: array, uniqueItems: true, items: {type: integer, minimum: 2, maximum: 101}}
      alpha: {type: array, uniqueItems: true, items: {type: number, minimum: 0, maximum: 1}}
      k: {type: array, uniqueItems: true, items: {type: integer, minimum: 1, maximum: 100000}}
      first_combinations:
        type: array
        uniqueItems: true
        items: {type: integer, minimum: 1, maximum: 100000}
      validation: {type: array, uniqueItems: true, items: {enum: [nested, pooled, resubstitution]}}
      noise: {type: array, uniqueItems: true, items: {type: number, minimum: 0, maximum: 0.9}}
      missing: {type: array, uniqueItems: true, items: {type: number, minimum: 0, maximum: 0.9}}
  studies:
    type: array
    items: {enum: [selection, checkerboard, growth, drift]}
    minItems: 1
    uniqueItems: true
  coverage_pool: {type: string}
  checkerboard:
    type: object
    additionalProperties: false
    properties:
      dataset: {type: [string, "null"]}
      points: {type: integer, minimum: 50, maximum: 100000}
      side: {type: number, exclusiveMinimum: 0}
      angle: {type: number}
      noise: {type: number, minimum: 0, maximum: 0.5}
      classifiers: {type: integer, minimum: 3, maximum: 5000}
      ensembles: {type: integer, minimum: 30, maximum: 1000000}
      sizes:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 2}
  growth:
    type: object
    additionalProperties: false
    properties:
      classifiers: {type: integer, minimum: 3, maximum: 5000}
      size: {type: integer, minimum: 2}
      repeats: {type: integer, minimum: 1}
  drift:
    type: object
    additionalProperties: false
    properties:
      windows: {type: integer, minimum: 3, maximum: 100}
      rows: {type: integer, minimum: 40, maximum: 1000000}
      turns:
        type: array
        uniqueItems: true
        items: {type: number, minimum: 0, maximum: 3.2}
