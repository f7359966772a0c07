# The selection paper on the 50 quick corpus sets, with the scikit-learn pool.
results: results/small
datasets: resources/datasets/small.tsv
validation: pooled
recommend: false
sweep:
  first_combinations: [2000]
