# The study whose rule graph is rules.png.
name: graph
scaling: dataset  # Only this takes the rule scale_bags.
datasets: [{name: musk1, row_blocks: 2}]
methods: [miles]
measures: [meanmin]
