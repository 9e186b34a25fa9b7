# Subtypes and survival from TCGA's slides, on HIPT's test sets. See docs/explanation/benchmark.md.
version: 1
name: pathology
published_study: pathology
repeats: 1
# The features are embeddings, so no method gets z-scores.
scaling: fold
stop_after_timeout: true

# No slide of a tested patient trains.
datasets:
  - {name: tcga_brca, splits: published}
  - {name: tcga_kidney, splits: published}
  - {name: tcga_brca_survival, splits: published}
  - {name: tcga_kirc_survival, splits: published}
  - {name: tcga_kirp_survival, splits: published}

methods:
  - auto
  - mind
  # For classes `mind` squares the distances between instances. For survival the two are the same.
  - {name: mind_euclidean, method: mind, params: {metric: euclidean}, title: Euclidean MInD}
  - mean_pool
  - proportions
  - trees
  - bag_size
  - abmil
  - clam
  - dsmil
  - transmil

# The subtypes are fitted once more on the splits as published, which have patients on both sides.
# Those scores appear only in the table beside HIPT's.
experiments:
  hipt: {as_published: true}

# The five are one family, so nothing is tested over them.
statistics: {over: families, reference: auto}
