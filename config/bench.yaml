# Every kind of method, with strong learners, on the 50 quick corpus sets and twelve of TabArena.
results: results/bench
datasets: resources/datasets/bench.tsv
pools: [modern, modern_variants]
folds: 3
recommend: false
cost_members: sum
selectors:
  [accuracy, df, cod, comp_df, random, peak, frugal, blend, greedy, all, orientation,
   margin_distance, reduced_error, cma_es, qdo, ola, knora_e, knora_u, meta_des]
combiners: [soft_vote, weighted_vote, stack_probabilities, stack_features]
