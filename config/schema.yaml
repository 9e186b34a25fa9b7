# Every key of a study's config, with its default. config/README.md explains them.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [name, datasets]
properties:
  version: {type: integer, minimum: 1, default: 1}
  name: &name {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$"}
  results: &text {type: string, minLength: 1}
  cache: *text
  mirror: *text
  import_paths: &texts {type: array, items: *text, default: []}
  seed: {type: integer, minimum: 0, default: 0}
  folds: {type: integer, minimum: 2, maximum: 100000, default: 10}
  repeats: {type: integer, minimum: 1, maximum: 1000, default: 5}
  scaling: {type: string, enum: [dataset, fold, none], default: dataset}
  metric: {type: string, enum: [auc, average_precision, accuracy, balanced_accuracy], default: auc}
  time_limit: {type: number, exclusiveMinimum: 0, default: 600}
  folds_per_job: {type: integer, minimum: 1, default: 100}
  retry_failed: {type: boolean, default: false}
  published: {type: boolean, default: false}
  published_folder: *text
  skip: *texts
  exclude:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        experiment: &names {type: array, items: *name, minItems: 1, uniqueItems: true}
        dataset: *names
        method: *names
        measure: *names
  statistics:
    type: object
    additionalProperties: false
    default: {}
    properties:
      alpha: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.05}
      missing: {type: string, enum: [last, chance], default: last}
      reference: {<<: *name, default: mind}

  # In the next three lists, a bare name stands for `{name: ...}`.
  datasets:
    type: array
    minItems: 1
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: *name
        title: *text
        path: *text
        test: *text
        positive: *text
        scaling: {type: string, enum: [dataset, fold, none]}
        folds: {type: integer, minimum: 2, maximum: 100000}
        row_blocks: {type: integer, minimum: 1, maximum: 10000}
        # The options of `read_dataset`.
        bag: *text
        label: *text
        group: *text
        instance: *text
        coords: {}
        features: &columns {type: array, items: *text, minItems: 1}
        ignore: *columns
        label_table: *text
        sheet: *text
        decimal: {type: string, enum: [".", ","]}
        encoding: *text
        impute: {enum: [false, true, median, mean, zero]}
        format: *text
  methods:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: *name
        method: *name
        class: &import {type: string, pattern: "^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)+$"}
        params: {type: object}
        grid: {type: object, minProperties: 1, additionalProperties: {type: array, minItems: 1}}
        inner_folds: {type: integer, minimum: 2}
        scale: &scale {type: string, enum: [standard, none]}
        predictions: &files {type: object, minProperties: 1, additionalProperties: *text}
  measures:
    type: array
    default: []
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: *name
        measure: *name
        function: *import
        matrix: *files
        params: {type: object}
        metric: *text
        scale: *scale

  experiments:
    type: object
    additionalProperties: false
    default: {}
    properties:
      comparison:
        type: object
        additionalProperties: false
        properties: &section
          enabled: &enabled {type: boolean, default: true}
          datasets: *names
          repeats: {type: integer, minimum: 1, maximum: 1000}
      measures:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          classifiers:
            <<: *names
            items: {type: string, enum: [svm, logistic, sparse]}
            default: [logistic, svm]
      properties: &datasets_only
        type: object
        additionalProperties: false
        properties: {enabled: *enabled, datasets: *names}
      projections: *datasets_only
      illustrations: {type: object, additionalProperties: false, properties: {enabled: *enabled}}
      curves:
        type: object
        additionalProperties: false
        properties:
          enabled: *enabled
          datasets: *names
          methods:
            <<: *names
            default: [em_dd, mi_svm, milboost, miles, minimax, mind, simple_mil]
          iterations: {type: integer, minimum: 1, maximum: 1000, default: 20}
          test_fraction: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.2}
          bags_per_class:
            <<: &counts {type: array, items: {type: integer, minimum: 1}, minItems: 1, uniqueItems: true}
            default: [5, 10, 20, 40]
      noise:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          methods: {<<: *names, default: [mild_b, mild_i, apr, diverse_density, mind]}
          flipped_percent:
            <<: *counts
            items: {type: integer, minimum: 0, maximum: 50}
            default: [0, 10, 20, 30]
      directions:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          directions:
            <<: *names
            items: {type: string, enum: [to, from, both, mean, max, min]}
            default: [to, from, both, mean]
      prototypes:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          counts: {<<: *counts, default: [2, 5, 10, 20, 50]}
      neighbours:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          k: {<<: *counts, default: [1, 3, 5]}
      sigma:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          sigma_scale:
            <<: *counts
            items: {type: number, exclusiveMinimum: 0}
            default: [0.0625, 0.125, 0.25, 0.5, 1, 2, 4]
      miles_kernel: {type: object, additionalProperties: false, properties: *section}
      fixed_split:
        type: object
        additionalProperties: false
        properties:
          enabled: *enabled
          datasets: *names
          methods: {<<: *names, default: [em_dd, mi_svm, milboost, miles, minimax, mind]}
      likely_causes:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          measures:
            <<: *names
            items: {type: string, enum: [minmin, meanmin, maxmin, meanmean]}
            default: [meanmin, maxmin, meanmean]
      instances:
        type: object
        additionalProperties: false
        properties:
          <<: *section
          methods:
            <<: *names
            default: [mind, simple_mil, miles, mi_svm, milboost, em_dd, diverse_density, apr,
                      mild_i, auto]
