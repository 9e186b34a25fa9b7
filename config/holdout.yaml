# Four methods on five small datasets outside the MInD paper's. benchmark.yaml has these and many more.
version: 1
name: holdout
folds: 10
repeats: 5
scaling: fold
datasets: [mutagenesis1, mutagenesis2, newsgroups3, ucsb_breast, protein]
methods: [auto, mind, miles, milboost]
