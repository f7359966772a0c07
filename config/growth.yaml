# The coverage paper's selection study, on twelve corpus sets.
results: results/growth
studies: [growth]
datasets: resources/datasets/growth.tsv
