# How to read the cells of the MInD paper's tables. docs/reproduction.md gives the evidence.
# `where` selects cells by the columns of reproduction.csv, and the first entry that fits applies.

# Cells that hold something other than their headings say. `holds` names it; without that, the
# cell is not comparable.
readings:
  - where: {dataset: [concept25, concept50, distribution25, distribution50, multiconcept25, multiconcept50]}
    comparable: false
    note: The paper gives no parameters for its artificial data, so only the pattern can agree.
  - where: {dataset: [musk2], measure: [mahalanobis]}
    holds: {measure: cauchy_schwarz}
    note: The paper's “Mahalanobis” on Musk2 is the Cauchy-Schwarz matrix, and is set against that.
  - where: {dataset: [web1], measure: [emd]}
    holds: {measure: cauchy_schwarz}
    note: The paper's “EMD” on Web1 is the Cauchy-Schwarz matrix, and is set against that.
  - where: {dataset: [musk2, web1], measure: [cauchy_schwarz]}
    holds: {measure: unnormalised_cauchy_schwarz}
    comparable: false
    note: >-
      The paper's “Cauchy-Schwarz” on Musk2 and Web1 lacks the formula's normalisation. We do not
      offer that, so those cells are not comparable.
  - where: {measure: [emd]}
    holds: {measure: matching}
    note: The paper's “EMD” is the best one-to-one matching, and is set against Matching.
  - where: {dataset: [web1], quantity: [positive_bags, negative_bags]}
    holds: {dataset: web1_full}
    note: &counts The paper counts the classes of Web over all 113 bags, and its instances over the first 75.
  - where: {dataset: [web4], quantity: [positive_bags, negative_bags]}
    holds: {dataset: web4_full}
    note: *counts
  - where: {dataset: [web1], method: [mi_svm, minimax]}
    holds: {dataset: web1_full}
    note: &split >-
      The paper's mi-SVM and Minimax on Web have no standard error, and appear to come from the
      makers' fixed split.
  - where: {dataset: [web4], method: [mi_svm, minimax]}
    holds: {dataset: web4_full}
    note: *split

# Why ours differs. An exact cause is proved; a likely one brings ours near the paper's.
causes: []
