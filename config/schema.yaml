# Every key of a study's config. `make docs` writes docs/reference/config.md from this file, so a
# description is Markdown, and its links start from that page. bagspace.study.schema adds what the
# code declares: the metrics, tasks, measures, experiments and published studies.
$schema: https://json-schema.org/draft/2020-12/schema

# The kinds of value that several keys take. A text that misses a pattern "is not" its `title`.
$defs:
  name: &name
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$"
    title: "a plain name: letters, digits, _, . and -, because it names files"
  import: &import
    type: string
    pattern: "^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)+$"
    title: an import path such as package.Name
  names: &names {type: array, items: *name, minItems: 1, uniqueItems: true}
  text: &text {type: string, minLength: 1}
  texts: &texts {type: array, items: *text, default: []}
  one_or_more: &one_or_more {type: [string, array], items: *text, minLength: 1, minItems: 1}
  columns: &columns {type: array, items: *text, minItems: 1}
  column_or_none: &column_or_none {type: [string, boolean], minLength: 1}
  files: &files {type: object, minProperties: 1, additionalProperties: *text}
  scaling: &scaling {type: string, enum: [dataset, fold, none]}
  scale: &scale {type: string, enum: [standard, none, paper]}
  cost: &cost {type: number, minimum: 0}

type: object
additionalProperties: false
required: [name, datasets]
properties:
  name:
    <<: *name
    description: >-
      The study's name. Its results go to `results/NAME/`. Every name in a config consists of
      letters, digits, `_`, `.` and `-`.

  # In the next three lists, a bare name stands for `{name: ...}`.
  datasets:
    type: array
    minItems: 1
    description: >-
      A list of [benchmarks](datasets.md) by name, and of [entries](#a-datasets-entry) for your own
      data. With `published: true` it may be left out.
    items:
      title: A dataset's entry
      description: >-
        An entry with a `path` is your own data. A benchmark's entry takes only `title`, `scaling`,
        `feature_kind`, `folds`, `row_blocks`, `splits` and `group` beside its name. The keys from
        `bag` onwards say how to read your data, and [Input files](file-formats.md) says more about
        them.
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {<<: *name, description: The dataset's name in files and in the rest of the config.}
        title: {<<: *text, description: What tables and figures call the dataset.}
        path: {<<: *text, description: The file or folder that holds your bags.}
        test:
          <<: *text
          description: >-
            A file or folder of test bags, which is read in the same way. It replaces
            cross-validation.
        splits:
          <<: *text
          description: >-
            Your own training and test sets, in place of random folds. Give a column, or files or a
            folder that list the ids of each set. If a group is on both sides, it stays in the test
            set and is left out of training. A benchmark takes only `published`, which means the
            splits of its makers.
        folds:
          type: integer
          minimum: 1
          maximum: 100000
          description: >-
            This dataset's number of folds, in place of the study's. If `splits` names columns or a
            table of them, give the number of splits that they make.
        positive:
          <<: *text
          description: >-
            The class to detect, such as `tumour`. It is not needed if it is called 1, yes, true or
            positive. If there are more than two classes, it is set against all the others.
        by:
          <<: *text
          description: A column, such as `site`. The report gives the metrics for each of its values.
        scaling:
          <<: *scaling
          description: This dataset's `scaling`, in place of the study's.
        feature_kind:
          type: string
          description: >-
            The kind of features, which [decides whether they are z-scored](#scaling). A benchmark
            knows its own kind. Your data counts as `measurements`, whether it is dense or sparse.
        row_blocks:
          type: integer
          minimum: 1
          maximum: 10000
          description: >-
            Divide the computing of each distance matrix, and of the distances to landmarks, among
            this many jobs. The values stay the same.
        # The options of `read_dataset`.
        bag:
          <<: *text
          description: >-
            The column that says to which bag each row belongs. It is not needed if it has a usual
            name, such as `bag` or `slide`.
        label:
          <<: *one_or_more
          description: >-
            The column of labels. If a bag can have several labels, list a column of 0 and 1 for
            each.
        label_table:
          <<: *one_or_more
          description: >-
            A separate table with a row per bag or per patient, which holds the labels or other
            columns. It may be a list of tables.
        group:
          <<: *column_or_none
          description: >-
            The column that marks related bags, such as the slides of one patient. They are never
            divided between training and testing. A column of patients, donors or scaffolds is found
            by its name, if its values repeat. With `none` or `false`, all bags count as unrelated
            and given splits are used as they are. A benchmark takes only `none`.
        instance: {<<: *text, description: The column of instance ids.}
        coords:
          description: >-
            The two columns that say where an instance lies, such as a tile on its slide. With
            `false`, columns called `x` and `y` are features.
        features:
          <<: *columns
          description: Use only these columns as features. A `*` matches any text.
        ignore: {<<: *columns, description: Do not use these columns as features.}
        task:
          type: string
          description: What is predicted. By default it follows from the labels.
        time:
          <<: *one_or_more
          description: >-
            For survival, the column with the time of the event or of the last follow-up. If each
            has its own column, list both.
        event:
          <<: *text
          description: For survival, the column that is 1 where the event happened.
        censored:
          <<: *text
          description: In place of `event`, the column that is 1 where the event did not happen.
        covariates:
          <<: *columns
          description: Also use these columns, which describe a whole bag, such as age or stage.
        where:
          <<: *one_or_more
          description: >-
            Keep only the bags that meet a condition, such as `site=A,B` or `site!=C`. If you list
            several conditions, a bag must meet them all.
        classes: {<<: *columns, description: Keep only the bags of these classes.}
        keep:
          type: string
          enum: [matched]
          description: >-
            With `matched`, bags that lack a label or instances are left out, and do not stop the
            study.
        merge_by:
          <<: *column_or_none
          description: >-
            Merge the bags that share a value of this column into one bag, such as all of a
            patient's slides.
        impute:
          enum: [false, true, median, mean, zero]
          description: >-
            Fill missing values with the `median` or the `mean` of the training bags, or with
            `zero`. `true` means the median. With `false`, or without this key, a missing value is
            an error.
        compensate:
          type: boolean
          description: >-
            Whether to apply the spillover matrix of each FCS file. Without this key it is applied,
            and the study stops if a file looks compensated already.
        arcsinh:
          type: number
          exclusiveMinimum: 0
          description: >-
            Replace each value x by arcsinh(x / this number). The usual number is 5 for mass
            cytometry and 150 for flow cytometry.
        max_instances:
          type: integer
          minimum: 1
          description: Keep a sample of at most this many instances of each bag.
        format: {<<: *text, description: "The file's format, if its name does not show it."}
        sheet: {<<: *text, description: "The sheet to read, if a workbook has several."}
        layer:
          <<: *text
          description: >-
            Which features to read, if there are several sets, such as the layers of an AnnData
            file.
        decimal:
          type: string
          enum: [".", ","]
          description: The decimal mark, if the numbers leave it in doubt.
        encoding:
          <<: *text
          description: The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.

  methods:
    type: array
    default: []
    description: >-
      The methods to compare. List [built-in methods](../explanation/learners.md) by name, and
      [entries](#a-methods-entry) for variants and for your own.
    items:
      title: A method's entry
      description: >-
        An entry has a `name` and exactly one of `method`, `class` and `predictions`. The keys from
        `like` onwards tell the study how to treat the method, and
        [methods.yaml](../../config/methods.yaml) has them for the built-in methods. A variant or a
        subclass of a built-in method inherits them, except for the title, colour and marker.
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {<<: *name, description: The method's name in files and in the rest of the config.}
        method: {<<: *name, description: A built-in method that this entry is a variant of.}
        class:
          <<: *import
          description: >-
            The import path of [your own estimator or network](../how-to/add-your-method.md), such
            as `my_module.MyClass`.
        predictions:
          <<: *files
          description: >-
            Predictions that were made elsewhere. Under each dataset's name, give the path of a CSV
            file.
        params:
          type: object
          description: >-
            The method's parameters, such as `{C: 10}`. At any depth, `{class: ..., params: ...}`
            stands for an object, and `{function: ...}` for a function.
        grid:
          type: object
          minProperties: 1
          additionalProperties: {type: array, minItems: 1}
          description: >-
            Values to choose from, such as `{C: [0.1, 1, 10]}`. Each fold chooses by
            cross-validation on its training bags, and records its choice in the column `message`
            of `scores.csv`. The class needs scikit-learn's `get_params` and `set_params`.
        inner_folds:
          type: integer
          minimum: 2
          description: The number of folds by which `grid` chooses. Without this key it is 3.
        like:
          <<: *name
          description: >-
            A built-in method to inherit the following keys from, if your `class` is not its
            subclass.
        title: {<<: *text, description: What tables and figures call the method.}
        colour:
          type: string
          pattern: "^#[0-9A-Fa-f]{6}$"
          title: 'a colour such as "#0072B2"'
          description: 'The method''s colour in figures, such as `"#0072B2"`.'
        marker:
          type: string
          enum: [o, s, D, d, ^, v, <, ">", p, P, h, H, X, "8", "*"]
          description: The method's Matplotlib marker in figures.
        tasks:
          type: array
          items: {type: string}
          minItems: 1
          description: >-
            The tasks that the method can learn. Your own class is taken to learn them all.
        scale:
          <<: *scale
          description: >-
            The method's own scaling, [in place of the dataset's](#scaling). It is `standard` for
            z-scores, `none`, or `paper` for the MInD paper's choice on each benchmark.
        scales_itself:
          type: boolean
          description: >-
            If true, a subclass of a built-in learner keeps its own `scale` parameter. Otherwise
            the study turns that parameter off, and does the scaling.
        scores_instances:
          type: boolean
          description: Whether the class has the method `instance_scores`.
        on_device:
          type: boolean
          description: >-
            If true, the class gets the study's `device` as its parameter of that name. With `cuda`,
            its jobs then ask for a GPU.
        matrices:
          type: array
          description: >-
            The distance matrices that the method will ask its `source` for, such as
            `[{measure: emd}]`. The study computes them beforehand, and methods share them.
          items:
            type: object
            additionalProperties: false
            required: [measure]
            properties:
              measure: {type: string, description: The matrix's measure.}
              params: {type: object, description: The parameters of that measure.}
              only_if:
                type: object
                additionalProperties: {type: array, minItems: 1}
                description: >-
                  The values of the method's parameters under which the matrix is needed, such as
                  `{kernel: [rbf]}`.
        cost:
          type: object
          additionalProperties: false
          description: >-
            The time and memory that one fold takes. The study estimates each job's needs from the
            sum of these terms.
          properties:
            per_fit: {<<: *cost, description: "CPU seconds, whatever the size of the data."}
            per_bag: {<<: *cost, description: CPU seconds for each bag.}
            per_instance: {<<: *cost, description: CPU seconds for each instance.}
            per_value: {<<: *cost, description: CPU seconds for each feature of each instance.}
            per_entry: {<<: *cost, description: CPU seconds for each pair of an instance and a bag.}
            per_triple: {<<: *cost, description: CPU seconds for each triple of bags.}
            passes: {<<: *cost, description: How often it compares all pairs of instances.}
            copies: {<<: *cost, description: How many copies of the instances it holds in memory.}
            tables: {<<: *cost, description: How many tables of instances by bags it holds.}
            matrices: {<<: *cost, description: How many matrices of bags by bags it holds.}

  measures:
    type: array
    default: []
    description: >-
      The measures to compare, as in Tables 2 to 4 of the MInD paper. List
      [built-in measures](../explanation/measures.md) by name, and [entries](#a-measures-entry) for
      variants and for your own.
    items:
      title: A measure's entry
      description: >-
        An entry has a `name` and exactly one of `measure`, `function` and `matrix`. A method can
        use that name as the `measure` in its `params`, but not in its `grid`. On a benchmark,
        Tables 2 to 4 follow [the paper's conventions](../explanation/reproduction.md). An entry's
        `scale` or `params` replaces that part of the conventions, and a `metric` replaces them all.
        Your own data and the entries of `methods` get the library's defaults.
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {<<: *name, description: The measure's name in files and in the rest of the config.}
        measure: {<<: *name, description: A built-in measure that this entry is a variant of.}
        function:
          <<: *import
          description: >-
            The import path of your function `f(bag_a, bag_b, **params)`, which returns the
            dissimilarity from the first bag to the second.
        matrix:
          <<: *files
          description: >-
            Dissimilarities that were computed elsewhere. Under each dataset's name, give the path
            of a CSV file that has the bags' ids as its first row and its first column.
        params:
          type: object
          description: "The measure's parameters, such as `{shrinkage: 0.1}`."
        metric:
          <<: *text
          description: The distance between two instances, as a name or an import path.
        scale:
          <<: *scale
          description: The measure's own scaling, as in a method's entry.

  experiments:
    type: object
    additionalProperties: false
    default: {}
    description: Further [experiments](#experiments) to run, with the settings of each.

  folds:
    type: integer
    minimum: 2
    maximum: 100000
    default: 10
    description: The number of folds in the stratified cross-validation over bags.
  repeats:
    type: integer
    minimum: 1
    maximum: 1000
    default: 5
    description: How often to repeat the cross-validation with other folds.
  seed:
    type: integer
    minimum: 0
    default: 0
    description: >-
      The random seed. Together with a dataset's name, it decides every split and every fit's seed.
  scaling:
    <<: *scaling
    default: fold
    description: >-
      How to z-score [the features that need it](#scaling). With `fold`, each fold uses its training
      bags. With `none`, nothing is scaled. With `dataset`, all bags are used, test bags too, as in
      the MInD paper. At the top level, `dataset` applies only to benchmarks, so your own data is
      still scaled by fold unless its entry says otherwise.
  metric:
    type: string
    default: auc
    description: >-
      The metric that tables show and that a `grid` is tuned by. A dataset whose task lacks this
      metric uses its task's default.
  statistics:
    type: object
    additionalProperties: false
    default: {}
    description: >-
      The settings of [the tests that compare methods over datasets](../explanation/statistics.md).
    properties:
      alpha:
        type: number
        exclusiveMinimum: 0
        exclusiveMaximum: 1
        default: 0.05
        description: The significance level.
      missing:
        type: string
        enum: [last, chance]
        default: last
        description: Whether a missing result ranks `last`, or counts as a score at `chance`.
      reference:
        <<: *name
        default: mind
        description: >-
          The method that Wilcoxon's test compares every other method with. With `published: true`,
          your first new method takes the place of the default.
      over:
        type: string
        enum: [datasets, families]
        default: datasets
        description: >-
          Whether to rank the methods on each of the `datasets`, or on the means of their
          `families`. A family is a set of datasets that share their bags or were made in one way.
      development:
        <<: *texts
        description: >-
          The datasets on which a method was developed. A second ranking leaves them out.
  style:
    type: [string, object]
    minLength: 1
    description: >-
      A Matplotlib style for the figures. Give its name, a `.mplstyle` file or the settings
      themselves.

  skip:
    <<: *texts
    description: Datasets to leave out. Every table then says so.
  exclude:
    type: array
    default: []
    description: >-
      A list of combinations to leave out, such as `{method: em_dd, dataset: [african, beach]}`.
      They are ranked as missing results.
    items:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        experiment: {<<: *names, description: Leave out only fits of these experiments.}
        dataset: {<<: *names, description: Leave out only fits on these datasets.}
        method: {<<: *names, description: Leave out only fits of these methods.}
        measure: {<<: *names, description: Leave out only fits under these measures.}
  only_on:
    type: object
    additionalProperties: *names
    default: {}
    description: >-
      Run a method on only some datasets, as in `{transmil: [musk2, tcga_kidney]}`. It is ranked
      only where it ran.

  published:
    type: boolean
    default: false
    description: >-
      Rank `methods` [against the scores of a published study](../how-to/add-your-method.md). That
      study then supplies the datasets, folds, repeats, seed and scaling.
  published_study:
    type: string
    description: >-
      The study that `published: true` ranks against, and that the target `published` redraws.
      Without this key it is `paper`.
  published_folder:
    <<: *text
    description: A folder of published scores, in place of a study that comes with bagspace.

  time_limit:
    type: number
    exclusiveMinimum: 0
    default: 600
    description: >-
      The CPU seconds that one fold may take, after which it gets the status `timeout`. The time is
      checked every 2 seconds, or every twentieth of the limit if that is shorter, and it counts
      from the first check.
  stop_after_timeout:
    type: boolean
    default: false
    description: >-
      After a fold exceeds the time limit, give that method's later folds on that dataset the status
      `timeout` without running them. A method's folds on one dataset then stay in one job, whatever
      `folds_per_job` says.
  folds_per_job:
    type: integer
    minimum: 1
    default: 100
    description: How many folds one job holds. It never changes a score.
  device:
    type: string
    pattern: "^(cpu|cuda(:(0|[1-9][0-9]*))?)$"
    title: "cpu, cuda or a numbered GPU such as cuda:1"
    default: cpu
    description: >-
      With `cuda`, or a numbered GPU such as `cuda:1`, the searches for nearest instances and the
      neural networks run on a GPU. Only their jobs ask for one. Changing this key reruns nothing.
  retry_failed:
    type: boolean
    default: false
    description: Try again the folds whose status is not `ok`, and keep the others.
  overwrite:
    type: boolean
    default: false
    description: >-
      Replace a study of other data in the results folder. Otherwise such a folder is refused.

  results:
    <<: *text
    description: The folder for the results, in place of `results/NAME/`.
  cache:
    <<: *text
    description: >-
      The folder for downloads and distance matrices. Studies may share it, even while they run.
      Without this key it is the environment variable `BAGSPACE_CACHE`, or else `cache/`.
  mirror:
    <<: *text
    description: >-
      A folder or a web address with copies of the downloads. Without this key it is the environment
      variable `BAGSPACE_MIRROR`.
  import_paths:
    <<: *texts
    description: More folders in which to look for your Python modules.
  version:
    type: integer
    minimum: 1
    default: 1
    description: The version of the config's format.
