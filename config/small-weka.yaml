# The selection paper on the 50 quick corpus sets, with its own 48 learners.
results: results/small-weka
datasets: resources/datasets/small.tsv
pools: [weka]
validation: pooled
time_limit: 5
# Weka's perceptron can take a minute per fit on a meta table with dozens of classes.
weka_meta_learners: [stack_tree, stack_bayes]
recommend: false
sweep:
  first_combinations: [2000]
