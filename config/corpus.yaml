# The selection paper on all 164 corpus sets.
results: results/corpus
datasets: resources/datasets/corpus.tsv
folds: 5
recommend: false
sweep:
  validation: [pooled]
  first_combinations: [2000]
