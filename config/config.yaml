# The quick study, a short form of paper.yaml: the papers' tables and every kind of figure, from data
# that pip can reach.
# docs/reference/config.md explains each key.
version: 1
name: quick
repeats: 1
# The MInD paper's convention: features are z-scored over all bags, test bags included. A study of
# your own should leave this out, so that each fold is scaled on its training bags.
scaling: dataset

datasets:
  - musk1
  - musk2
  - elephant
  - african
  - brown_creeper
  - web1
  - concept25
  - concept50
  - distribution25
  - distribution50
  - multiconcept25
  - multiconcept50

methods: [em_dd, mi_svm, milboost, miles, minimax, mind, simple_mil, mild_b, mild_i]

measures: [minmin, meanmin, maxmin, meanmean, mahalanobis, emd, matching, cauchy_schwarz]

experiments:
  curves: {datasets: [musk1, african, brown_creeper], iterations: 3}
  illustrations: {}
  projections: {datasets: [musk1]}
  noise: {datasets: [musk1]}
  unlabelled: {datasets: [musk1], iterations: 3, bags_per_class: [2, 5, 10]}
  directions: {datasets: [musk1, elephant]}
  prototypes: {datasets: [musk1, elephant]}
  neighbours: {datasets: [musk1, elephant]}
  sigma: {datasets: [musk1], sigma_scale: [0.125, 0.25, 0.5, 1, 2]}
  miles_kernel: {datasets: [musk1, elephant]}
  likely_causes: {datasets: [musk1]}
  instances: {datasets: [concept50]}
