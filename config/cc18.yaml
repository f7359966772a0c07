# The selection paper on OpenML-CC18: a study for a cluster.
results: results/cc18
datasets: resources/datasets/cc18.tsv
validation: pooled
folds_per_job: 1
time_limit: 1800
memory_limit_mb: 16000
on_failure: skip
recommend: false
