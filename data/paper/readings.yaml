# How to read the cells of the MInD paper's tables. docs/explanation/reproduction.md gives the evidence.
# `where` selects cells by the columns of reproduction.csv, and the first entry that fits applies.

# Cells that hold something other than their headings say. `holds` names it, and the `source`
# of ours where that is another experiment than the table's.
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
    holds: {dataset: web1_full, source: fixed_split}
    note: &split >-
      The paper's mi-SVM and Minimax on Web have no standard error, and appear to come from the
      makers' fixed split.
  - where: {dataset: [web4], method: [mi_svm, minimax]}
    holds: {dataset: web4_full, source: fixed_split}
    note: *split

# Why ours differs. An exact cause is proved; a likely one brings ours near the paper's; the
# rest are unknown.
causes:
  - where: {dataset: [web4], quantity: [positive_bags, negative_bags]}
    cause: the makers count 89 positive bags
  - where: {table: [table1_datasets], dataset: [web4]}
    certainty: exact
    cause: the paper repeats Web1's sizes
  - where: {table: [table1_datasets], dataset: [fox, african, beach]}
    certainty: exact
    cause: an error in the paper
  - where: {dataset: [brown_creeper], measure: [mahalanobis], quantity: [nmf]}
    certainty: exact
    cause: &cutoff the pseudo-inverse's cutoff
  - where: {dataset: [brown_creeper], measure: [mahalanobis], quantity: [auc]}
    certainty: likely
    cause: *cutoff
  - where: {dataset: [african], measure: [cauchy_schwarz], classifier: [logistic]}
  - where: {classifier: [logistic]}
    certainty: likely
    cause: the paper's head has no penalty, and scores by probabilities
  - where: {dataset: [brown_creeper], measure: [meanmean], classifier: [svm]}
    certainty: likely
    cause: LibSVM does not converge on this matrix
  - where: {dataset: [web1, web4], method: [mi_svm, minimax]}
    cause: one test set of 38 bags, on which a point is one or two pairs
  - where: {dataset: [web1, web4]}
  - where: {method: [miles]}
    certainty: likely
    cause: plain costs
  - where: {method: [milboost], verdict: [higher]}
    certainty: likely
    cause: the toolbox's stumps cut inside ties
  - where: {dataset: [african, beach], method: [mi_svm, minimax]}
    certainty: likely
    cause: the exact SVM has no weights, so the order is the solver's residue
  - where: {method: [mi_svm], verdict: [higher]}
    certainty: likely
    cause: the toolbox relabels fewer bags
