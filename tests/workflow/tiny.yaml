# The smallest study that takes every rule of the workflow.
version: 1
name: tiny
folds: 3
repeats: 1
scaling: dataset  # Only this takes the rule scale_bags.
datasets: [{name: musk1, row_blocks: 2}, concept25]
methods: [mind, minimax, miles]
measures: [meanmin, cauchy_schwarz]
experiments:
  comparison: {datasets: [musk1, concept25]}
  measures: {datasets: [musk1], classifiers: [svm]}
  curves: {datasets: [musk1], methods: [mind], iterations: 2, bags_per_class: [5, 10]}
  noise: {datasets: [concept25], methods: [mild_b], flipped_percent: [0, 20]}
  neighbours: {datasets: [musk1], k: [1]}
  instances: {datasets: [concept25], methods: [miles]}
