# The selection paper's question for the `modern` pool, with equal and with fitted weights, on the
# quick sets.
results: results/small-modern
datasets: resources/datasets/small.tsv
pools: [modern]
folds: 5
size: 3
validation: pooled
recommend: false
selectors: [accuracy, random, df, dm, cod, blend]
combiners: [vote, soft_vote, weighted_vote]
