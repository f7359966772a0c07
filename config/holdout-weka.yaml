# The study `holdout` with the selection paper's 48 learners.
results: results/holdout-weka
datasets: resources/datasets/holdout.tsv
pools: [weka]
folds: 5  # half the hours of ten
time_limit: 5
selectors: [accuracy, greedy, peak, frugal]
combiners: [vote, soft_vote]
recommend: false
