# Both papers in full: all 14 datasets under the published protocols.
# docs/reference/config.md explains each key.
version: 1
name: paper
folds: 10
repeats: 5
# The MInD paper's convention: features are z-scored over all bags, test bags included. A study of
# your own should leave this out, so that each fold is scaled on its training bags.
scaling: dataset

datasets:
  - musk1
  - musk2
  - fox
  - tiger
  - elephant
  - african
  - beach
  - {name: ajax_orange, row_blocks: 4}
  - alt_atheism
  - comp_graphics
  - brown_creeper
  - winter_wren
  - web1
  - web4
  - web1_full
  - web4_full
  - concept25
  - concept50
  - distribution25
  - distribution50
  - multiconcept25
  - multiconcept50
  # Six other objects of SIVAL. They serve only the experiment `sival`, and never stand for AjaxOrange.
  - sival6_object4
  - sival6_object7
  - sival6_object10
  - sival6_object13
  - sival6_object16
  - sival6_object20

methods:
  - em_dd
  - mi_svm
  - milboost
  - miles
  - minimax
  - mind
  - simple_mil
  - diverse_density
  - apr
  - citation_knn
  - set_kernel
  - migraph
  - mild_b
  - mild_i
  - auto

measures: [minmin, meanmin, maxmin, meanmean, mahalanobis, emd, matching, cauchy_schwarz]

experiments:
  comparison:
    datasets:
      - musk1
      - musk2
      - fox
      - tiger
      - elephant
      - african
      - beach
      - ajax_orange
      - alt_atheism
      - comp_graphics
      - brown_creeper
      - winter_wren
      - web1
      - web4
  fixed_split: {datasets: [web1_full, web4_full]}
  likely_causes:
    datasets: [musk1, musk2, fox, tiger, african, alt_atheism, brown_creeper]
    repeats: 2
  measures:
    datasets:
      - concept25
      - concept50
      - distribution25
      - distribution50
      - multiconcept25
      - multiconcept50
      - musk1
      - musk2
      - african
      - ajax_orange
      - alt_atheism
      - brown_creeper
      - web1
  properties:
    datasets: [musk1, musk2, african, ajax_orange, alt_atheism, brown_creeper, web1]
  curves:
    datasets: [musk1, musk2, african, ajax_orange, alt_atheism, brown_creeper]
    iterations: 20
  sival: {}
  illustrations: {}
  projections: {datasets: [musk1, alt_atheism]}
  noise:
    datasets: [musk1, musk2, elephant, concept50]
    flipped_percent: [0, 5, 10, 20, 30]
    repeats: 2
  unlabelled:
    datasets: [musk1, musk2, fox, tiger, elephant, concept50]
    iterations: 20
  directions: &unshown
    datasets: [musk1, elephant, alt_atheism, brown_creeper]
    repeats: 2
  prototypes: *unshown
  neighbours: *unshown
  sigma: *unshown
  miles_kernel: *unshown
  instances: {datasets: [brown_creeper, winter_wren], repeats: 2}
