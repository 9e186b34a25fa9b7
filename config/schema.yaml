# Every key of a study's config, with its default. docs/reference/config.md explains them.
# bagspace.study.schema adds what the code declares: the metrics, tasks, measures, experiments
# and published studies.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [name, datasets]
properties:
  version: {type: integer, minimum: 1, default: 1}
  name: &name
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$"
    description: "a plain name: letters, digits, _, . and -, because it names files"
  results: &text {type: string, minLength: 1}
  cache: *text
  mirror: *text
  import_paths: &texts {type: array, items: *text, default: []}
  seed: {type: integer, minimum: 0, default: 0}
  folds: {type: integer, minimum: 2, maximum: 100000, default: 10}
  repeats: {type: integer, minimum: 1, maximum: 1000, default: 5}
  scaling: {type: string, enum: [dataset, fold, none], default: fold}
  metric: {type: string, default: auc}
  style: {type: [string, object], minLength: 1}
  time_limit: {type: number, exclusiveMinimum: 0, default: 600}
  stop_after_timeout: {type: boolean, default: false}
  folds_per_job: {type: integer, minimum: 1, default: 100}
  device:
    type: string
    pattern: "^(cpu|cuda(:(0|[1-9][0-9]*))?)$"
    description: "cpu, cuda or a numbered GPU such as cuda:1"
    default: cpu
  retry_failed: {type: boolean, default: false}
  overwrite: {type: boolean, default: false}
  published: {type: boolean, default: false}
  published_study: {type: string}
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
  only_on: {type: object, additionalProperties: *names, default: {}}
  statistics:
    type: object
    additionalProperties: false
    default: {}
    properties:
      alpha: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.05}
      missing: {type: string, enum: [last, chance], default: last}
      reference: {<<: *name, default: mind}
      over: {type: string, enum: [datasets, families], default: datasets}
      development: *texts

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
        feature_kind: {type: string}
        folds: {type: integer, minimum: 1, maximum: 100000}
        row_blocks: {type: integer, minimum: 1, maximum: 10000}
        # The options of `read_dataset`.
        bag: *text
        label: {type: [string, array], items: *text, minLength: 1, minItems: 1}
        group: &column_or_none {type: [string, boolean], minLength: 1}
        instance: *text
        coords: {}
        features: &columns {type: array, items: *text, minItems: 1}
        ignore: *columns
        label_table: {type: [string, array], items: *text, minLength: 1, minItems: 1}
        sheet: *text
        decimal: {type: string, enum: [".", ","]}
        encoding: *text
        impute: {enum: [false, true, median, mean, zero]}
        format: *text
        keep: {type: string, enum: [matched]}
        classes: *columns
        where: {type: [string, array], items: *text, minLength: 1, minItems: 1}
        by: *text
        merge_by: *column_or_none
        splits: *text
        layer: *text
        arcsinh: {type: number, exclusiveMinimum: 0}
        compensate: {type: boolean}
        max_instances: {type: integer, minimum: 1}
        task: {type: string}
        time: {type: [string, array], items: *text, minLength: 1, minItems: 1}
        event: *text
        censored: *text
        covariates: *columns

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
        class: &import
          type: string
          pattern: "^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)+$"
          description: an import path such as package.Name
        params: {type: object}
        grid: {type: object, minProperties: 1, additionalProperties: {type: array, minItems: 1}}
        inner_folds: {type: integer, minimum: 2}
        predictions: &files {type: object, minProperties: 1, additionalProperties: *text}
        # What methods.yaml declares of ours.
        like: *name
        title: *text
        colour: {type: string, pattern: "^#[0-9A-Fa-f]{6}$", description: 'a colour such as "#0072B2"'}
        marker: {type: string, enum: [o, s, D, d, ^, v, <, ">", p, P, h, H, X, "8", "*"]}
        tasks: {type: array, items: {type: string}, minItems: 1}
        scale: &scale {type: string, enum: [standard, none, paper]}
        scales_itself: {type: boolean}
        scores_instances: {type: boolean}
        on_device: {type: boolean}
        matrices:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [measure]
            properties:
              measure: {type: string}
              params: {type: object}
              only_if: {type: object, additionalProperties: {type: array, minItems: 1}}
        cost:
          type: object
          additionalProperties: false
          properties:
            {per_fit: &cost {type: number, minimum: 0}, per_bag: *cost, per_instance: *cost, per_value: *cost,
             per_entry: *cost, per_triple: *cost, passes: *cost, copies: *cost, tables: *cost, matrices: *cost}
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

  experiments: {type: object, additionalProperties: false, default: {}}
