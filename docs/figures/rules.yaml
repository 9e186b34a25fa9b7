# The study whose rule graph is rules.png.
name: graph
datasets: [{name: musk1, row_blocks: 2}]
methods: [miles]
measures: [meanmin]
