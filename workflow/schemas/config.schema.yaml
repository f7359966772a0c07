$schema: https://json-schema.org/draft/2020-12/schema
description: A study's settings. config/README.md explains each.
type: object
additionalProperties: false
properties:
  results:
    type: string
    default: results
    pattern: '^[^{}\n]+$'
    description: Give a folder without braces in its name.

  # Data
  datasets: {type: string, default: resources/datasets/bundled.tsv}
  data: {type: [string, "null"], default: null}
  predictions: {type: [string, "null"], default: null}
  costs: {type: [string, "null"], default: null}
  target: {type: [string, "null"], default: null}
  ignore: {type: array, items: {type: string}, default: []}
  categorical: {type: array, items: {type: string}, default: []}
  decimal: {enum: [point, comma, null], default: null}
  dates: {enum: [dayfirst, monthfirst, null], default: null}
  na_label: {enum: [class, missing, null], default: null}
  encoding: {type: [string, "null"], default: null}
  worksheet: {type: [string, "null"], default: null}
  mirror: {type: [string, "null"], default: null}
  downloads: {type: [string, "null"], default: null}
  openml_server: {type: string, default: "https://www.openml.org/api/v1/xml"}
  download_timeout: {type: number, exclusiveMinimum: 0, default: 60}
  download_retries: {type: integer, minimum: 0, maximum: 10, default: 3}
  on_failure: {enum: [stop, skip], default: stop}

  # Training
  pools: {type: array, items: {type: string}, minItems: 1, uniqueItems: true, default: [sklearn]}
  weka_jar: {type: [string, "null"], default: null}
  folds: {type: integer, minimum: 2, maximum: 1000, default: 10}
  validation: {enum: [nested, pooled, resubstitution], default: nested}
  inner_folds: {type: integer, minimum: 2, maximum: 100, default: 3}
  folds_per_job: {type: integer, minimum: 1, default: 10}
  seed: {type: integer, minimum: 0, maximum: 2147483647, default: 1}
  time_limit: {type: number, exclusiveMinimum: 0, default: 600}
  memory_limit_mb: {type: integer, minimum: 100, default: 2000}

  # Selection and evaluation
  size: {type: integer, minimum: 2, maximum: 101, default: 5}
  selectors:
    type: array
    items: {type: string}
    minItems: 1
    uniqueItems: true
    default: [accuracy, random, df, dm, h, cod, sorted, comp_df, comp_cod]
  combiners:
    type: array
    items: {type: string}
    minItems: 1
    uniqueItems: true
    default: [vote, stack_tree, stack_bayes, stack_mlp]
  weka_meta_learners:
    type: array
    items: {enum: [stack_tree, stack_bayes, stack_mlp]}
    default: []
  alpha: {type: number, minimum: 0, maximum: 1, default: 0.5}
  k: {type: integer, minimum: 1, maximum: 100000, default: 1000}
  first_combinations: {type: [integer, "null"], minimum: 1, maximum: 100000, default: null}
  shortlist: {type: integer, minimum: 1, maximum: 1000, default: 3}
  search_budget: {type: integer, minimum: 1, maximum: 1000000000000000, default: 3000000000}
  metric: {enum: [accuracy, balanced_accuracy], default: accuracy}
  wad_weight: {type: number, minimum: 0, maximum: 1, default: 0.5}
  greedy_rounds: {type: integer, minimum: 1, maximum: 1000, default: 50}

  # Cost, and the model to take away
  cost_time: {enum: [fit, predict, both], default: both}
  cost_members: {enum: [slowest, sum], default: slowest}
  budget: {type: [number, "null"], exclusiveMinimum: 0, default: null}
  frugal_tolerance: {type: [number, "null"], minimum: 0, default: null}
  recommend: {type: boolean, default: true}
  model_selector: {type: [string, "null"], default: null}
  model_combiner: {type: string, default: soft_vote}

  # Further studies
  sweep:
    type: object
    additionalProperties: false
    default: {}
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
    items: {enum: [selection, checkerboard, growth]}
    minItems: 1
    uniqueItems: true
    default: [selection]
  coverage_pool: {type: string, default: coverage_sklearn}
  checkerboard:
    type: object
    additionalProperties: false
    default: {}
    properties:
      dataset: {type: [string, "null"], default: null}
      points: {type: integer, minimum: 50, maximum: 100000, default: 1000}
      side: {type: number, exclusiveMinimum: 0, default: 0.63}
      angle: {type: number, default: 0.3}
      noise: {type: number, minimum: 0, maximum: 0.5, default: 0.1}
      classifiers: {type: integer, minimum: 3, maximum: 5000, default: 2000}
      ensembles: {type: integer, minimum: 30, maximum: 1000000, default: 30000}
      sizes:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 2}
        default: [3, 5, 9, 13, 19, 31, 71, 101, 201, 1001]
  growth:
    type: object
    additionalProperties: false
    default: {}
    properties:
      classifiers: {type: integer, minimum: 3, maximum: 5000, default: 33}
      size: {type: integer, minimum: 2, default: 9}
      repeats: {type: integer, minimum: 1, default: 10}
