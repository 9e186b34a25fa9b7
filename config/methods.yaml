# The built-in methods, in the order of the tables. A config defines a method of its own with the
# same keys, which docs/reference/config.md explains; a subclass of one of these inherits them.
# Each `class` serves classification and several labels, and `by_task` has the classes for the rest.
# `scale: paper` differs from the default only under `scaling: dataset`, the MInD paper's convention.
#
# Colours are Okabe and Ito's for the first seven, and Paul Tol's for the rest. Nobody tells fifteen
# colours apart, so only the baselines repeat a marker. Costs start from the figures that
# `python -m benchmarks.costs` fits, less the terms that a method's work does not have.
em_dd:
  {class: bagspace.learners.EMDD, title: EM-DD, colour: "#CC79A7", marker: D, scores_instances: true,
   cost: {per_fit: 0.15, per_bag: 3.0e-5, copies: 1.4}}
mi_svm:
  {class: bagspace.learners.MiSVM, title: mi-SVM, colour: "#E69F00", marker: v, scores_instances: true,
   cost: {per_fit: 0.1, per_value: 6.0e-7, passes: 0.4, copies: 1.4}}
milboost:
  {class: bagspace.learners.MILBoost, title: MILBoost, colour: "#56B4E9", marker: P,
   scores_instances: true,
   cost: {per_instance: 7.0e-6, per_value: 1.2e-7, copies: 4}}
miles:
  {class: bagspace.learners.MILES, title: MILES, colour: "#0072B2", marker: s, scores_instances: true,
   matrices: [{measure: nearest, only_if: {kernel: [rbf]}}], if_embeddings: {sigma: auto},
   cost: {per_bag: 3.5e-4, per_entry: 1.3e-8, per_triple: 1.5e-10, copies: 0.7, tables: 1.8}}
minimax:
  {class: bagspace.learners.Minimax, title: Minimax, colour: "#009E73", marker: ^,
   cost: {per_bag: 1.0e-5, per_value: 5.0e-9, copies: 0.6}}
mind:
  {class: bagspace.learners.MInD, title: MInD, colour: "#D55E00", marker: o, scores_instances: true,
   scale: paper, matrices: &to_every_bag [{measure: meanmin, only_if: {prototypes: [null, sparse]}}],
   by_task: {regression: bagspace.learners.MInDRegressor, survival: bagspace.learners.MInDSurvival},
   metric_by_task: euclidean, takes_prototypes: true,
   cost: {per_bag: 2.0e-4, per_triple: 5.0e-11, copies: 0.7, matrices: 4, streams: true},
   landmark_cost: {per_fit: 0.5, per_bag: 4.0e-4, per_value: 2.0e-9, copies: 1, matrices: 4, streams: true,
                   summarises: true}}
simple_mil:
  {class: bagspace.learners.SimpleMIL, title: SimpleMIL, colour: "#000000", marker: X,
   scores_instances: true,
   cost: {per_value: 1.0e-8, copies: 1}}
mild_b:
  {class: bagspace.learners.MILDBag, title: MILD-B, colour: "#332288", marker: <,
   matrices: [{measure: nearest}],
   cost: {per_entry: 2.4e-8, copies: 2, tables: 0.8}}
mild_i:
  {class: bagspace.learners.MILDInstance, title: MILD-I, colour: "#44AA99", marker: ">",
   scores_instances: true, matrices: [{measure: nearest}],
   cost: {per_entry: 9.0e-8, copies: 4.7, tables: 1.8}}
mild_disambiguation:
  {class: bagspace.learners.MILDDisambiguation, tasks: [], title: MILD, colour: "#332288", marker: <,
   matrices: [{measure: nearest}]}
apr:
  {class: bagspace.learners.APR, title: APR, colour: "#AA4499", marker: p, scores_instances: true,
   cost: {per_value: 3.4e-7, per_entry: 6.0e-9, copies: 1.4, is_erratic: true}}
diverse_density:
  {class: bagspace.learners.DiverseDensity, title: Diverse Density, colour: "#777777", marker: "*",
   scores_instances: true,
   cost: {per_fit: 0.09, per_value: 6.0e-7, passes: 0.2, copies: 1.3}}
citation_knn:
  {class: bagspace.learners.CitationKNN, title: Citation-kNN, colour: "#882255", marker: d,
   matrices: [{measure: minmin}],
   cost: {per_bag: 1.0e-5, copies: 0.9, matrices: 2}}
set_kernel:
  {class: bagspace.learners.SetKernelSVM, title: Set kernel, colour: "#999933", marker: h,
   matrices: [{measure: kernel, params: {gamma: null, weighting: uniform}}], if_embeddings: {gamma: auto},
   cost: {per_entry: 2.0e-9, copies: 0.7, matrices: 2}}
migraph:
  {class: bagspace.learners.MiGraph, title: miGraph, colour: "#117733", marker: H,
   matrices: [{measure: kernel, params: {gamma: null, weighting: graph}}], if_embeddings: {gamma: auto},
   cost: {per_entry: 2.0e-9, copies: 0.7, matrices: 2}}
auto:
  {class: bagspace.learners.AutoMIL, title: AutoMIL, colour: "#663333", marker: "8",
   scores_instances: true, scale: none, scales_itself: true,
   matrices: [{measure: nearest, optional: true}],
   by_task: {regression: bagspace.learners.AutoMILRegressor, survival: bagspace.learners.AutoMILSurvival},
   cost: {per_fit: 0.15, per_instance: 1.8e-5, per_value: 4.1e-8, per_entry: 5.5e-8, per_triple: 3.5e-9,
          copies: 4.4, tables: 1, matrices: 16, prototypes: 500, most_seconds: 300},
   landmark_cost: {per_fit: 0.5, per_bag: 2.0e-3, per_value: 2.0e-8, copies: 1, matrices: 10,
                   prototypes: 500, streams: true, summarises: true}}
mean_pool:
  {class: bagspace.learners.MeanPooling, title: Mean pooling, colour: "#6699CC", marker: s,
   baseline: true, scores_instances: true, scale: none, scales_itself: true, if_unscaled: {scale: null},
   by_task: {regression: bagspace.learners.MeanPoolingRegressor, survival: bagspace.learners.MeanPoolingSurvival},
   cost: {per_fit: 0.04, per_bag: 1.7e-5, per_value: 2.0e-9, copies: 0.6, streams: true,
          summarises: true}}
trees:
  {class: bagspace.learners.BagTrees, title: Trees on statistics, colour: "#225555", marker: d,
   baseline: true, scores_instances: true, scale: none, scales_itself: true, takes_quantile_sample: true,
   by_task: {regression: bagspace.learners.BagTreesRegressor, survival: bagspace.learners.BagTreesSurvival},
   cost: {per_fit: 0.1, per_bag: 3.3e-4, per_value: 2.0e-8, copies: 1.5, streams: true,
          summarises: true}}
bag_size:
  {class: bagspace.learners.BagSize, title: Bag size alone, colour: "#999999", marker: v,
   baseline: true, scale: none, scales_itself: true,
   by_task: {regression: bagspace.learners.BagSizeRegressor, survival: bagspace.learners.BagSizeSurvival},
   cost: {per_fit: 0.015, per_bag: 2.3e-6, copies: 0.6, streams: true}}
proportions:
  {class: bagspace.learners.Proportions, title: Proportions, colour: "#997700", marker: ^,
   baseline: true, scores_instances: true,
   by_task: {regression: bagspace.learners.ProportionsRegressor, survival: bagspace.learners.ProportionsSurvival},
   cost: {per_fit: 0.13, per_bag: 4.5e-5, per_instance: 5.0e-6, per_value: 4.7e-8, copies: 3.5,
          streams: true},
   landmark_cost: {per_fit: 0.5, per_value: 2.0e-9, copies: 1, streams: true, summarises: true}}
abmil:
  {class: bagspace.learners.AttentionMIL, title: Attention MIL, colour: "#EE3377", marker: D,
   baseline: true, scores_instances: true, on_device: true,
   by_task: {regression: bagspace.learners.AttentionMILRegressor, survival: bagspace.learners.AttentionMILSurvival},
   cost: {per_fit: 0.45, per_bag: 9.0e-4, per_instance: 1.8e-5, per_value: 3.0e-8, copies: 0.8,
          streams: true, is_erratic: true}}
clam:
  {class: bagspace.learners.CLAM, title: CLAM, colour: "#CC3311", marker: h,
   baseline: true, scores_instances: true, on_device: true,
   cost: {per_fit: 0.7, per_bag: 3.5e-3, per_instance: 5.0e-5, per_value: 1.5e-7, copies: 0.8,
          streams: true, is_erratic: true}}
dsmil:
  {class: bagspace.learners.DSMIL, title: DSMIL, colour: "#009988", marker: p,
   baseline: true, scores_instances: true, on_device: true,
   by_task: {regression: bagspace.learners.DSMILRegressor, survival: bagspace.learners.DSMILSurvival},
   cost: {per_fit: 0.3, per_bag: 1.5e-3, per_instance: 6.0e-5, per_value: 1.5e-7, copies: 0.8,
          streams: true, is_erratic: true}}
transmil:
  {class: bagspace.learners.TransMIL, title: TransMIL, colour: "#7755BB", marker: d,
   baseline: true, on_device: true,
   by_task: {regression: bagspace.learners.TransMILRegressor, survival: bagspace.learners.TransMILSurvival},
   cost: {per_fit: 3, per_bag: 6.0e-3, per_instance: 6.0e-4, per_value: 1.5e-7, copies: 0.8,
          streams: true, is_erratic: true}}
# It holds a user's `network`.
neural:
  {class: bagspace.learners.NeuralMIL, title: Neural MIL, colour: "#BB5566", marker: H,
   baseline: true, scores_instances: true, on_device: true,
   by_task: {regression: bagspace.learners.NeuralMILRegressor, survival: bagspace.learners.NeuralMILSurvival},
   cost: {per_fit: 0.5, per_bag: 4.0e-3, per_instance: 3.0e-5, per_value: 1.0e-7, copies: 0.8,
          streams: true, is_erratic: true}}
covariates:
  {class: bagspace.learners.Covariates, title: Covariates alone, colour: "#BBBBBB", marker: o,
   baseline: true, needs_covariates: true, scale: none, scales_itself: true,
   by_task: {regression: bagspace.learners.CovariatesRegressor, survival: bagspace.learners.CovariatesSurvival},
   cost: {per_fit: 0.2}}

# These serve no task alone: they are steps of pipelines, or parts of an experiment.
bag_dissimilarity:
  {class: bagspace.learners.BagDissimilarity, tasks: [], scale: paper, matrices: *to_every_bag,
   landmark_cost: {}, takes_prototypes: true}
bag_scaler: {class: bagspace.learners.BagScaler, tasks: [], scale: none, scales_itself: true}
nearest_neighbours: {tasks: [], title: Nearest neighbours, colour: "#004488", marker: x}
mild_labelled_only:
  {class: bagspace.learners.MILDCoTraining, tasks: [], title: Labelled bags alone, colour: "#777777",
   marker: o, matrices: [{measure: nearest}],
   cost: {per_entry: 1.2e-7, copies: 4.7, tables: 1.8}}
mild_co_trained: {tasks: [], title: With unlabelled bags, colour: "#332288", marker: s}
