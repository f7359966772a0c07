# The selection paper on all 164 corpus sets, with its own 48 learners.
results: results/corpus-weka
datasets: resources/datasets/corpus.tsv
pools: [weka]
folds: 5
validation: pooled
time_limit: 5
# Weka's perceptron can take a minute per fit on a meta table with dozens of classes.
weka_meta_learners: [stack_tree, stack_bayes]
recommend: false
sweep:
  first_combinations: [2000]
