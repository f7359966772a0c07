# The predictions from which benchmarks/portfolio.py chooses the learners of `fit`: a sample of
# settings on 20 corpus sets, none of which is among the TabArena tables that it is measured on.
results: results/portfolio
datasets: resources/datasets/portfolio.tsv
pools: [modern, sampled]
folds: 3
metric: log_loss
validation: pooled
recommend: false
selectors: [accuracy, blend]
combiners: [weighted_vote]
