# The built-in methods. A config defines a method of its own with the same keys.
mind: {class: bagspace.learners.MInD}
minimax: {class: bagspace.learners.Minimax}
simple_mil: {class: bagspace.learners.SimpleMIL}
miles: {class: bagspace.learners.MILES}
mi_svm: {class: bagspace.learners.MiSVM}
milboost: {class: bagspace.learners.MILBoost}
em_dd: {class: bagspace.learners.EMDD}
diverse_density: {class: bagspace.learners.DiverseDensity}
apr: {class: bagspace.learners.APR}
citation_knn: {class: bagspace.learners.CitationKNN}
set_kernel: {class: bagspace.learners.SetKernelSVM}
migraph: {class: bagspace.learners.MiGraph}
mild_b: {class: bagspace.learners.MILDBag}
mild_i: {class: bagspace.learners.MILDInstance}
auto: {class: bagspace.learners.AutoMIL}
