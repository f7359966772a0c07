# peak and frugal against their baselines, on 30 corpus sets not used to develop them.
results: results/holdout
datasets: resources/datasets/holdout.tsv
selectors: [accuracy, greedy, peak, frugal]
combiners: [vote, soft_vote]
recommend: false
