results: results/bench
datasets: resources/datasets/bench.tsv
pools: [modern, modern_variants]
folds: 3
recommend: false
cost_members: sum
selectors: [accuracy]
combiners: [vote]
