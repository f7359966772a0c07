# Times a pool on ten corpus sets of unlike shapes, for benchmarks/forecast.py.
results: results/timing
datasets: resources/datasets/timing.tsv
folds: 2
validation: pooled
time_limit: 60
recommend: false
selectors: [accuracy]
combiners: [vote]
