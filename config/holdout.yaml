# AutoMIL's hold-out: five datasets that took no part in its design. See docs/automil.md.
version: 1
name: holdout
folds: 10
repeats: 5
datasets: [mutagenesis1, mutagenesis2, newsgroups3, ucsb_breast, protein]
methods: [auto, mind, miles, milboost]
